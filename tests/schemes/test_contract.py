import gc
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from bob.bio.cancelable import BioHash, BloomFilter, IoMGRP, IoMURP, Key, MLPHash, RandHash, Scheme
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.schemes import PAPER_SCHEMES, Reversible, memory
from bob.bio.cancelable.testing import check_scheme

KEY = Key.from_seed(0)
X = np.random.default_rng(0).normal(size=(40, 32))


# scikit-learn's data have 2 to 10 features, fewer than a default block or window.
@parametrize_with_checks(
    [
        BioHash(KEY),
        MLPHash(KEY),
        BloomFilter(KEY, word_size=1, block_size=2),
        IoMGRP(KEY),
        IoMURP(KEY, window=2),
        RandHash(KEY),
    ],
    expected_failed_checks=lambda _: {"check_estimators_dtypes": "its data has an all-zero row"},
)
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "scheme", [*PAPER_SCHEMES, Reversible, BioHash(KEY, 100, centre=True, asymmetric=True)]
)
def test_the_contract(scheme):
    check_scheme(scheme)


class Signs(Scheme):
    def draw(self, stream, n_features):
        return stream.signs(n_features)

    def apply(self, parameters, X):
        return X * parameters > 0


@pytest.mark.parametrize(
    ("method", "function", "promise"),
    [
        ("draw", lambda self, stream, d: np.random.default_rng().normal(size=d), "from the stream"),
        ("draw", lambda self, stream, d: np.ones(d), "a new key"),
        ("apply", lambda self, signs, X: X * signs > X.mean(axis=0), "its own row"),
        ("compare", lambda self, a, b: (a[:, None] != b).mean(axis=2), "higher scores"),
    ],
)
def test_the_contract_catches_mistakes(method, function, promise):
    with pytest.raises(AssertionError, match=promise):
        check_scheme(type("Broken", (Signs,), {method: function}))


@pytest.mark.parametrize("cls", PAPER_SCHEMES)
def test_batch_size_moves_at_most_one_symbol_in_ten_thousand(cls):
    rows = np.random.default_rng(1).normal(size=(1100, 200)).astype(np.float32)
    together = cls(KEY).transform(rows)
    for size in (1, 7, 64):
        pieces = [cls(KEY).transform(rows[i : i + size]) for i in range(0, 448, size)]
        assert np.mean(np.vstack(pieces) != together[:448]) <= 1e-4


