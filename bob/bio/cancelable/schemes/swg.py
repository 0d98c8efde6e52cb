"""SWG: comparisons between Walsh coefficients."""

from typing import Any

import numpy as np

from .._runtime.compute import kernel
from ..keys import Key
from .base import Scheme
from .batches import SideBySide
from .hadamard import hadamard, padded_size
from .inputs import whole
from .stream import Stream

_COPIES, _GAP = 4, 2


class SWG(SideBySide, Scheme):
    """Project on keyed rows of the Walsh matrix, repeat the results four times and permute them.

    Bit t says whether entry t is at least entry t + 2, cyclically. It follows the public code of
    ``cbef``.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    projections
        How many rows; by default half the number of features. Each gives four bits.

    Examples
    --------
    >>> SWG(Key.generate()).transform(np.ones((2, 16))).shape
    (2, 32)
    """

    name = "swg"
    title = "SWG"

    def __init__(self, key: Key, projections: int | None = None, *, centre: bool = False) -> None:
        super().__init__(key, centre=centre)
        self.projections = projections

    def settings(self, n_features: int) -> dict[str, Any]:
        count = max(n_features // 2, 2) if self.projections is None else self.projections
        name = f"For {n_features} feature(s), projections"
        return {"projections": whole(name, count, 2, padded_size(n_features))}

    def for_bits(self, bits: int, n_features: int) -> dict[str, int]:
        """The number of rows that comes nearest to so many bits."""
        return {"projections": min(max(round(bits / _COPIES), 2), padded_size(n_features))}

    def draw(self, stream: Stream, n_features: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows' numbers, and the order of their copies."""
        count = self.settings(n_features)["projections"]
        rows = stream.permutations(1, padded_size(n_features), count)
        return rows.reshape(-1, count), np.atleast_2d(stream.permutation(_COPIES * count))

    def apply(self, parameters: tuple[np.ndarray, np.ndarray], X: np.ndarray) -> np.ndarray:
        return _compare_entries(hadamard(X, padded_size(X.shape[1])), *parameters)


@kernel
def _compare_entries(Y: np.ndarray, rows: np.ndarray, order: np.ndarray) -> np.ndarray:
    keys, length = order.shape
    bits, entries = np.empty((len(Y), length), np.uint8), np.empty(length + _GAP, np.float32)
    kept = np.empty(rows.shape[1], np.float32)
    for row in range(len(Y)):
        key = row * keys // len(Y)
        for i in range(len(kept)):
            kept[i] = Y[row, rows[key, i]]
        for t in range(length):
            entries[t] = kept[order[key, t] // _COPIES]
        for t in range(_GAP):
            entries[length + t] = entries[t]
        for t in range(length):
            bits[row, t] = entries[t] >= entries[t + _GAP]
    return bits
