"""The share of equal symbols, for bits and for indices."""

import numpy as np

from .._runtime.compute import kernel
from .base import PAIRS_PER_THREAD, Comparator, Scorer, filled, largest_symbol
from .differences import LANES, lanes, packed, tile

_MAX_LEVELS = 8193  # Longer templates are binned, to bound a tally's size.
_PACKED_ROWS = 3  # Packing repays itself if each side has this many rows.
_ROWS_AT_ONCE = 1024  # Their sums stay in the second-level cache.
_SHORT, _LONG = np.uint16(0), np.uint32(0)


class EqualSymbols(Comparator):
    """The share of positions at which two templates hold the same symbol."""

    def levels(self, references: np.ndarray) -> np.ndarray | None:
        length = references.shape[1]
        return np.arange(length + 1) / length if length < _MAX_LEVELS else None

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        a, b, sums = _alike(references, probes)
        return filled(
            lambda rows, columns, out: _fill_scores(a[rows], b[columns], sums, out), len(a), len(b)
        )

    def _all_scores(self, references: np.ndarray, probes: np.ndarray) -> np.ndarray:
        if len(references) * len(probes) > PAIRS_PER_THREAD:
            return super()._all_scores(references, probes)
        out = np.empty((len(references), len(probes)))
        _fill_scores(*_alike(references, probes), out)
        return out

    def count_pairs(
        self,
        templates: np.ndarray,
        partners: np.ndarray,
        groups: np.ndarray,
        share: slice,
        counts: np.ndarray,
    ) -> None:
        """Count the scores of a share of some pairs, without storing any.

        Row i is paired with the rows from ``partners[0, i]`` to before ``partners[1, i]``. Those
        bounds ascend, as ``groups`` does. A pair is added to ``counts[group, level]`` for the group
        of each of its rows, where the levels are those of :meth:`levels`.
        """
        symbols = _alike(templates, templates)[0]
        _count_pairs(symbols, *partners, groups, share.start, share.step, counts)


def _alike(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.integer]:
    """Both sides in one type, bytes if they fit, and a number whose type holds their length."""
    kind: type = np.uint8
    if not (a.dtype == b.dtype == kind and b.ndim == 2):
        kind = np.min_scalar_type(max(largest_symbol(a), largest_symbol(b))).type
    sums = _SHORT if a.shape[1] < 2**16 else _LONG
    return np.ascontiguousarray(a, kind), np.ascontiguousarray(b, kind), sums


@kernel
def _fill_scores(
    references: np.ndarray, probes: np.ndarray, sums: np.integer, out: np.ndarray
) -> None:
    a = packed(references, int(min(out.shape) >= _PACKED_ROWS))
    b = packed(probes, a.bits)
    if b.bits != a.bits:
        a = packed(references, b.bits)
    length = references.shape[1]
    buffer = lanes(min(len(out), _ROWS_AT_ONCE), sums)
    for top in range(0, len(out), _ROWS_AT_ONCE):
        differences = buffer[: len(out) - top]
        for left in range(0, len(probes), LANES):
            tile(a, top, b, left, differences)
            for row in range(len(differences)):
                for j in range(min(LANES, len(probes) - left)):
                    equal = np.int32(length - np.int32(differences[row, j]))
                    out[np.uint64(top + row), np.uint64(left + j)] = equal / length


@kernel
def _count_pairs(
    templates: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    groups: np.ndarray,
    index: int,
    shares: int,
    counts: np.ndarray,
) -> None:
    """Each tile of rows meets its partners, one group of them after another."""
    rows = packed(templates, np.int64(1))  # A literal would be compiled for separately.
    n, levels = len(templates), counts.shape[1]
    buffer = lanes(min(n, _ROWS_AT_ONCE), _SHORT)
    own, slots, places = (
        np.empty(LANES, np.int64),
        np.empty(LANES, np.uint32),
        np.empty(LANES, np.uint32),
    )
    found = np.zeros(min(LANES, len(counts)) * levels, np.int64)
    for left in range(index * LANES, n, shares * LANES):
        width, n_own = min(LANES, n - left), 0
        for lane in range(width):
            n_own += lane == 0 or groups[left + lane] != own[n_own - 1]
            own[n_own - 1], slots[lane] = groups[left + lane], n_own * levels - 1
        end, low, high = ends[left + width - 1], 0, 0
        touched = 0
        for top in range(starts[left], end, _ROWS_AT_ONCE):
            differences = buffer[: end - top]
            tile(rows, top, rows, left, differences)
            for row in range(top, top + len(differences)):
                while low < width and ends[left + low] <= row:
                    low += 1
                while high < width and starts[left + high] <= row:
                    high += 1
                for lane in range(LANES):
                    places[lane] = slots[lane] - differences[np.uint64(row - top), lane]
                for lane in range(np.uint64(low), np.uint64(high)):
                    found[places[lane]] += 1
                if row + 1 == end or groups[row + 1] != groups[row]:
                    last = slots[max(high - 1, 0)] // levels
                    for k in range(touched, last + 1):
                        _credit(found[k * levels :], counts[own[k]], counts[groups[row]])
                    touched = slots[min(low, width - 1)] // levels


@kernel
def _credit(found: np.ndarray, one: np.ndarray, other: np.ndarray) -> None:
    """Move the counts of two groups' pairs to both of them."""
    for level in range(len(one)):
        one[level] += found[level]
    for level in range(len(other)):
        other[level] += found[level]
        found[level] = 0
