"""Stock Bob has ten traps for template protection. Each is tried here through the real command."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bob.bio.cancelable import BioHash, Key, RandHash

X = np.random.default_rng(0).normal(size=(2, 4, 5, 64)).astype(np.float32)
X += 2 * np.random.default_rng(1).normal(size=(2, 4, 1, 64)).astype(np.float32)

# Two groups that share their template IDs, with three enrolment samples for each subject.
DATABASE = """
from functools import partial
import numpy as np
from bob.bio.base.pipelines import Database
from bob.pipelines import DelayedSample, SampleSet

def load(group, subject, index):
    if (subject, index) in BROKEN:
        if index % 2:
            raise OSError("unreadable")
        return None
    return np.load("../input/X.npy")[group, subject, index]

def sets(group, indices, **more):
    g = ["dev", "eval"].index(group)
    return [
        SampleSet(
            [DelayedSample(partial(load, g, s, i), key=f"{group}/{s}/{i}") for i in own],
            template_id=f"{s}-{own[0]}", key=f"{s}-{own[0]}", subject_id=f"{group}{s}", site="a,b",
        )
        for s in range(4) for own in indices
    ]

class Toy(Database):
    def background_model_samples(self):
        return [sample for each in sets("eval", [range(5)]) for sample in each]
    def references(self, group="dev"):
        return sets(group, [[0, 1, 2]])
    def probes(self, group="dev"):
        return sets(group, [[3], [4]])
    all_samples = groups = protocols = None

database = Toy(score_all_vs_all=True)
"""
EXTRACTOR = """
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from bob.bio.base.algorithm import Distance
from bob.bio.base.pipelines import PipelineSimple
from bob.pipelines import wrap

def reverse(X):
    with open("../input/calls", "a") as log:
        log.write("x" * len(X))
    return np.asarray(X)[:, ::STEP]

