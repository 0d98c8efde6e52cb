"""Linkage functions that need no key."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from .._runtime.compute import kernel
from ..comparators import BloomDistance, Comparator, Cosine, EqualSymbols
from ..schemes import QuantisedScheme, Scheme
from .channels.bloom import marked_words

_MAX_SYMBOLS = 256


def keyless_scores(scheme: Scheme, templates: np.ndarray) -> dict[str, np.ndarray]:
    """By name, how each function that suits the templates scores all pairs of them."""
    whole = templates.dtype.kind in "ui"
    symbols = whole and templates.min() >= 0 and templates.max() < _MAX_SYMBOLS
    scores = {
        "direct comparison": _of_templates(scheme, symbols).compare(templates, templates),
        "weights": _nearness(templates.sum(axis=1, dtype=float, keepdims=True)),
    }
    if not symbols:
        scores["sorted values"] = _nearness(np.sort(templates))
    elif templates.max() > 1:
        histograms = [np.bincount(row.astype(int), minlength=_MAX_SYMBOLS) for row in templates]
        scores["symbol histograms"] = _nearness(np.array(histograms))
    if isinstance(scheme.comparator, BloomDistance):
        size = scheme.comparator.filter_size
        words, real = marked_words(templates.reshape(len(templates), -1, size))
        counts = real.sum(axis=2)
        scores["block weights"] = _nearness(counts)
        scores["best XOR word for each block"] = _best_xor(words, counts, size)
    return scores


def _of_templates(scheme: Scheme, symbols: bool) -> Comparator:
    """The scheme's own comparator, unless that needs probes, which are never stored."""
    if scheme.asymmetric or type(scheme).probe not in (Scheme.probe, QuantisedScheme.probe):
        return EqualSymbols() if symbols else Cosine()
    return scheme.bulk_comparator()


def _nearness(summaries: np.ndarray) -> np.ndarray:
    return -squareform(pdist(summaries, "cityblock"))


@kernel
def _best_xor(words: np.ndarray, counts: np.ndarray, size: int) -> np.ndarray:
    """The sum over blocks of two filters' similarity under the XOR word that suits them best."""
    scores = np.zeros((len(words), len(words)))
    votes = np.zeros(size, np.int32)
    for i in range(len(words)):
        for j in range(i + 1):
            for block in range(words.shape[1]):
                m, n, common = counts[i, block], counts[j, block], 0
                for k in range(m):
                    for h in range(n):
                        mask = np.uint32(words[i, block, k] ^ words[j, block, h])
                        votes[mask] += 1
                        common = max(common, votes[mask])
                for k in range(m):
                    for h in range(n):
                        votes[np.uint32(words[i, block, k] ^ words[j, block, h])] = 0
                scores[i, j] += 2 * common / max(m + n, 1)
            scores[j, i] = scores[i, j]
    return scores