@pytest.mark.parametrize("cls", PAPER_SCHEMES)
@pytest.mark.parametrize("d", [16, 17, 8192])
def test_any_feature_count(cls, d):
    templates = cls(KEY).transform(np.random.default_rng(0).normal(size=(1, d)))
    assert templates.dtype == np.uint8 and templates.any()
    assert templates.shape == (1, d // 16 * 16 if cls is BloomFilter else d)


@pytest.mark.parametrize("cls", PAPER_SCHEMES)
def test_any_scale_and_container(cls):
    expected = cls(KEY).transform(X)
    for same in (
        X * 1e200,
        X * 1e-200,
        np.float32(X * 1e30),
        X.tolist(),
        pd.DataFrame(X),
        X.T.copy().T,
    ):
        assert np.array_equal(cls(KEY).transform(same), expected)


@pytest.mark.parametrize("cls", PAPER_SCHEMES)
def test_integer_embeddings(cls):
    rows = (X * 20).astype(np.int8)
    assert np.array_equal(cls(KEY).fit(rows).transform(rows), cls(KEY).transform(rows / 1))


def test_threads_change_nothing():
    rows = np.random.default_rng(0).normal(size=(30, 200))
    with threadpool_limits(1):
        expected = IoMGRP(KEY).transform(rows, range(30))
    with threadpool_limits(3):
        assert np.array_equal(IoMGRP(KEY).transform(rows, range(30)), expected)


def test_key_ids_pass_through_a_pipeline():
    labels = np.arange(40) % 3
    expected = BioHash(KEY).transform(StandardScaler().fit_transform(X), map(str, labels))
    pipeline = make_pipeline(StandardScaler(), BioHash(KEY))
    assert np.array_equal(pipeline.fit_transform(X, biohash__key_ids=labels), expected)
    assert np.array_equal(make_pipeline(BioHash(KEY)).transform(X), BioHash(KEY).transform(X))


def test_no_route_changes_key_by_accident():
    labels = np.array(list("ab") * 20)
    expected = BioHash(KEY).transform(X, labels)
    pipeline = make_pipeline(Normalizer(), BioHash(KEY))
    for fit in (pipeline.fit, pipeline.fit_transform):
        fit(X, biohash__key_ids=labels)
        with pytest.raises(InputError, match="another key"):
            pipeline.transform(X)
    with config_context(enable_metadata_routing=True):
        assert np.array_equal(pipeline.fit_transform(X, key_ids=labels), expected)
        assert np.array_equal(
            pipeline.fit(X, key_ids=labels).transform(X, key_ids=labels), expected
        )
    with pytest.raises(InputError, match="key_ids=labels"):
        BioHash(KEY).fit_transform(X, labels)
    assert make_pipeline(BioHash(KEY), KNeighborsClassifier(1)).fit(X, labels).score(X, labels) == 1


def test_a_changed_key_or_parameter_is_never_served_from_memory():
    scheme = BioHash(KEY)
    scheme.transform(X)
    for change in ({"key": Key.from_seed(1)}, {"length": 20}):
        scheme.set_params(**change)
        assert np.array_equal(scheme.transform(X), BioHash(**scheme.get_params()).transform(X))


def test_remembered_keys_are_bounded_and_go_with_their_scheme():
    scheme = RandHash(KEY)
    for label in range(1000):
        scheme.transform(X[:1], [label])
    assert len(memory._caches[scheme]) == 256
    gc.collect()
    before = len(memory._caches)
    del scheme
    assert len(memory._caches) == before - 1


@pytest.mark.parametrize("cls", PAPER_SCHEMES)
@pytest.mark.parametrize(("value", "fault"), [(np.nan, "NaN"), (-np.inf, "infinity"), (0, "zeros")])
def test_a_bad_row_is_named(cls, value, fault):
    rows = np.ones((1500, 16))
    rows[1234] = value
    for labels in (None, np.arange(1500) % 2):
        with pytest.raises(InputError, match=f"Row 1234 .*{fault}"):
            cls(KEY).transform(rows, labels)


@pytest.mark.parametrize(
    ("scheme", "name"),
    [
        (BioHash(KEY, 0), "length"),
        (BioHash(KEY, 12.5), "length"),
        (BioHash(KEY, 10**9), "length"),
        (BioHash(KEY, centre="no"), "centre"),
        (BioHash(KEY, centre=True), "fit"),
        (MLPHash(KEY, hidden=64), "hidden"),
        (MLPHash(KEY, hidden=[0]), "hidden"),
        (BloomFilter(KEY, word_size=40), "word_size"),
        (BloomFilter(KEY, block_size=9), "block_size"),
        (IoMGRP(KEY, projections=1), "projections"),
        (IoMURP(KEY, window=33), "window"),
        (IoMURP(KEY, order=0), "order"),
        (RandHash(None), "key"),
    ],
)
def test_an_impossible_parameter_is_named(scheme, name):
    with pytest.raises(InputError, match=name):
        scheme.transform(X)


@pytest.mark.parametrize("labels", [["a"], "a" * 40, [None] * 40, [np.nan] * 40, 7])
def test_bad_key_ids_are_named(labels):
    with pytest.raises(InputError, match="key_ids"):
        BioHash(KEY).transform(X, labels)


def test_the_schemes_load_neither_bob_dask_nor_torch():
    code = "import sys; from bob.bio.cancelable import BioHash; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"bob.bio.base", "dask", "torch"} & set(loaded)