pipeline = PipelineSimple(make_pipeline(wrap(["sample"], FunctionTransformer(reverse))), Distance())
"""
RUN = "bio pipeline simple ../input/db.py ../input/extractor.py"


def write(name, text):
    Path("../input", name).write_text(text)


@pytest.fixture(autouse=True)
def inputs(bob, tmp_path, monkeypatch):
    for name in ("input", "work"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    np.save("../input/X.npy", X)
    write("db.py", "BROKEN = []" + DATABASE)
    write("extractor.py", "STEP = -1" + EXTRACTOR)


def scores(group="dev"):
    return pd.read_csv(f"results/scores-{group}.csv").score.to_numpy().reshape(8, 4)


def expected(scheme=None, group="dev", stolen=False, without=(), step=-1):
    scheme = scheme or BioHash(Key.from_seed(0))
    rows = X[["dev", "eval"].index(group), ..., ::step]
    labels = [None if stolen else [f"{group}{s}"] * 5 for s in range(4)]
    stored = [scheme.transform(rows[s], labels[s]) for s in range(4)]
    live = [scheme.probe(rows[s], labels[s]) for s in range(4)]

    def score(probe, reference):
        enrolled = [stored[reference][i] for i in range(3) if (reference, i) not in without]
        if probe in without or not enrolled:
            return np.nan
        return scheme.compare(enrolled, live[probe[0]][probe[1]][None]).max()

    return np.array([[score((s, i), r) for r in range(4)] for s in range(4) for i in (3, 4)])


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def test_1_only_scores_reach_the_disk(bob):
    bob(f"{RUN} biohash")
    assert files() == ["results/scores-dev.csv"]


def test_2_a_rerun_into_the_same_folder_is_never_stale(bob):
    bob(f"{RUN} biohash")
    bob(f"{RUN} rand-hash stolen-token")
    assert np.array_equal(scores(), expected(RandHash(Key.from_seed(0)), stolen=True))
    bob("bio cancelable keygen my.key")
    Path(os.environ["XDG_CONFIG_HOME"], "bobrc.toml").write_text(
        '[bob.bio.cancelable]\nkey_file = "my.key"'
    )
    bob(f"{RUN} biohash")
    assert np.array_equal(scores(), expected(BioHash(Key.load("my.key"))))
    write(
        "more.py",
        "from bob.bio.cancelable.pipeline import named\n"
        'seed = 5\nscheme = named("biohash:length=20")',
    )
    bob(f"{RUN} ../input/more.py own-scheme")
    assert np.array_equal(scores(), expected(BioHash(Key.from_seed(5), 20)))


def test_3_references_left_by_an_unprotected_run_are_not_used(bob):
    bob(RUN)
    assert any("biometric_references" in name for name in files())
    bob(f"{RUN} biohash")
    assert np.array_equal(scores(), expected())


def test_4_groups_may_share_template_ids(bob):
    bob(f"{RUN} biohash -g dev -g eval")
    assert np.array_equal(scores("dev"), expected())
    assert np.array_equal(scores("eval"), expected(group="eval"))


def test_5_a_failed_sample_shifts_no_key(bob):
    broken = [(0, 0), (0, 3), (1, 1), (1, 4), (2, 0), (2, 1), (2, 2)]
    write("db.py", f"BROKEN = {broken}" + DATABASE)
    bob(f"{RUN} biohash")
    assert np.array_equal(scores(), expected(without=broken), equal_nan=True)
    assert "43.8%" in bob("bio metrics results/scores-dev.csv")  # 14 of 32 failed to acquire.


def test_5_a_batch_of_crashes_is_judged_with_the_whole_run(bob):
    crash = "    if np.isin(X, FIRST).any():\n        raise RuntimeError\n    with open"
    source = Path("../input/extractor.py").read_text().replace("    with open", crash)
    write("extractor.py", f"FIRST = {X[0, 0, 0].tolist()}\n{source}")
    bob(f"{RUN} biohash --dask-partition-size 1 -l single-threaded")
    assert np.array_equal(scores(), expected(without=[(0, 0)]))
    write("extractor.py", source.replace("FIRST", "X"))
    bob(f"{RUN} biohash", fails="fails on every sample")


def test_6_enrolment_samples_are_fused_by_score(bob):
    bob(f"{RUN} biohash stolen-token")
    templates = BioHash(Key.from_seed(0)).transform(X[0, 0, :, ::-1])
    assert scores()[0, 0] == (templates[:3] == templates[3]).mean(axis=1).max()


@pytest.mark.parametrize("client", ["single-threaded", "local-parallel"])
def test_7_no_secret_in_the_output_or_the_log(client):
    secret = bytes(range(65, 97))
    Key(secret).save("../input/my.key")
    program = Path(sys.executable).with_name("bob")
    subprocess.run([program, "config", "set", "bob.bio.cancelable.key_file", "../input/my.key"])
    command = [program, *f"{RUN} biohash centred -vvv -l {client}".split()]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
    assert Key(secret).fingerprint.encode() in run.stdout
    everything = run.stdout + b"".join(Path(name).read_bytes() for name in files())
    values = X[0, 0, :, [0, 1, -1]].ravel()
    needles = [secret[:12], secret.hex()[:24].encode(), X[0, 0, 0, ::-1][:4].tobytes()]
    needles += [f"{abs(value):.8f}"[:7].encode() for value in values]
    assert not [needle for needle in needles if needle in everything]
    assert list(pd.read_csv("results/scores-dev.csv")) == [
        f"{side}_{name}"
        for side in ("probe", "bio_ref")
        for name in ("template_id", "subject_id", "site")
    ] + ["score"]


def test_8_fitting_stores_no_key(bob):
    bob(f"{RUN} biohash centred asymmetric stolen-token")
    scheme = BioHash(Key.from_seed(0), centre=True, asymmetric=True)
    scheme.fit(X[1].reshape(20, 64)[:, ::-1])
    assert scores() == pytest.approx(expected(scheme, stolen=True), abs=1e-6)
    assert files() == ["results/scores-dev.csv"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("../input/extractor.py biohash -p ../input/extractor.py", "would be skipped"),
        ("biohash -p ../input/extractor.py", "would be skipped"),
        ("biohash ../input/extractor.py", "would be skipped"),
        ("../input/extractor.py stolen-token", "after a scheme"),
        ("biohash iom-grp", "name one"),
        ("biohash stolen-token per-sample-keys", "one scenario"),
        ("bloom-filter asymmetric", "does not apply"),
        ("own-scheme", "one subclass"),
    ],
)
def test_9_a_scheme_that_would_be_skipped_stops_the_run(bob, words, message):
    bob(f"bio pipeline simple ../input/db.py {words}", fails=message)
    assert files() == []


def test_10_checkpoint_and_writer_options_change_no_score(bob):
    for options in ("", "--memory", "--force -c ../input/checkpoints", "--no-dask", "-s 3", "-n 2"):
        bob(f"{RUN} biohash {options}")
        assert np.array_equal(scores(), expected())
    bob(f"{RUN} biohash --write-column-scores")
    lines = [line.split() for line in Path("results/scores-dev").read_text().splitlines()]
    assert lines[1][:3] == ["dev1", "dev0", "0-3"]
    assert [float(line[3]) for line in lines] == expected().ravel().tolist()


def test_other_commands_refuse_a_scheme(bob):
    bob(f"{RUN.replace('simple', 'train')} biohash", fails="work in `bob bio pipeline simple`")


def test_the_cache_saves_work_and_is_never_stale(bob):
    calls = Path("../input/calls")
    bob(f"{RUN} biohash cache-embeddings")
    calls.unlink()
    bob(f"{RUN} rand-hash cache-embeddings")
    assert np.array_equal(scores(), expected(RandHash(Key.from_seed(0))))
    assert calls.stat().st_size < 20 / 2
    write("extractor.py", "STEP = 2" + EXTRACTOR)
    bob(f"{RUN} biohash cache-embeddings")
    assert np.array_equal(scores(), expected(step=2))
