"""Scores of listed pairs. Any comparator serves; the built-in ones have a kernel for it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._runtime.compute import in_threads, kernel
from .._runtime.simd import WORD, prefetch
from .base import Comparator
from .packed_search import packed_rows
from .real import Cosine, _similarity, _unit

PairScorer = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Gives the float64 score of reference ``rows[i]`` and probe ``columns[i]``, for each i."""

_PAIRS_AT_ONCE = 2**16
_PROBES_AT_ONCE = 4096


def pair_scorer(comparator: Comparator, references: np.ndarray, probes: np.ndarray) -> PairScorer:
    """Prepare both sides once, for scoring lists of pairs. Those of one reference are quickest
    when they follow one another."""
    score = _prepared(comparator, references, probes)

    def in_pieces(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        out = np.empty(len(rows))

        def fill(start: int) -> None:
            some = slice(start, start + _PAIRS_AT_ONCE)
            out[some] = score(rows[some], columns[some])

        in_threads(fill, range(0, len(rows), _PAIRS_AT_ONCE))
        return out

    return in_pieces


def _prepared(comparator: Comparator, references: np.ndarray, probes: np.ndarray) -> PairScorer:
    if packed := packed_rows(comparator, references, probes):
        return lambda rows, columns: packed.scores(packed.distances(rows, columns))
    if type(comparator).scorer is Cosine.scorer:
        a = _unit(references)
        b = a if probes is references else _unit(probes)
        return lambda rows, columns: _similarity(_products(a, b, rows, columns))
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


@kernel
def _products(a: np.ndarray, b: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    out, length = np.empty(len(rows), np.float32), a.shape[1]
    for i in range(len(rows)):
        soon = min(i + 2, len(rows) - 1)
        for k in range(0, length, WORD // 4):
            prefetch(b, columns[soon] * length + k)
        row, column, total = np.uint64(rows[i]), np.uint64(columns[i]), np.float32(0)
        for k in range(np.uint64(length)):
            total += a[row, k] * b[column, k]
        out[i] = total
    return out
