"""The contract that every scheme must keep, as a check for the tests of your own."""

import inspect
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from sklearn.base import clone

from .embeddings import Embeddings
from .errors import InputError
from .keys import Key
from .schemes import Scheme
from .schemes.base import UNKEYED
from .system import Records, System
from .system.kinds import tried_rows
from .system.records import alike, arrays_of

_ROWS, _SUBJECTS = 600, 100
_ROWS_OF_DATA = 48


class BrokenContract(InputError, AssertionError):
    """A scheme breaks a promise that figures and stored templates rely on."""


def check_scheme(scheme: Scheme | type[Scheme], n_features: int = 64) -> None:
    """Raise an AssertionError that says which part of the contract a scheme breaks.

    It knows every kind of scheme. A trained one is fitted on synthetic subjects.

    >>> from bob.bio.cancelable import RandHash
    >>> check_scheme(RandHash)
    """
    prototype = scheme(key=Key.from_seed(0)) if isinstance(scheme, type) else scheme
    X, noise, centres = np.random.default_rng(0).normal(size=(3, _ROWS, n_features))
    subjects = np.arange(_ROWS) % _SUBJECTS
    others = Embeddings.create("synthetic", centres[subjects] + noise / 2, subjects)
    system = System.fit(clone(prototype).set_params(key=Key.from_seed(0)), others, n_features)
    _check(system, X.astype(np.float32))
    check_settings(system)


def check_system(system: System, X: np.ndarray) -> None:
    """The promises that figures rely on, tried on a few rows of real data."""
    rows = X[np.unique(np.linspace(0, len(X) - 1, _ROWS_OF_DATA).astype(int))]
    made_up = tried_rows(X.shape[1])[0][: _ROWS_OF_DATA - len(rows)]
    _check(system, np.vstack([rows, made_up]))


def check_settings(system: System) -> None:
    """The promise that stored templates rely on: what tells two schemes apart enters the key."""
    scheme, kind = system.scheme, type(system.scheme)
    if "settings" in vars(next(cls for cls in kind.__mro__ if "__init__" in vars(cls))):
        return  # Its author has said what enters.
    settings = scheme.settings(system.n_features)
    for name, declared in inspect.signature(kind).parameters.items():
        value: Any = getattr(scheme, name, None)
        _require(
            name in (*settings, *UNKEYED) or np.array_equal(value, declared.default),
            f"parameters enter the key, and {name} does not. Write a settings() that adds it",
        )
        _require(
            not (isinstance(settings.get(name), str) and value and Path(value).is_file()),
            f"a key does not depend on how a path is spelt, and {name} names a file. Write a "
            f"settings() that gives Path(self.{name}), which enters by the file's content",
        )


def _check(system: System, X: np.ndarray) -> None:
    for check in (_repeats, _depends_on_the_key, _treats_rows_apart, _refuses_bad_rows, _compares):
        check(system, X)


def _require(condition: object, promise: str) -> None:
    if not condition:
        raise BrokenContract(f"Broken contract: {promise}.")


def _same(a: np.ndarray, b: np.ndarray) -> bool:
    """One near-tie may change a whole row of a scheme that hashes."""
    if alike(a, b) or a.shape != b.shape or len(a) < 8:
        return alike(a, b)
    return sum(not alike(a[i : i + 1], b[i : i + 1]) for i in range(len(a))) <= 1


def _repeatable(system: System, X: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
    """The templates; or the probes, if enrolment is randomised."""
    return (system.query if system.info.randomised else system.enrol)(X, labels).values


def _repeats(system: System, X: np.ndarray) -> None:
    given = X.copy()
    stored, sent = system.anew().enrol(given).values, system.anew().query(given).values
    _require(np.array_equal(given, X), "transform leaves its input as it was")
    _require(all(np.isfinite(a).all() for a in arrays_of(stored)), "templates are finite")
    _require(len(stored) == len(sent) == len(X), "there is a template and a probe for each row")
    first = sent if system.info.randomised else stored
    _require(
        _same(_repeatable(system.anew(), X), first) and _same(system.anew().query(X).values, sent),
        "a key and an embedding give one template, so all randomness comes from the stream. A "
        "randomised scheme draws from `fresh` in enrol(parameters, X, fresh)",
    )
    travelled = cloudpickle.loads(cloudpickle.dumps(system))
    _require(_same(_repeatable(travelled, X), first), "the scheme works on a Dask worker")
    if not system.info.randomised:
        scaled = system.anew().enrol(X * 8).values
        _require(_same(scaled, stored), "the embedding's scale does not matter")


def _depends_on_the_key(system: System, X: np.ndarray) -> None:
    if system.info.randomised:
        one, other = (system.enrol(X).values for _ in range(2))
        _require(not _same(one, other), "enrol() draws from `fresh`, so a new record is another")
        return
    one, other = (system.anew(Key.from_seed(seed)).enrol(X).values for seed in (0, 1))
    _require(not _same(one, other), "a new key renews the template")
    one, other = (system.anew().enrol(X, [label] * len(X)).values for label in "ab")
    _require(not _same(one, other), "a new key ID renews the template")


def _treats_rows_apart(system: System, X: np.ndarray) -> None:
    promise = "a template depends on its own row alone, not on the order or size of the batch"
    order = np.random.default_rng(1).permutation(len(X))
    for labels in (None, np.arange(len(X)) % 3):
        own = system.anew()
        together = _repeatable(own, X, labels)
        shuffled = _repeatable(own, X[order], None if labels is None else labels[order])
        _require(_same(shuffled, together[order]), promise)
        rows = [slice(i, i + 1) for i in range(len(X))]
        alone = [_repeatable(own, X[row], None if labels is None else labels[row]) for row in rows]
        _require(len({t.shape for t in alone}) == 1, promise)
        _require(_same(np.concatenate(alone), together), promise)


def _refuses_bad_rows(system: System, X: np.ndarray) -> None:
    own = system.anew()
    for value in (np.nan, np.inf, 0):
        try:
            own.enrol(np.vstack([X[:2], np.full(X.shape[1], value)]))
        except InputError:
            continue
        _require(False, f"a row of {value} is refused")


def _compares(system: System, X: np.ndarray) -> None:
    own, X = system.anew(), X[:50]
    some, half = 2 * len(X) // 5 + 1, len(X) // 2
    references, probes = own.enrol(X, ["a"] * len(X)), own.query(X, ["a"] * len(X))
    scores = own.match(references[:some], probes)
    _require(
        np.allclose(own.match(references[1:3], probes[half:]), scores[1:3, half:], atol=1e-5),
        "a score depends on its own pair alone",
    )
    _require(
        np.diag(scores).mean() > scores.mean(),
        "similar embeddings get higher scores, or are accepted more often",
    )
    if system.info.keyed:
        unlabelled = own.match(Records(own.enrol(X[:some]).values), own.query(X))
        _require(
            abs(np.diag(unlabelled).mean() - np.diag(scores).mean()) < np.ptp(unlabelled) / 2,
            "compare() takes the references' secrets from self.parameters()",
        )
