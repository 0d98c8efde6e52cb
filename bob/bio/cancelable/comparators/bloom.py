"""The comparator of Bloom filters."""

import numpy as np

from .._runtime.compute import kernel
from .._runtime.simd import popcount
from ..errors import InputError
from .base import Comparator, Scorer, filled, largest_symbol

# Divisible by 1 to 8, so sums for blocks of up to four words are exact and equal scores tie.
_COMMON_DENOMINATOR = 840
_LANES = 512


class BloomDistance(Comparator):
    """One minus the mean, over filters of ``filter_size`` bits, of #(a XOR b) / (#a + #b)."""

    def __init__(self, filter_size: int) -> None:
        self.filter_size = filter_size

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        largest = max(largest_symbol(references), largest_symbol(probes))
        if largest > 1 or references.shape[1] % self.filter_size:
            raise InputError(f"These templates are not Bloom filters of {self.filter_size} bits.")
        a, weights_a = self._pack(references)
        b, weights_b = (np.moveaxis(array, 0, -1).copy() for array in self._pack(probes))

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            _fill_scores(a[rows], weights_a[rows], b, weights_b, columns.start, out)

        return filled(fill, len(references), len(probes))

    def _pack(self, templates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        filters = templates.reshape(len(templates), -1, self.filter_size)
        size = min(self.filter_size, 32)
        octets = np.packbits(filters.reshape(*filters.shape[:2], -1, size), axis=-1)
        words = np.ascontiguousarray(octets).view(f"u{octets.shape[-1]}")[..., 0].astype(np.uint32)
        return words, filters.sum(axis=-1, dtype=np.int32).astype(np.float32)


@kernel
def _fill_scores(
    a: np.ndarray,
    weights_a: np.ndarray,
    b: np.ndarray,
    weights_b: np.ndarray,
    first: int,
    out: np.ndarray,
) -> None:
    blocks, words = a.shape[1:]
    sums = np.empty(_LANES, np.float32)
    for left in range(0, out.shape[1], _LANES):
        width = min(_LANES, out.shape[1] - left)
        for row in range(len(a)):
            sums[:] = 0
            for block in range(blocks):
                own, others = weights_a[row, block], weights_b[block, first + left :]
                for w in range(words):
                    x, y = a[row, block, w], b[block, w, first + left :]
                    for j in range(width):
                        differ = np.int32(popcount(np.uint32(x ^ y[j])))
                        weight = max(own + others[j], np.float32(1))
                        sums[j] += np.float32(differ * _COMMON_DENOMINATOR) / weight
            target = out[row, left:]
            for j in range(width):
                target[j] = 1 - np.float64(sums[j]) / (_COMMON_DENOMINATOR * blocks)
