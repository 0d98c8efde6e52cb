"""Scores of listed pairs. Any comparator serves; the built-in ones have a kernel for it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._runtime.compute import kernel
from .._runtime.simd import WORD, popcount, prefetch
from .base import Comparator, largest_symbol
from .bloom import _COMMON_DENOMINATOR, BloomDistance
from .packed_search import packed_rows
from .real import Asymmetric, Cosine, _lengths, _similarity, _squares, _unit

type PairScorer = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Gives the float64 score of reference ``rows[i]`` and probe ``columns[i]``, for each i."""

_PROBES_AT_ONCE = 4096
_AHEAD = 2  # Pairs by which the fetching of memory runs ahead.


def pair_scorer(comparator: Comparator, references: np.ndarray, probes: np.ndarray) -> PairScorer:
    """Prepare both sides once, for scoring lists of pairs. The rows are not checked."""
    if packed := packed_rows(comparator, references, probes):
        return lambda rows, columns: packed.scores(packed.distances(rows, columns))
    scorer = type(comparator).scorer  # A subclass may score in another way.
    if scorer is Cosine.scorer:
        return _cosines(references, probes)
    signs = scorer is Asymmetric.scorer and probes.ndim == 2 and probes.dtype.kind == "f"
    if signs and largest_symbol(references) < 2:
        return _cosines(2 * references.astype(np.int8) - 1, probes - probes.mean(axis=1)[:, None])
    small = isinstance(comparator, BloomDistance) and comparator.filter_size <= 32
    if small and scorer is BloomDistance.scorer:
        return _bloom(comparator, references, probes)
    return partial(_by_reference, comparator, references, probes)


def _by_reference(
    comparator: Comparator,
    references: np.ndarray,
    probes: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """Each reference meets its own probes, so no pair is scored that is not listed."""
    out, order = np.empty(len(rows)), rows.argsort(kind="stable")
    ends = np.flatnonzero(np.diff(rows[order])) + 1
    for some in np.split(order, np.union1d(ends, np.arange(0, len(rows), _PROBES_AT_ONCE)[1:])):
        score = comparator.scorer(references[rows[some[:1]]], probes[columns[some]])
        out[some] = score(slice(0, 1), slice(0, len(some)))[0]
    return out


def _bloom(comparator: Any, references: np.ndarray, probes: np.ndarray) -> PairScorer:
    comparator.scorer(references[:1], probes[:1])  # It refuses what is no Bloom filter.
    a = comparator._pack(references)
    return partial(_bloom_scores, *a, *(a if probes is references else comparator._pack(probes)))


def _cosines(a: np.ndarray, b: np.ndarray) -> PairScorer:
    first = _with_lengths(a)
    (a, lengths_a), (b, lengths_b) = first, first if b is a else _with_lengths(b)
    return lambda rows, columns: _similarity(
        _products(a, b, rows, columns) / (lengths_a[rows] * lengths_b[columns])
    )


def _with_lengths(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A normalised copy is as large as the data, so one is made only if float32 needs it."""
    lengths = _lengths(_squares(rows))
    if rows.dtype in (np.float32, np.int8) and abs(np.log10(lengths)).max(initial=0) < 12:
        return np.ascontiguousarray(rows), lengths
    return _unit(rows), np.ones(len(rows))


@kernel
def _products(a: np.ndarray, b: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    out, length = np.empty(len(rows)), a.shape[1]
    for i in range(len(rows)):
        soon = columns[min(i + _AHEAD, len(rows) - 1)]
        for k in range(0, length, WORD // b.itemsize):
            prefetch(b, soon * length + k)
        row, column, total = np.uint64(rows[i]), np.uint64(columns[i]), np.float32(0)
        for k in range(np.uint64(length)):
            total += np.float32(a[row, k]) * np.float32(b[column, k])
        out[i] = total
    return out


@kernel
def _bloom_scores(
    a: np.ndarray,
    weights_a: np.ndarray,
    b: np.ndarray,
    weights_b: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """As the comparator's own kernel, for filters of one word."""
    out, blocks = np.empty(len(rows)), a.shape[1]
    for i in range(len(rows)):
        row, column, total = np.uint64(rows[i]), np.uint64(columns[i]), np.float32(0)
        for k in range(np.uint64(blocks)):
            differ = np.int32(popcount(np.uint32(a[row, k, 0] ^ b[column, k, 0])))
            weight = max(weights_a[row, k] + weights_b[column, k], np.float32(1))
            total += np.float32(differ * _COMMON_DENOMINATOR) / weight
        out[i] = 1 - np.float64(total) / (_COMMON_DENOMINATOR * blocks)
    return out
