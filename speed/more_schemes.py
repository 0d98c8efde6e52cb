"""The schemes beyond the paper's six."""

from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from bob.bio.cancelable import Key
from bob.bio.cancelable.schemes import FuzzyCommitment, Scheme
from bob.bio.cancelable.schemes.catalogue import one_variant
from tests import reference_beyond as plain
from tests.reference import Bytes

from .timing import Row, best, once

_ROWS = {
    "avet": 2000,
    "avet:form=real": 2000,
    "avet:form=indices": 20,
    "abh": 200,
    "imm": 2000,
    "swg": 2000,
    "c-iom": 2000,
}
_KEY = Key.generate()
_LABELS = count()


def fresh_keys() -> Iterator[Row]:
    """A fresh key for each row of 512 features, beside plain NumPy."""
    X = np.random.default_rng(0).standard_normal((2000, 512), np.float32)
    for label, rows in _ROWS.items():
        scheme = one_variant(label).build(_KEY)
        peer = best(lambda: plain.usual(label, X[:1], next(_LABELS)))  # noqa: B023
        for n in (1, rows):
            yield f"{label} {n} x 512", best(partial(_fresh, scheme, X[:n])), n * peer


def commitment() -> Iterator[Row]:
    """The fuzzy commitment, beside plain NumPy, which is timed on one pair and multiplied."""
    for d in (512, 128):
        scheme, X = FuzzyCommitment(_KEY), np.random.default_rng(0).normal(size=(1866, d))
        settings, record = scheme.settings(d), scheme.transform(X[:1], ["ann"])
        given, message = (settings, Bytes(bytes(32)), X[0]), np.ones(settings["secret_bits"], int)
        seal = best(partial(plain.sealed, *given, bytes(16), message))
        verify = best(partial(plain.opens, *given, record.tobytes()))
        _verify(scheme, record, X[:1])  # Compiles.
        yield f"enrol 1 x {d}, a fresh key", best(partial(_fresh, scheme, X[:1])), seal
        yield f"verify 1 x {d}, a fresh key", best(partial(_verify, scheme, record, X[:1])), verify
    pairs = len(X) * (len(X) - 1) // 2
    yield (
        f"all {pairs:,} pairs of 1,866 x 128",
        once(partial(_all_pairs, scheme, X)),
        pairs * verify,
    )


def _fresh(scheme: Scheme, X: np.ndarray) -> None:
    scheme.transform(X, [next(_LABELS) for _ in X])


def _verify(scheme: Scheme, record: np.ndarray, x: np.ndarray) -> None:
    """A rejection takes the same work as an acceptance."""
    scheme.compare(record, scheme.probe(x, [next(_LABELS)]))


def _all_pairs(scheme: Scheme, X: np.ndarray) -> None:
    records, probes = scheme.transform(X), scheme.probe(X)
    for top in range(0, len(X), 16):
        scheme.compare(records[top : top + 16], probes[top:])
