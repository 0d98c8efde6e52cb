"""The grid clients, on a real Slurm and a real SGE in a network that has only loopback."""

import os
import subprocess
from pathlib import Path

import pytest
from grid_settings import BOB, OWN, configure


def modes(pattern):
    return {path.stat().st_mode & 0o777 for path in Path().glob(pattern)}


@pytest.mark.skipif(
    not os.environ.get("CANCELABLE_TEST_SLURM"),
    reason="set CANCELABLE_TEST_SLURM=1, as root, with slurmctld, slurmd and slurm-client",
)
def test_a_one_node_slurm_gives_the_same_results(bob):
    configure("slurm", queue="short", interface="lo", jobs=2)
    words = ["bio", "cancelable", "benchmark", "-s", "paper", "-s", OWN]
    alone = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    slurm = ["bash", Path(__file__).with_name("one_node_slurm.sh")]
    command = [*alone, *slurm, BOB, *words, "-l", "cancelable-slurm", "-o", "grid"]
    subprocess.run(command, check=True, timeout=900)
    assert 0o600 in modes("logs/cancelable-*") and modes("logs") == {0o700}
    bob("", *words, "-o", "local")
    assert Path("grid/results.csv").read_bytes() == Path("local/results.csv").read_bytes()


@pytest.mark.skipif(
    not os.environ.get("CANCELABLE_TEST_SGE"),
    reason="set CANCELABLE_TEST_SGE=1, as root, with gridengine-master, -exec and -client",
)
def test_a_one_node_sge_refuses_a_wrong_queue_and_gives_the_same_results(bob, monkeypatch):
    configure("sge", queue="absent", interface="lo", jobs=2)
    Path("modules").mkdir()
    Path("modules/on_the_path.py").write_text(Path(OWN).read_text())
    Path("own.py").write_text("import on_the_path\nschemes = ['biohash', on_the_path.TernaryHash]")
    monkeypatch.setenv("PYTHONPATH", str(Path("modules").absolute()))
    monkeypatch.syspath_prepend(Path("modules").absolute())
    words = "bio cancelable benchmark --config own.py --no-attacks"
    script = f"""
        ! {BOB} {words} -l cancelable-sge -o refused 2> refusal
        sed -i s/absent/short/ "$XDG_CONFIG_HOME/bobrc.toml"
        {BOB} {words} -l cancelable-sge -o grid
        qstat -s h > held
    """
    alone = ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    sge = ["bash", Path(__file__).with_name("one_node_sge.sh")]
    subprocess.run([*alone, *sge, "bash", "-ec", script], check=True, timeout=900)
    assert 'unknown queue "absent"' in Path("refusal").read_text()
    assert not Path("held").read_text()
    assert 0o600 in modes("logs/cancelable*") and modes("logs") == {0o700}
    bob(f"{words} -o local")
    assert Path("grid/results.csv").read_bytes() == Path("local/results.csv").read_bytes()
