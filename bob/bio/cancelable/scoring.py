"""Scoring a protocol's pairs into a tally, in constant memory and in parts that can run apart."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ._runtime.compute import in_threads, kernel, thread_count
from .comparators import Comparator, EqualSymbols, Scorer
from .metrics import Counts, Tally
from .protocol import Pairs

MAX_GROUPS = 256
"""Persons are resampled in this many groups at most, which bounds a tally's size."""

BINS = 4096
MAX_KEPT_SCORES = 2**22
"""Up to this many continuous scores are also kept as they are, for exact figures."""

_PAIRS_PER_PART = 2**28
_PAIRS_WORTH_THREADS = 2**19
_ROWS, _COLUMNS = 512, 512
_ALIKE_ROWS = 64
_PILOT_ROWS = 512


@dataclass
class Part:
    """The counts of some of the pairs, as in a tally, and their scores if those are kept."""

    scores: np.ndarray
    binned: bool
    counts: np.ndarray  # Shape (2, groups, bins): non-mated, then mated.
    kept: tuple[list[np.ndarray], list[np.ndarray]] | None = field(repr=False)


def tally(
    comparator: Comparator,
    references: np.ndarray,
    probes: np.ndarray,
    pairs: Pairs,
    groups: int = MAX_GROUPS,
) -> Tally:
    """Score all of ``pairs``. The earlier row of a pair is its reference.

    ``references`` and ``probes`` have a row for each sample, and are the same array unless the
    scheme is asymmetric. With ``groups=1`` there are no intervals, and small tallies are quicker.
    """
    scoring = Scoring(comparator, references, probes, pairs, groups)
    parts = thread_count() if pairs.n_non_mated > _PAIRS_WORTH_THREADS else 1
    return tally_of(joined(in_threads(lambda i: scoring.part(i, parts), range(parts))))


