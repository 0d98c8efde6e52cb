"""Fit, enrol, query and match."""

import copy
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..comparators import Comparator, FunctionComparator, Sides
from ..embeddings import Embeddings
from ..errors import InputError
from ..keys import Key
from ..schemes import Scheme
from ..schemes.controls import Unprotected
from ..schemes.inputs import as_matrix, as_records
from .kinds import Info, WatchedKey
from .records import Records, by_label
from .state import restore_state, state_of

type KeyIds = Iterable[Any] | None


class System:
    """A scheme that is ready for use. Every front end runs schemes through this class.

    Make one with :meth:`fit`.

    Attributes
    ----------
    scheme
        The fitted scheme, with its key.
    info
        Whether it is ``trained``, is ``randomised``, ``decides``, has ``live_probes`` or a
        ``keyed`` comparison, and the ``bits`` of a record.

    Examples
    --------
    >>> from bob.bio.cancelable import BioHash
    >>> X = np.random.default_rng(0).normal(size=(2, 64))
    >>> system = System.fit(BioHash(Key.generate()), None, 64)
    >>> records = system.enrol(X, key_ids=["ann", "bo"])
    >>> system.match_claimed(records, X).diagonal()
    array([1., 1.])
    """

    def __init__(self, scheme: Scheme, n_features: int) -> None:
        self.scheme, self.n_features = copy.copy(scheme), n_features
        if getattr(scheme, "n_features_in_", n_features) != n_features:
            raise InputError(
                f"{scheme.name} was fitted on {scheme.n_features_in_} features, not {n_features}."
            )
        self.scheme.n_features_in_ = n_features
        self.info = Info(self.scheme, n_features)
        self._state_is_secret = False

    @classmethod
    def fit(cls, scheme: Scheme, background: Embeddings | None, n_features: int) -> Self:
        """A system of a copy of the scheme. A trained one learns from ``background``.

        Without a background, a trained scheme must have been fitted already.
        """
        if background is None or not scheme.needs_background:
            if not scheme.__sklearn_is_fitted__():
                raise InputError(
                    f"{scheme.name} learns from embeddings of other persons; give a background."
                )
            return cls(scheme, n_features)
        fitted = copy.deepcopy(scheme)
        fitted.key = watched = WatchedKey(scheme.key)
        fitted.fit(background.vectors.copy(), background.subjects.copy())
        fitted.key = scheme.key
        system = cls(fitted, n_features)
        system._state_is_secret = watched.used
        return system

    @classmethod
    def restore(cls, scheme: Scheme, n_features: int, state: dict[str, np.ndarray]) -> Self:
        """The system that gave this :meth:`state`, from a scheme that is not fitted."""
        return cls(restore_state(copy.copy(scheme), state), n_features)

    @classmethod
    def unprotected(cls, n_features: int) -> Self:
        """The baseline, which stores embeddings and compares them by their cosine."""
        return cls(Unprotected(Key.from_seed(0)), n_features)

    def state(self) -> dict[str, np.ndarray]:
        """What fitting has learned, as plain arrays. It is stored in the clear."""
        if self._state_is_secret:
            raise InputError(
                f"{self.scheme.name} uses its key in fit(), and what it learns is stored in the "
                "clear beside the templates. Use the key in draw() alone."
            )
        return state_of(self.scheme) if self.info.trained else {}

    def anew(self, key: Key | None = None) -> Self:
        """The same fitted system, which remembers no key's parameters; or under another key."""
        system = copy.copy(self)
        system.scheme = copy.copy(self.scheme)
        system.scheme.key = self.scheme.key if key is None else key
        return system

    def enrol(
        self, X: ArrayLike, key_ids: KeyIds = None, seed: int | Sequence[int] | None = None
    ) -> Records:
        """What is stored for each row.

        A randomised scheme draws from the operating system, or else from ``seed``, which is for
        experiments: two calls with the same seed and key IDs draw the same.
        """
        labels = _listed(key_ids)
        if seed is None or not self.scheme.writes("enrol"):
            return _records(self.scheme.transform(X, labels), labels)
        entropy = sha256(ascii([np.ravel(seed).tolist(), _text(labels)]).encode()).digest()
        return _records(self.scheme.enrolled(X, labels, entropy), labels)

    def query(self, X: ArrayLike, key_ids: KeyIds = None) -> Records:
        """What each row sends as a probe."""
        labels = _listed(key_ids)
        return _records(self.scheme.probe(X, labels), labels)

    def match(self, references: Records, probes: Records) -> np.ndarray:
        """Scores of shape (references, probes); a decision is 1 or 0."""
        comparator, *arrays = self.sides(references, probes)
        return comparator.compare(*arrays)

    def match_claimed(self, references: Records, X: ArrayLike) -> np.ndarray:
        """As :meth:`match`, with each embedding under the key of the reference that it meets."""
        comparator, *arrays = self.claimed_sides(references, X)
        return comparator.compare(*arrays)

    def matcher(self, key_id: str | None = None) -> Comparator:
        """The comparator of the values of references that are under one key ID."""
        if not (self.scheme.writes("compare") or self.info.decides or self.info.keyed):
            return self.scheme.comparator
        return FunctionComparator(self.scheme.under(key_id).compare, self.info.decides)

    def sides(self, references: Records, probes: Records) -> Sides:
        """What :meth:`match` compares, for scoring it block by block."""
        if references.key_ids is None or not self.info.keyed:
            return Sides(self.matcher(), references.values, probes.values)

        def compare(key_id: str, values: np.ndarray, others: np.ndarray) -> np.ndarray:
            return self.matcher(key_id).compare(values, others)

        return by_label(
            references.values, references.key_ids, probes.values, compare, self.info.decides
        )

    def claimed_sides(self, references: Records, X: ArrayLike) -> Sides:
        """As :meth:`sides`, for :meth:`match_claimed`."""
        if references.key_ids is None:
            return self.sides(references, self.query(X))

        def compare(key_id: str, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
            probes = self.query(rows, [key_id] * len(rows))
            return self.matcher(key_id).compare(values, probes.values)

        return by_label(
            references.values, references.key_ids, as_matrix(X), compare, self.info.decides
        )


def _listed(key_ids: KeyIds) -> Any:
    """An iterator as a list; anything that is no collection is left for the scheme to refuse."""
    if isinstance(key_ids, np.ndarray):
        return key_ids.tolist()
    return list(key_ids) if isinstance(key_ids, Iterable) and type(key_ids) is not str else key_ids


def _text(labels: list[Any] | None) -> list[str] | None:
    return None if labels is None else list(map(str, labels))


def _records(values: Any, labels: list[Any] | None) -> Records:
    if isinstance(values, dict):  # From a probe() or transform() of the author's own.
        values = as_records(values, len(next(iter(values.values()))), "probe")
    return Records(np.asarray(values), None if labels is None else np.array(_text(labels)))
