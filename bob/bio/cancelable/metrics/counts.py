"""Scores as counts, which is all that any metric needs of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .estimate import NotAvailable
from .resampling import MIN_PERSONS, weights


class Counts(NamedTuple):
    """How often each of the ascending ``scores`` occurs among non-mated and mated pairs."""

    scores: np.ndarray
    non_mated: np.ndarray
    mated: np.ndarray

    @classmethod
    def of(cls, non_mated: ArrayLike, mated: ArrayLike) -> Self:
        """Count two lists of scores."""
        sides = []
        for name, given in (("non_mated", non_mated), ("mated", mated)):
            values = np.asarray(given, np.float64).ravel()
            if not np.isfinite(values).all():
                raise InputError(f"{name}[{np.isfinite(values).argmin()}] is NaN or infinite.")
            sides.append(np.unique(values, return_counts=True))
        scores = np.concatenate([sides[0][0], sides[1][0]])
        scores.sort(kind="stable")  # It merges the two runs, and union1d would copy them twice.
        scores = np.delete(scores, np.flatnonzero(scores[1:] == scores[:-1]))
        counts = np.zeros((2, len(scores)), np.int64)
        for row, (values, occurrences) in zip(counts, sides, strict=True):
            row[np.searchsorted(scores, values)] = occurrences
        return cls(scores, *counts)

    def totals(self) -> tuple[int, int]:
        """The numbers of non-mated and mated pairs, neither of which may be zero."""
        non_mated, mated = int(self.non_mated.sum()), int(self.mated.sum())
        if not mated:
            raise NotAvailable("no mated pairs: no subject has two samples")
        if not non_mated:
            raise NotAvailable("no non-mated pairs: there is only one person")
        return non_mated, mated


@dataclass(frozen=True)
class Tally:
    """Counts for each group of persons, from which intervals follow by resampling the groups.

    Attributes
    ----------
    scores
        The score of each bin, or its lower edge if ``binned``.
    non_mated, mated
        Shape (groups, bins). A non-mated pair is counted in the groups of both its persons.
        Tallies with the same number of groups are resampled alike.
    binned
        Whether different scores share a bin.
    unbinned
        The exact counts of a binned tally, where there were few enough scores to keep.
    """

    scores: np.ndarray
    non_mated: np.ndarray
    mated: np.ndarray
    binned: bool = False
    unbinned: Counts | None = None

    @property
    def exact(self) -> bool:
        """Whether :attr:`counts` tells all different scores apart."""
        return not self.binned or self.unbinned is not None

    @cached_property
    def counts(self) -> Counts:
        """The counts of all groups together."""
        if self.unbinned is not None:
            return self.unbinned
        return _occupied(self.scores, self.non_mated.sum(axis=0) // 2, self.mated.sum(axis=0))

    @cached_property
    def persons(self) -> tuple[int, int]:
        """How many groups of persons have non-mated pairs, and how many have mated ones."""
        return int(self.non_mated.any(axis=1).sum()), int(self.mated.any(axis=1).sum())

    @cached_property
    def mated_trials(self) -> int:
        """The mated pairs, or the samples that they need if fewer: one poor sample fails many."""
        pairs = self.mated.sum(axis=1)
        return int(np.minimum(pairs, 0.5 + np.sqrt(0.25 + 2 * pairs)).sum())

    def binning_note(self, doubt: float) -> str:
        """The caveat of a rate that the scores within a bin could move by ``doubt``."""
        return "" if self.exact or not doubt else f"binned scores: off by at most {doubt:.1e}"

    def resampled(self) -> Iterator[Counts]:
        """Bootstrap replicates; none if there are too few groups for an interval.

        A non-mated pair of groups drawn a and b times counts a + b - 1 times, the first-order
        form of a * b, which needs no counts by pair of groups.
        """
        if min(self.persons) < MIN_PERSONS:
            return
        used = self.non_mated.any(axis=0) | self.mated.any(axis=0)
        drawn = weights(len(self.mated))
        mated = drawn @ self.mated[:, used].astype(float)
        signed = (drawn - 0.5) @ self.non_mated[:, used].astype(float)
        # Weights of -1/2 may leave a sparse bin negative; the counts above a threshold may not be.
        above = np.maximum.accumulate(np.cumsum(signed[:, ::-1], axis=1).clip(0), axis=1)
        non_mated = np.diff(np.rint(above), axis=1, prepend=0)[:, ::-1]
        scores = self.scores[used]
        for pair in zip(non_mated.astype(np.int64), mated.astype(np.int64), strict=True):
            if pair[0].any() and pair[1].any():
                yield _occupied(scores, *pair)


def _occupied(scores: np.ndarray, non_mated: np.ndarray, mated: np.ndarray) -> Counts:
    used = (non_mated + mated) > 0
    return Counts(scores[used], non_mated[used], mated[used])
