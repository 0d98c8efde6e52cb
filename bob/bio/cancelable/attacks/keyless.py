"""Linkage functions that need no key. Each scores two sets of templates; higher is more alike."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..comparators import BloomDistance, Comparator, Cosine, EqualSymbols, FunctionComparator
from ..compute import kernel
from ..schemes import QuantisedScheme, Scheme
from .channels.bloom import marked_words

_MAX_SYMBOLS = 256


class Linker(NamedTuple):
    """A summary of each template, and how two summaries are scored."""

    summarise: Callable[[np.ndarray], np.ndarray]
    comparator: Comparator


def linkers(scheme: Scheme, templates: np.ndarray) -> dict[str, Linker]:
    """The functions that suit a scheme's templates, by name."""
    near = FunctionComparator(lambda a, b: -cdist(a, b, "cityblock"))
    symbols = (
        templates.dtype.kind in "ui" and 0 <= templates.min() <= templates.max() < _MAX_SYMBOLS
    )
    comparator = scheme.bulk_comparator()
    if scheme.asymmetric or type(scheme).probe not in (
        Scheme.probe,
        QuantisedScheme.probe,
    ):  # No probe is ever stored.
        comparator = EqualSymbols() if symbols else Cosine()
    found = {
        "direct comparison": Linker(np.asarray, comparator),
        "weights": Linker(partial(np.sum, axis=1, dtype=float, keepdims=True), near),
    }
    if not symbols:
        found["sorted values"] = Linker(np.sort, near)
    elif templates.max() > 1:
        found["symbol histograms"] = Linker(_histograms, near)
    if isinstance(scheme.comparator, BloomDistance):
        size = scheme.comparator.filter_size
        found["block weights"] = Linker(lambda T: T.reshape(len(T), -1, size).sum(axis=2), near)
        found["best XOR word for each block"] = Linker(
            partial(_words, size=size), FunctionComparator(partial(_best_xor, size=size))
        )
    return found


def _histograms(templates: np.ndarray) -> np.ndarray:
    size = int(templates.max()) + 1
    return np.array([np.bincount(row.astype(int), minlength=size) for row in templates])


def _words(templates: np.ndarray, size: int) -> np.ndarray:
    """Each block's marked words, padded with -1."""
    words, real = marked_words(templates.reshape(len(templates), -1, size))
    return np.where(real, words, -1)


@kernel
def _best_xor(a: np.ndarray, b: np.ndarray, size: int) -> np.ndarray:
    """The mean over blocks of the filters' similarity under the XOR word that suits them best."""
    scores = np.zeros((len(a), len(b)))
    votes = np.zeros(size, np.int32)
    counts_a, counts_b = (a >= 0).sum(axis=2), (b >= 0).sum(axis=2)
    for i in range(len(a)):
        for j in range(len(b)):
            for block in range(a.shape[1]):
                m, n, common = counts_a[i, block], counts_b[j, block], 0
                for k in range(m):
                    for h in range(n):
                        mask = np.uint32(a[i, block, k] ^ b[j, block, h])
                        votes[mask] += 1
                        common = max(common, votes[mask])
                for k in range(m):
                    for h in range(n):
                        votes[np.uint32(a[i, block, k] ^ b[j, block, h])] = 0
                scores[i, j] += 2 * common / max(m + n, 1)
    return scores / a.shape[1]
