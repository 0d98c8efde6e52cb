"""Products with Sylvester's Hadamard matrix, whose entry (i, j) is -1 to the bits set in i & j."""

import numpy as np

from .._runtime.compute import kernel
from .._runtime.lanes import LANES, load, pick, store

_STRIDES = 2 ** np.arange(4)[:, None]
_PARTNERS = (np.arange(LANES) ^ _STRIDES).astype(np.int32)
_SIGNS = np.where(np.arange(LANES) & _STRIDES, -1, 1).astype(np.float32)


def padded_size(n_features: int) -> int:
    """The order of the matrix for so many features: the next power of two, and at least 16."""
    return max(1 << (n_features - 1).bit_length(), LANES)


@kernel
def hadamard(X: np.ndarray, size: int) -> np.ndarray:
    """Each row, padded with zeros, times the matrix of that order."""
    Y = np.zeros((len(X), size), np.float32)
    for row in range(len(X)):
        for j in range(X.shape[1]):
            Y[row, j] = X[row, j]
        hadamard_in_place(Y[row])
    return Y


@kernel
def hadamard_in_place(y: np.ndarray) -> None:
    """The fast transform of a float32 vector of a :func:`padded_size`."""
    rows = len(y) // LANES
    for row in range(rows):
        values = load(y, row)
        for stage in range(len(_SIGNS)):
            values = pick(values, load(_PARTNERS, stage)) + values * load(_SIGNS, stage)
        store(y, row, values)
    stride = 1
    while stride < rows:
        for pair in range(rows // 2):
            row = 2 * pair - (pair & (stride - 1))
            a, b = load(y, row), load(y, row + stride)
            store(y, row, a + b)
            store(y, row + stride, a - b)
        stride *= 2
