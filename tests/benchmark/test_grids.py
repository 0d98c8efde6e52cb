import os
import signal
import subprocess
import time
from functools import partial, update_wrapper
from itertools import accumulate
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from grid_settings import BOB, OWN, configure
from threadpoolctl import threadpool_limits

from bob.bio.cancelable._runtime import grid
from bob.bio.cancelable.benchmark import Options, planner, run_benchmark
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.synthetic import population
from bob.bio.cancelable.system import graph

DATA = population()


def test_any_workers_give_the_same_results_even_if_one_is_killed():
    arguments = DATA, ["biohash", "iom-grp:centre=true", OWN], Options(attacks=False, repeats=2)
    expected = run_benchmark(*arguments)
    with threadpool_limits(1):
        assert run_benchmark(*arguments).figures == expected.figures
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def progress(done, total):
            if done == 3:
                os.kill(victim, signal.SIGKILL)

        found = run_benchmark(*arguments, client=client, progress=progress)
        assert victim not in client.run(os.getpid).values()
    assert (found.figures, found.curves) == (expected.figures, expected.curves)


@pytest.mark.parametrize("client", ["single-threaded", "threads"])
def test_few_jobs_hold_their_templates_at_once(client, monkeypatch):
    events = []

    def noted(function, *arguments):
        events.append(1)
        return function(*arguments)

    for module, name in ((graph, "_gather"), (planner, "protected_at_once")):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, update_wrapper(partial(noted, function), function))
    options = Options(attacks=False, repeats=8)
    with threadpool_limits(2):
        run_benchmark(
            DATA, ["biohash"], options, client=client, progress=lambda *_: events.append(-1)
        )
    assert events.count(1) == 48 and max(accumulate(events)) <= 8


def test_a_killed_command_resumes(bob):
    words = "bio cancelable benchmark --no-attacks --repeats 2"
    with subprocess.Popen([BOB, *words.split(), "-o", "stopped"]) as process:
        while len(list(Path("stopped/parts").glob("[!.]*"))) < 3 and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    assert not Path("stopped/results.csv").exists()
    assert "Resuming" in bob(f"{words} -o stopped")
    assert "Resuming" not in bob(f"{words} -o whole")
    assert Path("stopped/results.csv").read_bytes() == Path("whole/results.csv").read_bytes()


def test_a_changed_input_is_never_served_an_old_figure(tmp_path, monkeypatch):
    def resumed(data=DATA, scheme="biohash", **options):
        counts = []
        options = Options(attacks=False, scenarios=("stolen",), **options)
        run_benchmark(
            data, [scheme], options, parts=tmp_path, progress=lambda n, _: counts.append(n)
        )
        return counts[0]  # Of the baseline, the control, and the scheme under four keys.

    assert [resumed(), resumed(), resumed(scheme="biohash:length=64")] == [0, 6, 2]
    assert resumed(seed=4) == resumed(pairs="all") == 0
    assert resumed(Embeddings.create(DATA.name, DATA.vectors[:, ::-1], DATA.subjects)) == 0
    assert resumed(Embeddings.create(DATA.name, DATA.vectors, DATA.subjects[::-1])) == 0
    own = tmp_path / "own.py"
    own.write_text(Path(OWN).read_text())
    assert [resumed(scheme=str(own)), resumed(scheme=str(own))] == [2, 6]
    own.write_text(own.read_text().replace("margin=0.5", "margin=0.50001"))
    assert resumed(scheme=str(own)) == 2
    for damage in (lambda _: "{", lambda _: '{"estimates": []}', lambda t: t.replace("0.", "1.")):
        for part in tmp_path.glob("*.json"):
            part.write_text(damage(part.read_text()))
        assert [resumed(), resumed()] == [0, 6]
    monkeypatch.setattr("bob.bio.cancelable.benchmark.parts._our_code", lambda: "a later release")
    assert resumed() == 0


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("slurm", ["#SBATCH -p long", "#SBATCH -A bio", "#SBATCH --mem=6G", "#SBATCH -t 05:00:00"]),
        ("sge", ["#$ -q long", "#$ -P bio", "#$ -l mem_free=6G", "#$ -l h_rt=05:00:00"]),
    ],
)
def test_job_scripts_follow_bob_config(bob, kind, lines):
    configure(kind, queue="long", account="bio", memory="6GB", time="05:00:00", interface="lo")
    with getattr(grid, f"{kind}_cluster")() as cluster:
        script = cluster.job_script()
    assert set(lines) <= set(script.splitlines())
    assert "--nthreads 1" in script and "OMP_NUM_THREADS=1" in script


def test_a_missing_grid_is_named(bob, monkeypatch):
    monkeypatch.setenv("PATH", "")
    bob("bio cancelable benchmark -l cancelable-sge", fails="qsub")
    bob("bio cancelable benchmark -l no-such-client", fails="no-such-client")


def test_a_refused_job_stops_the_run(bob, tmp_path, monkeypatch):
    (tmp_path / "sbatch").write_text("#!/bin/sh\necho 'invalid partition' >&2\nexit 1\n")
    (tmp_path / "sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    configure("slurm", interface="lo")
    bob("bio cancelable benchmark -l cancelable-slurm", fails="refused a job (invalid partition)")
