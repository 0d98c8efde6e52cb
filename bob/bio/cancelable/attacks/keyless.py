"""Linkage functions that need no key."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from .._runtime.compute import kernel
from ..comparators import Cosine, EqualSymbols
from ..errors import InputError
from ..system import System
from .channels.bloom import marked_words

_MAX_SYMBOLS = 256
_DIRECT = "direct comparison"


def keyless_scores(system: System, records: np.ndarray) -> dict[str, np.ndarray]:
    """By name, how each function that suits the records scores all pairs of them.

    A scheme adds functions of its own with a method ``linkage_scores(records)``.
    """
    scores = {}
    for field in records.dtype.names or [""]:
        templates = (records[field] if field else records).reshape(len(records), -1)
        for name, matrix in _of_any_array(templates).items():
            scores[f"{name} of {field}" if field else name] = matrix
    scheme, info = system.scheme, system.info
    # Probes are never stored, so a comparator that needs them is of no use here; nor is a key.
    if not (info.live_probes or info.keyed):
        scores[_DIRECT] = system.matcher().compare(records, records)
    if size := getattr(scheme.comparator, "filter_size", 0) * (not records.dtype.names):
        words, real = marked_words(records.reshape(len(records), -1, size))
        counts = real.sum(axis=2)
        scores["block weights"] = _nearness(counts)
        scores["best XOR word for each block"] = _best_xor(words, counts, size)
    if hasattr(scheme, "linkage_scores"):
        for name, matrix in scheme.linkage_scores(records).items():
            scores[name] = np.asarray(matrix, float)
            if scores[name].shape != (len(records),) * 2 or not np.isfinite(matrix).all():
                raise InputError(
                    f"linkage_scores() must give a finite score for each pair: {name}."
                )
    return scores


def _of_any_array(templates: np.ndarray) -> dict[str, np.ndarray]:
    whole = templates.dtype.kind in "ui"
    symbols = whole and templates.min() >= 0 and templates.max() < _MAX_SYMBOLS
    scores = {
        _DIRECT: (EqualSymbols() if symbols else Cosine()).compare(templates, templates),
        "weights": _nearness(templates.sum(axis=1, dtype=float, keepdims=True)),
    }
    if not symbols:
        scores["sorted values"] = _nearness(np.sort(templates))
    elif templates.max() > 1:
        histograms = [np.bincount(row.astype(int), minlength=_MAX_SYMBOLS) for row in templates]
        scores["symbol histograms"] = _nearness(np.array(histograms))
    return scores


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
