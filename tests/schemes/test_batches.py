"""However rows and keys are batched, each row gets the template that it would get alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from bob.bio.cancelable import BioHash, BloomFilter, IoMGRP, IoMURP, Key, MLPHash, RandHash
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.schemes import KeyOnly, QuantisedScheme, Reversible

KEY = Key.from_seed(0)
SCHEMES = [
    BioHash(KEY, 70, asymmetric=True),
    MLPHash(KEY, 9, [33, 20], asymmetric=True),
    BloomFilter(KEY, 3, 2),
    BloomFilter(KEY, permute=False),
    IoMGRP(KEY, 11, 3, asymmetric=True),
    IoMURP(KEY, 5, 3, 7, asymmetric=True),
    RandHash(KEY, asymmetric=True),
    KeyOnly(KEY),
    Reversible(KEY),
]


def key_by_key(scheme, X, labels):
    return np.vstack([clone(scheme).probe(X[[i]], [label]) for i, label in enumerate(labels)])


@pytest.mark.parametrize("scheme", SCHEMES, ids=lambda scheme: scheme.name)
@settings(max_examples=12)
@given(st.integers(16, 70), st.integers(2, 160), st.sampled_from([2, 20, 10**6]))
def test_keys_side_by_side(scheme, d, rows, keys):
    rng = np.random.default_rng(rows)
    X, labels = rng.normal(size=(rows, d)), rng.integers(0, keys, rows)
    assert np.allclose(scheme.probe(X, labels), key_by_key(scheme, X, labels), atol=1e-5)


@pytest.mark.parametrize("cls", [BioHash, MLPHash, IoMGRP])
@pytest.mark.parametrize("rows_for_each", [1, 3])
def test_keys_whose_draws_take_several_panels(cls, rows_for_each):
    scheme, labels = cls(KEY, asymmetric=True), np.arange(60) // rows_for_each
    X = np.random.default_rng(0).normal(size=(60, 501 if cls is BioHash else 171))
    with threadpool_limits(1):
        found = scheme.probe(X, labels)
    assert np.allclose(found, key_by_key(scheme, X, labels), atol=1e-5)


def test_a_subclass_is_given_one_key_at_a_time():
    class Scaled(BioHash):
        def draw(self, stream, n_features):
            return stream.uniform(n_features)

        def project(self, parameters, X):
            assert parameters.shape == (X.shape[1],)
            return X * parameters

    X, labels = np.random.default_rng(0).normal(size=(9, 16)), range(9)
    assert np.array_equal(Scaled(KEY).transform(X, labels), key_by_key(Scaled(KEY), X, labels))


@pytest.mark.parametrize("cls", [BioHash, IoMURP])
def test_blocks_in_threads(cls):
    X = np.random.default_rng(0).normal(size=(9000, 24))
    with threadpool_limits(1):
        expected = np.vstack([cls(KEY).transform(part) for part in np.split(X, 9)])
    assert np.mean(cls(KEY).transform(X) != expected) <= 1e-4
    X[[5000, 6200, 8999]] = 0
    with pytest.raises(InputError, match="Row 5000 "):
        cls(KEY).transform(X)


@pytest.mark.parametrize("choices", [1, 2, 7, 16, 64, 65, 256])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8])
def test_the_first_largest_value_wins(choices, dtype):
    values = np.random.default_rng(0).integers(-choices, choices, (3, 400, choices)).astype(dtype)

    class Given(QuantisedScheme):
        def project(self, parameters, X):
            return values

    assert np.array_equal(Given(KEY).apply(None, np.eye(3)), values.argmax(axis=2))


@pytest.mark.parametrize("keys", [2, 100, 6000])
def test_a_bad_row_keeps_its_number_among_many_keys(keys):
    X = np.ones((6000, 16))
    X[4321] = 0
    with pytest.raises(InputError, match="Row 4321 "):
        BioHash(KEY).transform(X, np.arange(6000) % keys)
