"""The share of equal symbols, for bits and for indices.

Symbols are split into bit planes, and each plane is packed into 64-bit words. Two symbols differ
where any plane does. Probes lie side by side in tiles, so that SIMD scores several at once.
"""

from collections.abc import Callable

import numpy as np

from ..compute import kernel
from .base import Comparator, Scorer, filled
from .bits import bits_per_symbol, packed, popcount

_LANES = 64  # Probes in a tile.
_WORDS = 4  # Words that one pass over a tile takes from each plane.
_TILES_AT_ONCE = 32  # So many tiles stay in the cache while the references go by.
_MAX_LEVELS = 8193  # Longer templates are binned, to bound a tally's size.


class EqualSymbols(Comparator):
    """The share of positions at which two templates hold the same symbol."""

    def levels(self, length: int) -> np.ndarray | None:
        return np.arange(length + 1) / length if length < _MAX_LEVELS else None

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        a, tiles, planes = _pack(references, probes)
        length = references.shape[1]

        def fill(rows: slice, first: int, out: np.ndarray) -> None:
            _fill_scores(a[rows], tiles, planes, first, length, out)

        return filled(fill, len(references), len(probes))

    def counter(
        self, templates: np.ndarray, groups: np.ndarray
    ) -> Callable[[int, int], np.ndarray]:
        """Prepare to count scores without storing any, for templates in ascending ``groups``.

        The function pairs each row from ``top`` to ``bottom`` with every later row. It returns how
        often each of :meth:`levels` occurs, by the later row's group, from the group of ``top`` on.
        """
        words, tiles, planes = _pack(templates, templates)
        levels = templates.shape[1] + 1

        def count(top: int, bottom: int) -> np.ndarray:
            counts = np.zeros((groups[-1] - groups[top] + 1, levels), np.int64)
            ends = ((groups - groups[top] + 1) * levels - 1).astype(np.uint64)
            _count_scores(words, tiles, planes, top, bottom, ends, counts.ravel())
            return counts

        return count


def _pack(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
    # A tuple's length is part of its type, so the kernels know the plane count when compiled.
    planes = tuple(range(bits_per_symbol(a) if a is b else bits_per_symbol(a, b)))
    words = _words(a, planes)
    return words, _tile(words if a is b else _words(b, planes)), planes


def _words(templates: np.ndarray, planes: tuple[int, ...]) -> np.ndarray:
    if len(planes) == 1:
        return packed(templates, np.uint64, _WORDS)
    each = [packed(templates & (1 << plane), np.uint64, _WORDS) for plane in planes]
    return np.stack(each, axis=-1).reshape(len(templates), -1)


@kernel
def _tile(words: np.ndarray) -> np.ndarray:
    tiles = np.zeros(((len(words) + _LANES - 1) // _LANES, words.shape[1] * _LANES), np.uint64)
    for row in range(len(words)):
        for w in range(words.shape[1]):
            tiles[row // _LANES, w * _LANES + row % _LANES] = words[row, w]
    return tiles


@kernel
def _differences(a: np.ndarray, tile: np.ndarray, planes: tuple[int, ...], out: np.ndarray) -> None:
    """Count the symbols in which one reference differs from each probe of a tile."""
    step = _WORDS * len(planes)
    for lane in range(_LANES):
        out[lane] = 0
    for start in range(0, len(a), step):
        x, y = a[start:], tile[start * _LANES :]
        for lane in range(_LANES):
            total = out[lane]
            for w in range(_WORDS):
                differ = np.uint64(0)
                for plane in range(len(planes)):
                    k = w * len(planes) + plane
                    differ |= x[k] ^ y[k * _LANES + lane]
                total += popcount(differ)  # type: ignore[call-arg]
            out[lane] = total


@kernel
def _fill_scores(
    a: np.ndarray,
    tiles: np.ndarray,
    planes: tuple[int, ...],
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
                _differences(a[row], tiles[t], planes, differences)
                left, right = max(first, t * _LANES), min(last, (t + 1) * _LANES)
                source, target = differences[left - t * _LANES :], out[row, left - first :]
                for j in range(right - left):
                    target[j] = np.int32(length - np.int32(source[j])) / length


@kernel
def _count_scores(
    words: np.ndarray,
    tiles: np.ndarray,
    planes: tuple[int, ...],
    top: int,
    bottom: int,
    ends: np.ndarray,
    counts: np.ndarray,
) -> None:
    differences = np.empty(_LANES, np.uint64)
    for t in range(top // _LANES, len(tiles)):
        slots = ends[t * _LANES : (t + 1) * _LANES]
        for row in range(top, min(bottom, (t + 1) * _LANES)):
            _differences(words[row], tiles[t], planes, differences)
            for j in range(np.uint64(max(row + 1 - t * _LANES, 0)), np.uint64(len(slots))):
                counts[slots[j] - differences[j]] += 1
