"""Kernels that search a gallery of packed templates, without storing the matrix of distances.

A tile of the gallery is turned so that its rows lie along a vector. It then stays in the
first-level cache while every probe meets it.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.compute import kernel
from .._runtime.simd import (
    TILE,
    WORD,
    differing_in_line,
    differing_in_tile,
    eight_bytes,
    popcount,
    prefetch,
)
from .base import Comparator
from .differences import LANES, _marks, lanes, packed
from .symbols import EqualSymbols, _alike

FAR = 2**31 - 1
"""A distance beyond any real one."""

_AHEAD = 4096  # Bytes by which the fetching of memory runs ahead.
_PAIRS_AHEAD = 16
_TURNED_FOR = 3  # From this many probes on, a tile repays its turning.


class PackedRows(NamedTuple):
    """Two sides as rows of bytes, the bits of a symbol, and the symbols of a template."""

    references: np.ndarray
    probes: np.ndarray
    bits: int
    length: int

    def distances(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The differing symbols of reference ``rows[i]`` and probe ``columns[i]``, for each i."""
        a, b = self.references.view(np.uint64), self.probes.view(np.uint64)
        return _listed_distances(a, b, self.bits, rows, columns)

    def scores(self, distances: np.ndarray) -> np.ndarray:
        """The shares of equal symbols."""
        return (self.length - distances) / self.length


def packed_rows(
    comparator: Comparator, references: np.ndarray, probes: np.ndarray
) -> PackedRows | None:
    """Both sides packed alike, if the comparator counts equal symbols and none is above 15."""
    if type(comparator).scorer is not EqualSymbols.scorer:
        return None
    symbols = _alike(references, probes)[:2]
    a = packed(symbols[0], 1)
    b = a if probes is references else packed(symbols[1], a.bits)
    if b.bits != a.bits:
        a = packed(symbols[0], b.bits)
    if not a.bits:
        return None
    rows = a.words.T.copy().view(np.uint8)
    return PackedRows(
        rows, rows if b is a else b.words.T.copy().view(np.uint8), a.bits, references.shape[1]
    )


def as_words(rows: np.ndarray) -> np.ndarray:
    """Rows of bytes as rows of words, padded with zeros."""
    words = np.zeros((len(rows), -(-rows.shape[1] // 8)), np.uint64)
    words.view(np.uint8)[:, : rows.shape[1]] = rows
    return words


@kernel
def keep_nearest(
    gallery: np.ndarray, first: int, probes: np.ndarray, bits: int, heaps: np.ndarray
) -> None:
    """Keep each probe's least ``distance << 32 | first + row`` in its max-heap."""
    if len(probes) < _TURNED_FOR and gallery.shape[1] % WORD == 0:
        for p in range(len(probes)):
            _keep_nearest_of_one(gallery, first, probes[p].view(np.uint8), bits, heaps[p])
        return
    words = probes.shape[1]
    tile, found = _room(words)
    for top in range(0, len(gallery), TILE):
        width = _turn(gallery, top, tile)
        for p in range(len(probes)):
            if differing_in_tile(tile, probes, p * words, words, bits, found) < heaps[p, 0] >> 32:
                for j in range(width):
                    if found[j] < heaps[p, 0] >> 32:
                        _replace_largest(heaps[p], np.int64(found[j]) << 32 | first + top + j)


@kernel
def _keep_nearest_of_one(
    gallery: np.ndarray, first: int, probe: np.ndarray, bits: int, heap: np.ndarray
) -> None:
    size, bound = len(probe), FAR
    for row in range(len(gallery)):
        distance = 0
        for k in range(0, size, WORD):
            prefetch(gallery, row * size + k + _AHEAD)
            distance += differing_in_line(gallery, row * size + k, probe, k, bits)
        if distance < bound:
            _replace_largest(heap, distance << 32 | first + row)
            bound = heap[0] >> 32


@kernel
def count_nearer(
    gallery: np.ndarray,
    probes: np.ndarray,
    bits: int,
    own: np.ndarray,
    skipped: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set ``out[p]`` to the rows nearer than ``own[p]``, those as near, and the least distance.

    The rows from ``skipped[p, 0]`` to before ``skipped[p, 1]`` are left out.
    """
    words = probes.shape[1]
    tile, found = _room(words)
    out[:, :2], out[:, 2] = 0, FAR
    for top in range(0, len(gallery), TILE):
        width = _turn(gallery, top, tile)
        for p in range(len(probes)):
            least = differing_in_tile(tile, probes, p * words, words, bits, found)
            start, end = max(skipped[p, 0] - top, 0), min(skipped[p, 1] - top, TILE)
            if start < end or width < TILE:
                found[start : max(start, end)] = found[width:] = FAR
                least = found.min()
            out[p, 2] = min(out[p, 2], least)
            if least <= own[p]:
                bound, nearer, tied = np.int32(own[p]), np.int32(0), np.int32(0)
                for j in range(TILE):
                    nearer = np.int32(nearer + (found[j] < bound))
                    tied = np.int32(tied + (found[j] == bound))
                out[p, 0] += nearer
                out[p, 1] += tied


@kernel
def _listed_distances(
    a: np.ndarray, b: np.ndarray, bits: int, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    out = np.empty(len(rows), np.int32)
    for i in range(len(rows)):
        prefetch(b, columns[min(i + _PAIRS_AHEAD, len(rows) - 1)] * b.shape[1])
        row, column, total = np.uint64(rows[i]), np.uint64(columns[i]), np.uint64(0)
        for w in range(np.uint64(a.shape[1])):
            total += popcount(_marks(a[row, w] ^ b[column, w], bits))
        out[i] = total
    return out


@kernel
def _room(words: int) -> tuple[np.ndarray, np.ndarray]:
    tile = lanes(words * TILE // LANES, np.uint64(0)).reshape(words, TILE)
    tile[:] = 0
    return tile, lanes(np.int64(TILE // LANES), np.int32(0)).reshape(TILE)


@kernel
def _turn(gallery: np.ndarray, top: int, tile: np.ndarray) -> int:
    """Fill the tile with the rows from ``top`` on, and say how many there were."""
    size, width = gallery.shape[1], min(TILE, len(gallery) - top)
    for j in range(width):
        start = (top + j) * size
        prefetch(gallery, start + _AHEAD)
        for w in range(size // 8):
            tile[w, j] = eight_bytes(gallery, start + 8 * w)
        if size % 8:
            word = np.uint64(0)
            for k in range(size // 8 * 8, size):
                word |= np.uint64(gallery[top + j, k]) << np.uint64(k % 8 * 8)
            tile[size // 8, j] = word
    return width


@kernel
def _replace_largest(heap: np.ndarray, entry: int) -> None:
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap) and heap[child + 1] > heap[child]:
            child += 1
        if heap[child] <= entry:
            break
        heap[place], place = heap[child], child
    heap[place] = entry
