"""The comparator of ABH."""

import numpy as np

from .._runtime.compute import kernel
from .._runtime.simd import popcount
from ..errors import InputError
from .base import Comparator, Scorer, filled, largest_symbol

MAX_GROUP_SIZE = 64
"""A group's symbols are compared in one machine word for each of their bits."""

_LANES = 256


class MatchingGroups(Comparator):
    """The share of groups of ``size`` symbols in which more than ``threshold`` are equal."""

    def __init__(self, size: int, threshold: int) -> None:
        self.size, self.threshold = int(size), int(threshold)

    def levels(self, references: np.ndarray) -> np.ndarray | None:
        groups = references.shape[1] // self.size
        return np.arange(groups + 1) / groups

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        if not 0 < self.size <= MAX_GROUP_SIZE or references.shape[1] % self.size:
            raise InputError(f"These templates are not groups of {self.size} symbols.")
        bits = max(largest_symbol(references), largest_symbol(probes), 1).bit_length()
        a, b = self._planes(references, bits), np.moveaxis(self._planes(probes, bits), 0, -1).copy()

        def fill(rows: slice, columns: slice, out: np.ndarray) -> None:
            _fill_scores(
                a[rows], b, columns.indices(len(probes))[0], self.size - self.threshold, out
            )

        return filled(fill, len(references), len(probes))

    def _planes(self, templates: np.ndarray, bits: int) -> np.ndarray:
        """Words of shape (rows, groups, bits)."""
        symbols = templates.reshape(len(templates), -1, self.size)
        octets = np.zeros((*symbols.shape[:2], bits, MAX_GROUP_SIZE // 8), np.uint8)
        for bit in range(bits):
            octets[:, :, bit, : -(-self.size // 8)] = np.packbits(symbols >> bit & 1, axis=2)
        return octets.view(np.uint64)[..., 0]


@kernel
def _fill_scores(a: np.ndarray, b: np.ndarray, first: int, too_many: int, out: np.ndarray) -> None:
    groups, bits = a.shape[1:]
    differ, matched = np.zeros(_LANES, np.uint64), np.empty(_LANES, np.int64)
    for left in range(0, out.shape[1], _LANES):
        width = min(_LANES, out.shape[1] - left)
        for row in range(len(a)):
            matched[:] = 0
            for group in range(groups):
                for bit in range(bits):
                    own, others = a[row, group, bit], b[group, bit, first + left :]
                    for j in range(width):
                        differ[j] |= own ^ others[j]
                for j in range(width):
                    matched[j] += np.int64(popcount(differ[j])) < too_many
                    differ[j] = 0
            for j in range(width):
                out[row, left + j] = matched[j] / groups