def part_count(pairs: Pairs) -> int:
    """Into how many parts to split the pairs, so that each takes some seconds at most."""
    return min(1 + (pairs.n_mated + pairs.n_non_mated) // _PAIRS_PER_PART, MAX_GROUPS // 2)


def joined(parts: Iterable[Part]) -> Part:
    """Add up parts of the same scoring."""
    first, *others = parts
    kept = None
    if first.kept is not None:
        sides = [part.kept for part in (first, *others) if part.kept is not None]
        kept = [a for side in sides for a in side[0]], [a for side in sides for a in side[1]]
    return Part(first.scores, first.binned, sum((p.counts for p in others), first.counts), kept)


def tally_of(whole: Part) -> Tally:
    """The tally of all parts, once they are joined."""
    unbinned = None
    if whole.kept is not None:
        unbinned = Counts.of(*(np.concatenate([[], *side]) for side in whole.kept))
    return Tally(whole.scores, whole.counts[0], whole.counts[1], whole.binned, unbinned)


class Scoring:
    """A protocol's pairs on one set of templates.

    The blocks of pairs do not depend on the number of parts, so neither do the counts.
    """

    def __init__(
        self,
        comparator: Comparator,
        references: np.ndarray,
        probes: np.ndarray,
        pairs: Pairs,
        groups: int = MAX_GROUPS,
    ) -> None:
        self._comparator, self._pairs = comparator, pairs
        self._references, self._probes = references, probes
        persons = int(pairs.persons.max()) + 1
        self._n_groups = min(persons, groups)
        self._groups = pairs.persons * self._n_groups // persons
        levels = comparator.levels(references)
        self._binned = levels is None
        self._scores = self._lower_edges() if levels is None else levels
        self._discrete: EqualSymbols | None = None
        if isinstance(comparator, EqualSymbols) and not self._binned:
            self._discrete = comparator
        self._keep = self._binned and pairs.n_mated + pairs.n_non_mated <= MAX_KEPT_SCORES

    def part(self, index: int, parts: int) -> Part:
        """Count part ``index`` of ``parts``."""
        counts = np.zeros((2, self._n_groups, len(self._scores)), np.int64)
        kept: tuple[list[np.ndarray], list[np.ndarray]] = [], []
        share = slice(index, None, parts)
        self._count_mated(share, counts[1], kept[1])
        for rivals in self._pairs.rivals_by_fold():
            self._count_non_mated(rivals, share, counts[0], kept[0])
        return Part(self._scores, self._binned, counts, kept if self._keep else None)

    def _count_mated(self, share: slice, counts: np.ndarray, kept: list[np.ndarray]) -> None:
        subjects = self._pairs.subjects
        rows = np.flatnonzero(np.bincount(subjects)[subjects] > 1)
        if not len(rows):
            return
        if self._discrete is not None:
            order, firsts = _in_runs(rows, self._groups * len(subjects) + subjects)
            partners = np.array([firsts, np.arange(len(order))])
            self._discrete.count_pairs(
                self._references[order], partners, self._groups[order], share, counts
            )
            counts //= 2
            return
        order = _in_runs(rows, subjects)[0]
        ends = np.searchsorted(subjects[order], subjects[order], side="right")
        score = self._scorer(order)
        for top in range(0, len(order), _ALIKE_ROWS)[share]:
            block = slice(top, top + _ALIKE_ROWS)
            self._count(score, order, (block, ends[block][-1]), subjects, True, counts, kept)

    def _count_non_mated(
        self, rivals: np.ndarray, share: slice, counts: np.ndarray, kept: list[np.ndarray]
    ) -> None:
        if self._discrete is not None:
            order, firsts = _in_runs(rivals, self._pairs.persons)
            partners = np.array([np.zeros_like(firsts), firsts])
            self._discrete.count_pairs(
                self._references[order], partners, self._groups[order], share, counts
            )
            return
        score = self._scorer(rivals)
        for top in range(0, len(rivals), _ROWS)[share]:
            block = slice(top, top + _ROWS), len(rivals)
            self._count(score, rivals, block, self._pairs.persons, False, counts, kept)

    def _count(
        self,
        score: Scorer,
        order: np.ndarray,
        block: tuple[slice, int],
        labels: np.ndarray,
        alike: bool,
        counts: np.ndarray,
        kept: list[np.ndarray],
    ) -> None:
        """Count some rows against the later ones up to an end, where labels agree or differ."""
        rows, end = block
        start, step = self._scores[0], self._scores[1] - self._scores[0]
        origin = start if self._binned else start - step / 2
        for left in range(rows.start, end, _COLUMNS):
            columns = slice(left, min(left + _COLUMNS, end))
            a, b = order[rows], order[columns]
            scores = score(rows, columns)
            relation = np.equal if alike else np.not_equal
            chosen = relation.outer(labels[a].astype(np.int32), labels[b].astype(np.int32))
            if left < rows.start + len(a):
                chosen = np.triu(chosen, rows.start - left + 1)
            sides = self._groups[a], self._groups[b]
            _add(scores, chosen, *sides, not alike, origin, 1 / step, counts)
            if self._keep:
                kept.append(scores[chosen])

    def _scorer(self, order: np.ndarray) -> Scorer:
        rows = slice(None) if np.array_equal(order, np.arange(len(self._probes))) else order
        references = self._references[rows]
        probes = references if self._probes is self._references else self._probes[rows]
        return self._comparator.scorer(references, probes)

    def _lower_edges(self) -> np.ndarray:
        """Bins for the scores of a few rows, with room to spare. The end bins take the rest."""
        n = len(self._references)
        rows = np.unique(np.linspace(0, n - 1, _PILOT_ROWS).astype(int))
        pilot = self._scorer(rows)(slice(0, len(rows)), slice(0, len(rows)))
        low, high = pilot.min(), pilot.max()
        margin = (high - low) / 8 or 1
        return np.linspace(low - margin, high + margin, BINS, endpoint=False)


def _in_runs(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order of their labels, and for each the place where its label begins."""
    order = rows[labels[rows].argsort(kind="stable")]
    ordered = labels[order]
    return order, ordered.searchsorted(ordered)


@kernel
def _add(
    scores: np.ndarray,
    chosen: np.ndarray,
    row_groups: np.ndarray,
    column_groups: np.ndarray,
    both: bool,
    origin: float,
    per_unit: float,
    counts: np.ndarray,
) -> None:
    """Count the chosen scores in their row's group, and if ``both``, in their column's too."""
    last, flat = counts.shape[1] - 1.0, counts.reshape(-1)
    places, starts = (
        np.empty(scores.shape[1], np.uint32),
        (column_groups * counts.shape[1]).astype(np.uint32),
    )
    for i in range(len(scores)):
        own, wanted = counts[row_groups[i]], chosen[i]
        for j in range(len(places)):
            place = (scores[i, j] - origin) * per_unit
            place = place if place > 0 else 0.0
            places[j] = np.int32(place if place < last else last)
        for j in range(len(places)):
            own[places[j]] += wanted[j]
        if both:
            for j in range(len(places)):
                flat[starts[j] + places[j]] += wanted[j]
