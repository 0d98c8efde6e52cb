"""The protocol in which a list says who meets whom."""

import copy
import hashlib
from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .blocks import EVERY_BLOCK, Listed, Protocol, Split
from .rows import codes, dealt

_TRIALS_AT_ONCE = 2**16
_BLOCKS = 64  # A short list has as many, so that a slow comparison can be shared out.


class Trials(Protocol):
    """Listed pairs of rows of a labelled data set. A pair that is listed twice counts twice.

    Attributes
    ----------
    references, probes
        The two rows of each trial. Non-mated trials come first, each kind in order of reference.
    folds
        For each trial the number of its fold, or None unless there are several.
    """

    pair_cost = 2**7

    def __init__(
        self,
        subjects: ArrayLike,
        persons: ArrayLike,
        references: np.ndarray,
        probes: np.ndarray,
        folds: np.ndarray | None = None,
    ) -> None:
        self.subjects, self.persons = codes(subjects), codes(persons)
        self.references, self.probes = references, probes
        self.folds = folds if folds is not None and (folds != folds[0]).any() else None
        # One sort of numbers that end in their place is several times as quick as an argsort.
        keys = (self.mated.astype(np.int64) << 30 | references) << 32 | np.arange(len(references))
        self._choose(np.arange(len(self.subjects)), np.sort(keys) & (2**32 - 1))

    @property
    def mated(self) -> np.ndarray:
        """For each trial, whether its rows are of one subject."""
        return self.are_mated(self.references, self.probes)

    def are_mated(self, references: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """Whether each of some pairs of rows is of one subject."""
        subjects = self.subjects.astype(np.int32)
        return subjects.take(references) == subjects.take(probes)

    def blocks(self, mated: bool, share: slice = EVERY_BLOCK) -> Iterator[Listed]:
        kind = slice(self.n_non_mated, None) if mated else slice(self.n_non_mated)
        references, probes = self.references[kind], self.probes[kind]
        step = min(len(probes) // _BLOCKS + 1, _TRIALS_AT_ONCE)
        for start in range(0, len(probes), step)[share]:
            yield Listed(references[start : start + step], probes[start : start + step])

    def among(self, mask: np.ndarray) -> Self:
        chosen = mask[self.references] & mask[self.probes]
        return copy.copy(self)._choose(self.rows[mask[self.rows]], chosen)

    def splits(self, seed: int) -> list[Split]:
        """Halves would lose the trials between them. Of thirds, one has no part in any trial."""
        third = dealt(self.persons, seed, 3)
        a, b = third[self.references], third[self.probes]
        idle = np.where(a == b, a + 1, -a - b) % 3
        return [
            Split(third == k, copy.copy(self)._choose(self.rows[third[self.rows] != k], idle == k))
            for k in range(3)
        ]

    def partners(self) -> list[np.ndarray]:
        """For each row in turn, the references that it meets as a probe."""
        ends = np.bincount(self.probes, minlength=len(self.subjects)).cumsum()
        return np.split(self.references[self.probes.argsort(kind="stable")], ends[:-1])

    def digest(self) -> str:
        digest = hashlib.sha256(b"folds" if self.folds is not None else b"")
        for column in (self.references, self.probes, self.folds):
            digest.update(np.ascontiguousarray([] if column is None else column, np.int32).data)
        return digest.hexdigest()

    def _choose(self, rows: np.ndarray, trials: np.ndarray) -> Self:
        self.rows, self.references, self.probes = rows, self.references[trials], self.probes[trials]
        self.folds = None if self.folds is None else self.folds[trials]
        self.n_mated = int(np.count_nonzero(self.mated))
        self.n_non_mated = len(self.probes) - self.n_mated
        return self
