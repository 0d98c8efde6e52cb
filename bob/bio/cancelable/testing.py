"""The contract that every scheme must keep, as a check for the tests of your own."""

from collections.abc import Callable

import cloudpickle
import numpy as np
from sklearn.base import clone

from .errors import InputError
from .keys import Key
from .schemes import Scheme

_TOLERATED_SHARE = 1e-4  # Of symbols: rounding decides near-ties.


def check_scheme(scheme: Scheme | type[Scheme], n_features: int = 64) -> None:
    """Raise an AssertionError that says which part of the contract a scheme breaks.

    >>> from bob.bio.cancelable import RandHash
    >>> check_scheme(RandHash)
    """
    prototype = scheme(key=Key.from_seed(0)) if isinstance(scheme, type) else scheme
    rng = np.random.default_rng(0)
    X, others = rng.normal(size=(2, 600, n_features)).astype(np.float32)

    def make(seed: int = 0) -> Scheme:
        return clone(prototype).set_params(key=Key.from_seed(seed)).fit(others)

    for check in (_repeats, _depends_on_the_key, _treats_rows_apart, _refuses_bad_rows, _compares):
        check(make, X)


Maker = Callable[..., Scheme]


def _require(condition: object, promise: str) -> None:
    if not condition:
        raise AssertionError(f"Broken contract: {promise}.")


def _same(a: np.ndarray, b: np.ndarray) -> bool:
    if a.shape != b.shape or a.dtype != b.dtype:
        return False
    slack = 1e-4 * np.abs(b).max() if a.dtype.kind == "f" else 0
    return float(np.mean(~np.isclose(a, b, rtol=0, atol=slack))) <= _TOLERATED_SHARE


def _repeats(make: Maker, X: np.ndarray) -> None:
    given = X.copy()
    templates = make().transform(given)
    _require(np.array_equal(given, X), "transform leaves its input as it was")
    _require(np.isfinite(templates).all(), "templates are finite")
    _require(
        _same(make().transform(X), templates),
        "a key and an embedding give one template, so all randomness comes from the stream",
    )
    travelled = cloudpickle.loads(cloudpickle.dumps(make()))
    _require(_same(travelled.transform(X), templates), "the scheme works on a Dask worker")
    _require(_same(make().transform(X * 8), templates), "the embedding's scale does not matter")


def _depends_on_the_key(make: Maker, X: np.ndarray) -> None:
    _require(not _same(make(1).transform(X), make().transform(X)), "a new key renews the template")
    one, other = (make().transform(X, [label] * len(X)) for label in "ab")
    _require(not _same(one, other), "a new key ID renews the template")


def _treats_rows_apart(make: Maker, X: np.ndarray) -> None:
    promise = "a template depends on its own row alone, not on the order or size of the batch"
    order = np.random.default_rng(1).permutation(len(X))
    for labels in (None, np.arange(len(X)) % 7):
        together = make().transform(X, labels)
        shuffled = make().transform(X[order], None if labels is None else labels[order])
        _require(_same(shuffled, together[order]), promise)
        scheme = make()
        rows = [slice(i, i + 1) for i in range(len(X))]
        alone = [scheme.transform(X[row], None if labels is None else labels[row]) for row in rows]
        _require(len({t.shape for t in alone}) == 1 and _same(np.vstack(alone), together), promise)


def _refuses_bad_rows(make: Maker, X: np.ndarray) -> None:
    for value in (np.nan, np.inf, 0):
        try:
            make().transform(np.vstack([X[:2], np.full(X.shape[1], value)]))
        except InputError:
            continue
        _require(False, f"a row of {value} is refused")


def _compares(make: Maker, X: np.ndarray) -> None:
    scheme, X = make(), X[:50]
    near = X + 0.1 * np.random.default_rng(2).normal(size=X.shape)
    references, probes = scheme.transform(X), scheme.probe(near)
    scores = np.asarray(scheme.compare(references[:20], probes))
    _require(scores.shape == (20, 50), "compare returns shape (references, probes)")
    _require(np.isfinite(scores).all(), "scores are finite")
    _require(
        np.allclose(scheme.compare(references[5:9], probes[30:]), scores[5:9, 30:], atol=1e-5),
        "a score depends on its own pair alone",
    )
    _require(np.diag(scores).mean() > scores.mean(), "similar embeddings get higher scores")
