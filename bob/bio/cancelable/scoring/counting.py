"""Counting a protocol's scores into a tally, in constant memory and in shares that run apart."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np

from .._runtime.compute import in_threads, kernel, thread_count
from ..comparators import Comparator, Sides
from ..metrics import Counts, Tally, usual_range
from ..protocol import EVERY_BLOCK, Block, Listed, Pairs, Protocol
from .walk import Scored, scored, walk

MAX_GROUPS = 256
"""Persons are resampled in this many groups at most, which bounds a tally's size."""

BINS = 4096
MAX_KEPT_SCORES = 2**22
"""Up to this many continuous scores are also kept as they are, for exact figures."""

_PAIRS_PER_SHARE = 2**28
_PAIRS_WORTH_THREADS = 2**19
_PILOT_ROWS = 512
_MATED_BLOCKS = 8
_FAR_APART = 16


class Bins(NamedTuple):
    """Every score that can occur; or, if ``binned``, the lower edges of equal bins."""

    scores: np.ndarray
    binned: bool

    @classmethod
    def of(cls, sides: Sides, protocol: Protocol) -> Self:
        """Bins for the scores of a few of the rows, with room to spare. The ends take the rest."""
        levels = sides.comparator.levels(sides.references)
        if levels is not None:
            return cls(levels, False)
        rows = protocol.rows
        few = rows[np.unique(np.linspace(0, len(rows) - 1, _PILOT_ROWS).astype(int))]
        _, pilot = next(walk(sides, [Block(few, few, slice(0, len(few)), slice(0, len(few)))]))
        low, high = usual_range(pilot, pilot.diagonal())
        apart = pilot[~np.eye(len(few), dtype=bool)]
        if apart.size and high - low > _FAR_APART * np.ptp(apart):
            # A row's score with itself stands in for mated ones, unless it is as far as 1 / 0.
            mates = (
                own.scores for own in islice(scored(sides, protocol.blocks(True)), _MATED_BLOCKS)
            )
            low, high = usual_range(apart, np.concatenate([[], *mates]))
        margin = (high - low) / 8 or 1
        return cls(np.linspace(low - margin, high + margin, BINS, endpoint=False), True)


@dataclass
class Counted:
    """The counts of some of the pairs, as in a tally, and their scores if those are kept."""

    bins: Bins
    counts: np.ndarray  # Shape (2, groups, bins): non-mated, then mated.
    kept: tuple[list[np.ndarray], list[np.ndarray]] | None = field(repr=False)


def tally(
    comparator: Comparator,
    references: np.ndarray,
    probes: np.ndarray,
    pairs: Protocol,
    groups: int = MAX_GROUPS,
) -> Tally:
    """Score all of ``pairs``.

    ``references`` and ``probes`` have a row for each sample, and are the same array unless the
    scheme's probes differ. With ``groups=1`` there are no intervals, and small tallies are quicker.
    """
    sides = Sides(comparator, references, probes)
    bins = Bins.of(sides, pairs)
    n = thread_count() if pairs.n_non_mated > _PAIRS_WORTH_THREADS else 1
    shares = [slice(i, None, n) for i in range(n)]
    return tally_of(joined(in_threads(lambda s: count(sides, pairs, bins, s, groups), shares)))


