"""The share of equal symbols, for bits and for indices.

Symbols are split into bit planes, and each plane is packed into 64-bit words. Two symbols differ
where any plane does. Probes lie side by side in tiles, so that SIMD scores several at once.
"""

from collections.abc import Callable

import numpy as np

from ..compute import kernel
from .base import Comparator, Scorer, filled
from .bits import as_bytes, largest_symbol, pack_planes, popcount

_LANES = 256  # Probes in a tile.
_TILES_AT_ONCE = 8  # So many tiles stay in the cache while the references go by.
_MAX_LEVELS = 8193  # Longer templates are binned, to bound a tally's size.

Unrolled = tuple[int, ...]
"""Stands for its length, which is part of its type, so that the compiler unrolls loops over it."""


class EqualSymbols(Comparator):
    """The share of positions at which two templates hold the same symbol."""

    def levels(self, length: int) -> np.ndarray | None:
        return np.arange(length + 1) / length if length < _MAX_LEVELS else None

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        words, *packing = _pack(references, probes)
        length = references.shape[1]

        def fill(rows: slice, first: int, out: np.ndarray) -> None:
            _fill_scores(words[rows], *packing, first, length, out)

        return filled(fill, len(references), len(probes))

    def counter(
        self, templates: np.ndarray, groups: np.ndarray
    ) -> Callable[[int, int], np.ndarray]:
        """Prepare to count scores without storing any, for templates in ascending ``groups``.

        The function pairs each row from ``top`` to ``bottom`` with every later row. It returns how
        often each of :meth:`levels` occurs, by the later row's group, from the group of ``top`` on.
        """
        packing = _pack(templates, templates)
        levels = templates.shape[1] + 1

        def count(top: int, bottom: int) -> np.ndarray:
            counts = np.zeros((groups[-1] - groups[top] + 1, levels), np.int64)
            ends = ((groups - groups[top] + 1) * levels - 1).astype(np.uint64)
            _count_scores(*packing, top, bottom, ends, counts.ravel())
            return counts

        return count


def _pack(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, Unrolled, Unrolled]:
    """The references' words, the probes' tiles, the planes, and the words of one pass."""
    planes = 1  # Packing bytes also finds their largest, which saves bits a second reading.
    if not (a.dtype == b.dtype == np.uint8 and b.ndim == 2):
        planes = max(largest_symbol(a), largest_symbol(b), 1).bit_length()
    octets_a, octets_b = as_bytes(a, (planes + 7) // 8), as_bytes(b, (planes + 7) // 8)
    words = (a.shape[1] + 63) // 64
    while True:
        at_once = 2 if words <= 2 or planes > 1 else 8 if words % 8 in (0, 6, 7) else 4
        padded = -(-words // at_once) * at_once
        rows, needed_a = pack_planes(octets_a, planes, padded, 1)
        tiles, needed_b = pack_planes(octets_b, planes, padded, _LANES)
        if max(needed_a, needed_b) <= planes:
            return rows, tiles, (0,) * planes, (0,) * at_once
        planes = max(needed_a, needed_b)


@kernel
def _differences(
    a: np.ndarray, tile: np.ndarray, planes: Unrolled, words: Unrolled, out: np.ndarray
) -> None:
    """Count the symbols in which one reference differs from each probe of a tile."""
    for start in range(0, len(a), len(words) * len(planes)):
        carried = np.uint64(0) - np.uint64(start > 0)  # All ones after the first pass.
        for lane in range(len(out)):
            total = out[lane] & carried
            for w in range(len(words)):
                differ = np.uint64(0)
                for plane in range(len(planes)):
                    k = start + w * len(planes) + plane
                    differ |= a[np.uint64(k)] ^ tile[np.uint64(k * _LANES + lane)]
                total += popcount(differ)
            out[lane] = total


@kernel
def _fill_scores(
    a: np.ndarray,
    tiles: np.ndarray,
    planes: Unrolled,
    words: Unrolled,
    first: int,
    length: int,
    out: np.ndarray,
) -> None:
    differences = np.empty(_LANES, np.uint64)
    last = first + out.shape[1]
    end = (last + _LANES - 1) // _LANES
    for group in range(first // _LANES, end, _TILES_AT_ONCE):
        for row in range(len(a)):
            for t in range(group, min(group + _TILES_AT_ONCE, end)):
                left, right = max(first, t * _LANES), min(last, (t + 1) * _LANES)
                _differences(a[row], tiles[t], planes, words, differences[: right - t * _LANES])
                source, target = differences[left - t * _LANES :], out[row, left - first :]
                for j in range(right - left):
                    target[j] = np.int32(length - np.int32(source[j])) / length


@kernel
def _count_scores(
    a: np.ndarray,
    tiles: np.ndarray,
    planes: Unrolled,
    words: Unrolled,
    top: int,
    bottom: int,
    ends: np.ndarray,
    counts: np.ndarray,
) -> None:
    buffer = np.empty(_LANES, np.uint64)
    for t in range(top // _LANES, len(tiles)):
        tile, slots = tiles[t], ends[t * _LANES : (t + 1) * _LANES]
        differences = buffer[: len(slots)]
        for row in range(top, min(bottom, (t + 1) * _LANES)):
            _differences(a[row], tile, planes, words, differences)
            for j in range(np.uint64(max(row + 1 - t * _LANES, 0)), np.uint64(len(slots))):
                counts[slots[j] - differences[j]] += 1
