"""Searching a gallery in constant memory: the best entries, or where a probe's own one stands.

Any comparator serves. The share of equal symbols is counted on packed templates.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._runtime.compute import in_threads, kernel, thread_count
from ..errors import InputError
from . import packed_search
from .base import Comparator, Scorer
from .packed_search import FAR, as_words, packed_rows

_SCORES_AT_ONCE = 2**21
_PROBES_AT_ONCE = 8192  # Enough to repay a key that is drawn for each gallery entry.
_PACKED_PROBES = 1024  # They stay in the second-level cache.
_PAIRS_WORTH_THREADS = 2**17


class Standings(NamedTuple):
    """For each probe: its own entry's score, the rivals above it and tied with it, and the best
    rival's score, which is minus infinity if there is no rival."""

    own: np.ndarray
    above: np.ndarray
    tied: np.ndarray
    best_rival: np.ndarray


def nearest(
    gallery: np.ndarray, probes: np.ndarray, k: int, bits: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The distances and the rows of each probe's ``k`` nearest entries, the first row in a tie.

    Both sides are rows of bytes, as ``numpy.packbits`` gives them. A distance counts the symbols
    that differ, which have 1 or 4 ``bits``.

    >>> nearest(np.uint8([[0], [7], [3]]), np.uint8([[15]]), 2)
    (array([[1, 2]]), array([[1, 2]]))
    """
    if not (gallery.dtype == probes.dtype == np.uint8 and gallery.shape[1:] == probes.shape[1:]):
        raise InputError("The gallery and the probes must be rows of bytes, of one length.")
    gallery, words, k = np.ascontiguousarray(gallery), as_words(probes), min(k, len(gallery))

    def search(rows: slice) -> np.ndarray:
        heaps = np.full((len(words), k), FAR << 32)
        for some in _slices(0, len(words) if k else 0, _PACKED_PROBES):
            packed_search.keep_nearest(gallery[rows], rows.start, words[some], bits, heaps[some])
        return heaps

    shares = thread_count() if len(gallery) * len(words) > _PAIRS_WORTH_THREADS else 1
    rows = max(len(gallery), 1)
    found = np.sort(np.hstack(in_threads(search, _slices(0, rows, -(-rows // shares)))))[:, :k]
    return found >> 32, found & (2**32 - 1)


def best(
    comparator: Comparator, gallery: np.ndarray, probes: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The scores and the rows of each probe's ``k`` best entries, the first row in a tie."""
    k = min(k, len(gallery))
    scores, rows = np.empty((len(probes), k)), np.empty((len(probes), k), np.int64)
    if not scores.size:
        return scores, rows
    if packed := packed_rows(comparator, gallery, probes):
        distances, rows = nearest(packed.references, packed.probes, k, packed.bits)
        return packed.scores(distances), rows
    score = comparator.scorer(gallery, probes)
    for some in _slices(0, len(probes), _PACKED_PROBES):
        scores[some], rows[some] = -np.inf, 0
        for block in _slices(0, len(gallery), _SCORES_AT_ONCE // len(scores[some])):
            _keep_best(score(block, some), block.start, scores[some], rows[some])
    return scores, rows


def standings(
    comparator: Comparator,
    gallery: np.ndarray,
    probes: np.ndarray,
    own: np.ndarray,
    skipped: np.ndarray,
) -> Standings:
    """Search the gallery for each probe, whose ``own`` rows ascend.

    The rivals of probe p are all rows but those from ``skipped[p, 0]`` to before
    ``skipped[p, 1]``, among which its own must be.
    """
    packed = packed_rows(comparator, gallery, probes)
    if packed is None:
        return standings_by(comparator.scorer(gallery, probes), len(gallery), own, skipped)
    distances = packed.distances(own, np.arange(len(own)))
    words, out = packed.probes.view(np.uint64), np.empty((len(own), 3), np.int64)

    def count(some: slice) -> None:
        packed_search.count_nearer(
            packed.references, words[some], packed.bits, distances[some], skipped[some], out[some]
        )

    in_threads(count, _slices(0, len(own), min(_PACKED_PROBES, -(-len(own) // thread_count()))))
    above, tied, least = out.T
    best_rival = np.where(least < FAR, packed.scores(least), -np.inf)
    return Standings(packed.scores(distances), above, tied, best_rival)


def standings_by(score: Scorer, entries: int, own: np.ndarray, skipped: np.ndarray) -> Standings:
    """As :func:`standings`, from the scores of a gallery of so many ``entries``.

    A probe's own score comes from the same kind of block as its rivals', so both round alike.
    """
    n = len(own)
    found = Standings(
        np.empty(n), np.zeros(n, np.int64), np.zeros(n, np.int64), np.full(n, -np.inf)
    )

    def search(some: slice) -> None:
        step = _SCORES_AT_ONCE // (some.stop - some.start)
        top = max(min(own[some.start], entries - step), 0)
        for block in _slices(top, entries, step) + _slices(0, top, step):
            scores = score(block, some)
            if block.start == top:
                found.own[some] = scores[own[some] - top, np.arange(scores.shape[1])]
            _count_rivals(scores, block.start, skipped[some], *(field[some] for field in found))

    in_threads(search, list(_neighbours(own)))
    return found


def _neighbours(own: np.ndarray) -> Iterator[slice]:
    """Runs of probes whose own entries all lie in one block of scores."""
    start = 0
    while start < len(own):
        spans = own[start : start + _PROBES_AT_ONCE] - own[start] + 1
        fitting = np.count_nonzero(spans * np.arange(1, len(spans) + 1) <= _SCORES_AT_ONCE)
        yield slice(start, start + fitting)
        start += int(fitting)


def _slices(start: int, end: int, step: int) -> list[slice]:
    return [slice(i, min(i + step, end)) for i in range(start, end, step)]


@kernel
def _count_rivals(
    scores: np.ndarray,
    top: int,
    skipped: np.ndarray,
    own: np.ndarray,
    above: np.ndarray,
    tied: np.ndarray,
    best_rival: np.ndarray,
) -> None:
    for p in range(len(own)):
        for row in range(max(skipped[p, 0] - top, 0), min(skipped[p, 1] - top, len(scores))):
            scores[row, p] = -np.inf
    for row in range(len(scores)):
        for p in range(len(own)):
            score = scores[row, p]
            above[p] += score > own[p]
            tied[p] += score == own[p]
            best_rival[p] = score if score > best_rival[p] else best_rival[p]


@kernel
def _keep_best(scores: np.ndarray, top: int, kept: np.ndarray, rows: np.ndarray) -> None:
    """Insert a block's scores into each probe's descending list."""
    for row in range(len(scores)):
        for p in range(len(kept)):
            place = kept.shape[1] - 1
            if scores[row, p] > kept[p, place]:
                while place and scores[row, p] > kept[p, place - 1]:
                    kept[p, place], rows[p, place] = kept[p, place - 1], rows[p, place - 1]
                    place -= 1
                kept[p, place], rows[p, place] = scores[row, p], top + row