def share_count(protocol: Protocol, pair_cost: int = 1) -> int:
    """Into how many shares to split the pairs, so that each takes some seconds at most."""
    work = (protocol.n_mated + protocol.n_non_mated) * max(pair_cost, protocol.pair_cost)
    return min(1 + work // _PAIRS_PER_SHARE, 1 + len(protocol.rows) // 256, MAX_GROUPS // 2)


def count(
    sides: Sides,
    protocol: Protocol,
    bins: Bins,
    share: slice = EVERY_BLOCK,
    n_groups: int = MAX_GROUPS,
) -> Counted:
    """Count a share of the pairs. The shares add up to the same counts, however many they are."""
    groups = person_groups(protocol.persons, n_groups)
    counts = np.zeros((2, groups.max() + 1, len(bins.scores)), np.int64)
    comparator, references, probes = sides
    fused = comparator.count_pairs and probes is references and not bins.binned
    if fused and isinstance(protocol, Pairs):
        _count_unstored(comparator, references, protocol, groups, share, counts)
        return Counted(bins, counts, None)
    keep = bins.binned and protocol.n_mated + protocol.n_non_mated <= MAX_KEPT_SCORES
    kept: tuple[list[np.ndarray], list[np.ndarray]] = [], []
    start, step = bins.scores[0], bins.scores[1] - bins.scores[0]
    origin = start if bins.binned else start - step / 2
    for mated in (0, 1):
        for block, scores in walk(sides, protocol.blocks(bool(mated), share)):
            if isinstance(block, Listed):
                ends = groups[block.references], groups[block.probes]
                _add_listed(scores, *ends, not mated, origin, 1 / step, counts[mated])
                kept[mated].extend([scores] * keep)
                continue
            ends = groups[block.references[block.rows]], groups[block.probes[block.columns]]
            _add(scores, block.chosen, *ends, not mated, origin, 1 / step, counts[mated])
            if keep:
                kept[mated].append(scores[block.chosen])
    return Counted(bins, counts, kept if keep else None)


def person_groups(persons: np.ndarray, most: int = MAX_GROUPS) -> np.ndarray:
    """For each row, the group in which its person is resampled."""
    n = int(persons.max()) + 1
    return persons * min(n, most) // n


def tally_of_decisions(pairs: Scored, mated: np.ndarray, persons: np.ndarray) -> Tally:
    """The tally of listed pairs whose scores say whether each was accepted."""
    groups = person_groups(persons)
    counts = np.zeros((2, groups.max() + 1, 2), np.int64)
    for kind, own in enumerate((~mated, mated)):
        ends = groups[pairs.references[own]], groups[pairs.probes[own]]
        _add_listed(pairs.scores[own].astype(float), *ends, not kind, -0.5, 1.0, counts[kind])
    return Tally(np.arange(2.0), counts[0], counts[1])


def joined(shares: Iterable[Counted]) -> Counted:
    """Add up counts that have the same bins."""
    first, *others = everything = list(shares)
    lists = [share.kept for share in everything if share.kept is not None]
    kept = [a for own in lists for a in own[0]], [a for own in lists for a in own[1]]
    counts = sum((share.counts for share in others), first.counts)
    return Counted(first.bins, counts, kept if len(lists) == len(everything) else None)


def tally_of(whole: Counted) -> Tally:
    """The tally of all shares, once they are joined."""
    unbinned = None
    if whole.kept is not None:
        unbinned = Counts.of(*(np.concatenate([[], *side]) for side in whole.kept))
    return Tally(whole.bins.scores, whole.counts[0], whole.counts[1], whole.bins.binned, unbinned)


def _count_unstored(
    comparator: Any,
    templates: np.ndarray,
    pairs: Pairs,
    groups: np.ndarray,
    share: slice,
    counts: np.ndarray,
) -> None:
    """Let the comparator count runs of pairs as it compares them, with no matrix of scores."""
    if len(mates := pairs.mates()):
        order, firsts = _in_runs(mates, groups * len(groups) + pairs.subjects)
        partners = np.array([firsts, np.arange(len(order))])
        comparator.count_pairs(templates[order], partners, groups[order], share, counts[1])
        counts[1] //= 2
    for rivals in pairs.rivals_by_fold():
        order, firsts = _in_runs(rivals, pairs.persons)
        partners = np.array([np.zeros_like(firsts), firsts])
        comparator.count_pairs(templates[order], partners, groups[order], share, counts[0])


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
            places[j] = _bin(scores[i, j], origin, per_unit, last)
        for j in range(len(places)):
            own[places[j]] += wanted[j]
        if both:
            for j in range(len(places)):
                flat[starts[j] + places[j]] += wanted[j]


@kernel
def _add_listed(
    scores: np.ndarray,
    reference_groups: np.ndarray,
    probe_groups: np.ndarray,
    both: bool,
    origin: float,
    per_unit: float,
    counts: np.ndarray,
) -> None:
    """As :func:`_add`, for a list of pairs."""
    for i in range(len(scores)):
        place = _bin(scores[i], origin, per_unit, counts.shape[1] - 1.0)
        counts[reference_groups[i], place] += 1
        counts[probe_groups[i], place] += both


@kernel
def _bin(score: float, origin: float, per_unit: float, last: float) -> np.int32:
    place = (score - origin) * per_unit
    place = place if place > 0 else 0.0
    return np.int32(place if place < last else last)
