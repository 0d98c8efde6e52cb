import pickle
import stat
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from clapper.config import load
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from bob.bio.cancelable.acquisition import EmbeddingCache, Failure, embed
from bob.bio.cancelable.errors import InputError
from bob.pipelines import DelayedSample, Sample, wrap

FATES = ["fine", "unreadable", "empty", "rejected", "raises", "nan", "zero"]
SEEN = []


class Screen(BaseEstimator):
    def transform(self, X, fates):
        if "raises" in fates:
            raise ValueError("too dark\n[1.5, 2.5]")
        return [None if fate == "rejected" else x for x, fate in zip(X, fates, strict=True)]

    def _more_tags(self):
        return {"bob_transform_extra_input": [("fates", "fate")]}


class Shift(BaseEstimator):
    def transform(self, X, annotations):
        SEEN.extend(annotations)
        return [x * annotation for x, annotation in zip(X, annotations, strict=True)]

    def _more_tags(self):
        return {"bob_transform_extra_input": [("annotations", "annotations")]}


def read(fate):
    if fate == "unreadable":
        raise OSError("bad sector")
    return {"empty": None, "nan": np.array([1, np.nan]), "zero": np.zeros(2)}.get(fate, np.ones(2))


def samples_with(fates):
    return [
        DelayedSample(partial(read, fate), key=str(i), fate=fate, annotations=i + 1)
        for i, fate in enumerate(fates)
    ]


def extractor():
    return wrap(["sample"], make_pipeline(Screen(), Shift()))


def function(func):
    return wrap(["sample"], FunctionTransformer(func))


@given(st.lists(st.sampled_from(FATES), max_size=20), st.integers(1, 8))
def test_a_failure_shifts_no_other_row(fates, batch_size):
    fates = [*fates, "fine"]
    results = embed(extractor(), samples_with(fates), batch_size=batch_size)
    got = [None if isinstance(result, Failure) else result.tolist() for result in results]
    assert got == [[i + 1, i + 1] if fate == "fine" else None for i, fate in enumerate(fates)]


def test_failures_name_their_cause_and_no_data():
    assert embed(extractor(), samples_with(FATES))[1:] == [
        Failure("could not be loaded: OSError: bad sector"),
        Failure("could not be loaded"),
        Failure("Screen rejected it"),
        Failure("Screen raised ValueError: too dark"),
        Failure("its embedding holds NaN or infinity"),
        Failure("its embedding is all zeros"),
    ]


@pytest.mark.parametrize(
    ("error", "count"),
    [(FileNotFoundError, 1), (RuntimeError, 1), (InputError, 1), (ValueError, 9), (ImportError, 1)],
)
def test_a_broken_extractor_raises(error, count):
    def broken(X):
        raise error("no weights")

    with pytest.raises((InputError, ImportError), match="no weights"):
        embed(function(broken), samples_with(["fine"] * count))


@pytest.mark.parametrize(
    "data", [[np.ones((4, 5))], [np.ones(16_000)], ["a/path"], [np.ones(3), np.ones(4)]]
)
def test_what_is_no_vector_asks_for_an_extractor(data):
    with pytest.raises(InputError, match="Name an extractor"):
        embed(None, [Sample(item) for item in data])


def test_a_row_matrix_is_a_vector():
    assert embed(None, [Sample(np.array([[[1, 2]]]))])[0].tolist() == [1, 2]


def test_torch_is_not_imported():
    code = "import sys, bob.bio.cancelable.acquisition, bob.bio.cancelable.database\n"
    code += "print({'torch', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_cache_serves_only_unchanged_samples_and_is_private(tmp_path):
    samples = [Sample(np.ones(2), key=str(i), fate="fine", annotations=i + 1) for i in range(8)]
    embed(extractor(), samples, EmbeddingCache(tmp_path / "cache", extractor(), samples))
    samples[5].annotations = 50
    samples[6].data = np.full(2, 10.0)
    cache = pickle.loads(pickle.dumps(EmbeddingCache(tmp_path / "cache", extractor(), samples)))
    cache.entry(samples[7]).path.write_bytes(b"\x93NUM")
    SEEN.clear()
    assert [v[0] for v in embed(extractor(), samples, cache)] == [1, 2, 3, 4, 5, 50, 70, 8]
    assert SEEN == [50, 7, 8]
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o77 for path in tmp_path.rglob("*"))


CONFIG = """
import os
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from bob.pipelines import wrap

LIMIT = 5

def bonus(x):
    return 100 * (x[0] > LIMIT)

class Mine(TransformerMixin, BaseEstimator):
    def __init__(self, weights, gain):
        self.weights, self.gain = weights, gain

    def transform(self, X):
        hidden = float(os.environ["HIDDEN_WEIGHT"])
        extra = float(open(self.weights).read()) * self.gain
        return [x * hidden + bonus(x) * extra for x in X if self.usable()]

    @staticmethod
    def usable():
        return bool({"a", "b", "c"})

transformer = wrap(["sample"], Mine("weights.txt", gain=1))
"""


@pytest.fixture
def from_config(tmp_path, monkeypatch):
    """Embed with the extractor of a config file; give the last sample's value and the folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HIDDEN_WEIGHT", "1")
    (tmp_path / "weights.txt").write_text("1")

    def run(source=CONFIG):
        (tmp_path / "mine.py").write_text(source)
        transformer = load(["mine.py"]).transformer
        samples = [Sample(np.full(2, float(i))) for i in range(1, 9)]
        cache = EmbeddingCache("cache", transformer, samples)
        return embed(transformer, samples, cache)[-1][0], cache.folder

    assert run()[0] == 108
    return run


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("gain=1", "gain=2", 208), ("100 *", "300 *", 308), ("LIMIT = 5", "LIMIT = 9", 8)],
)
def test_cache_sees_edits_that_the_first_samples_do_not_show(from_config, old, new, expected):
    assert from_config(CONFIG.replace(old, new))[0] == expected


def test_cache_sees_new_weights_named_or_hidden(from_config, tmp_path, monkeypatch):
    (tmp_path / "weights.txt").write_text("4")
    assert from_config()[0] == 408
    monkeypatch.setenv("HIDDEN_WEIGHT", "2")
    assert from_config()[0] == 416


def test_another_process_finds_the_cache_of_a_config_file(from_config):
    code = (
        "from clapper.config import load\n"
        "from bob.bio.cancelable._runtime.fingerprint import fingerprint\n"
        "print(fingerprint(load(['mine.py']).transformer))"
    )
    folder = from_config()[1]
    assert list(folder.parent.iterdir()) == [folder]
    assert subprocess.check_output([sys.executable, "-c", code], text=True)[:32] == folder.name[:32]
