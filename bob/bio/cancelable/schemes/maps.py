"""Keyed linear maps that cost little when a key is used once, and a matrix product otherwise."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.lapack import strtri

from ..compute import kernel
from .stream import BLOCK_BYTES, Stream, fill_normal, to_normal

MAX_MATRIX_BYTES = 2**28
"""A larger matrix is not kept unless asked for: its map is drawn again at each use."""

_DRAWING_COST = 6  # Drawing a map takes about as long as applying it to this many rows.
_FEW_ROWS = 24  # From here on, BLAS reflects faster than a loop does.
_PANEL = 64  # Reflections that BLAS applies at once.


class KeyedMap:
    """``X -> X @ matrix``, for a matrix of shape (n_in, n_out) drawn from a stream.

    The map applies its draws as they come, until that has cost as much as building the matrix.
    """

    def __init__(self, stream: Stream, n_in: int, n_out: int) -> None:
        self.n_in, self.n_out = n_in, n_out
        self._stream = stream.split()
        self._matrix: np.ndarray | None = None
        self._spent = 0

    @property
    def nbytes(self) -> int:
        """The memory that the map comes to hold when it is much used."""
        size = 4 * self.n_in * self.n_out
        return size if size <= MAX_MATRIX_BYTES else 0

    @property
    def matrix(self) -> np.ndarray:
        """The float32 matrix, built on first use."""
        if self._matrix is None:
            self._matrix = self._build(self._stream.rewound())
        return self._matrix

    def expect_reuse(self) -> None:
        """Build the matrix at the next call."""
        self._spent += self._building_cost()

    def __call__(self, X: np.ndarray) -> np.ndarray:
        self._spent += len(X) + _DRAWING_COST
        if self._matrix is not None or (self._spent > self._building_cost() and self.nbytes):
            return X @ self.matrix
        return self._apply(self._stream.rewound(), np.ascontiguousarray(X, np.float32))

    def transposed(self, Y: np.ndarray) -> np.ndarray:
        """``Y @ matrix.T``."""
        return Y @ self.matrix.T

    def _building_cost(self) -> int:
        """In rows."""
        return self.n_in

    def _build(self, stream: Stream) -> np.ndarray:
        raise NotImplementedError

    def _apply(self, stream: Stream, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class GaussianMap(KeyedMap):
    """Projection on ``n_out`` vectors of standard normal entries."""

    def _building_cost(self) -> int:
        return 4 * _FEW_ROWS

    def _build(self, stream: Stream) -> np.ndarray:
        return np.ascontiguousarray(stream.normal((self.n_out, self.n_in)).T)

    def _apply(self, stream: Stream, X: np.ndarray) -> np.ndarray:
        Y = np.empty((len(X), self.n_out), np.float32)
        step = max(BLOCK_BYTES // (2 * self.n_in), len(X))
        for start in range(0, self.n_out, step):
            count = min(step, self.n_out - start)
            if len(X) == 1:
                _project(stream.read(count * self.n_in, np.int16), X[0], Y[0, start:])
            else:
                Y[:, start : start + count] = X @ stream.normal((count, self.n_in)).T
        return Y


class OrthogonalMap(KeyedMap):
    """The first ``n_in`` rows and ``n_out`` columns of a Haar-distributed orthogonal matrix.

    That matrix, of size n = max(n_in, n_out), is a product of Householder reflections of
    Gaussian vectors of lengths n, n - 1, ... (Stewart 1980). Output i is final after reflection
    i, so a row takes at most n^2 / 2 draws and no QR decomposition.
    """

    def transposed(self, Y: np.ndarray) -> np.ndarray:
        if self._matrix is not None or len(Y) >= self.n_in:
            return super().transposed(Y)
        X = self._padded(Y)
        for draws, first, count in reversed(list(self._panels(self._stream.rewound(), _PANEL))):
            rest = X[:, first:]
            V, T, signs = _as_product(draws, count, rest.shape[1])
            rest[:, :count] *= signs
            rest -= (rest @ V.T) @ T.T @ V
        return X[:, : self.n_in]

    def _build(self, stream: Stream) -> np.ndarray:
        return self._apply(stream, np.eye(self.n_in, dtype=np.float32))

    def _apply(self, stream: Stream, X: np.ndarray) -> np.ndarray:
        Y = self._padded(X)
        if len(X) < _FEW_ROWS:
            for panel in self._panels(stream, BLOCK_BYTES // (2 * Y.shape[1]) + 1):
                _reflect_rows(*panel, Y)
        else:
            for draws, first, count in self._panels(stream, _PANEL):
                rest = Y[:, first:]
                V, T, signs = _as_product(draws, count, rest.shape[1])
                rest -= (rest @ V.T) @ T @ V
                rest[:, :count] *= signs
        return np.ascontiguousarray(Y[:, : self.n_out])

    def _padded(self, rows: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(rows), max(self.n_in, self.n_out)), np.float32)
        padded[:, : rows.shape[1]] = rows
        return padded

    def _panels(self, stream: Stream, width: int) -> Iterator[tuple[np.ndarray, int, int]]:
        """The draws of up to ``width`` reflections at a time, the first's number, and how many."""
        for first in range(0, self.n_out, width):
            count, longest = min(width, self.n_out - first), max(self.n_in, self.n_out) - first
            yield stream.read(count * longest - count * (count - 1) // 2, np.int16), first, count


def _as_product(draws: np.ndarray, count: int, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """V and T that give reflections as I - V'TV (Schreiber and Van Loan 1989), and their signs."""
    V, signs = np.zeros((count, n), np.float32), np.empty(count, np.float32)
    _fill_panel(draws, V, signs)
    inverse = np.triu(V @ V.T)
    inverse[np.diag_indices(count)] /= 2
    return V, strtri(inverse)[0], signs


@kernel
def _project(draws: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(draws) // len(x)):
        vector = draws[i * len(x) :]
        total = np.float32(0)
        for j in range(len(x)):
            total += to_normal(vector[j]) * x[j]
        out[i] = total


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@kernel
def _to_reflector(v: np.ndarray) -> tuple[np.float32, np.float32]:
    """Turn Gaussian ``v`` into its Householder vector; return 2 / |v|^2 and the output's sign."""
    norm = np.sqrt(_dot(v, v))
    sign = np.float32(1 if v[0] > 0 else -1)
    v[0] += sign * norm
    return np.float32(1) / (norm * abs(v[0])), -sign


@kernel
def _fill_panel(draws: np.ndarray, V: np.ndarray, signs: np.ndarray) -> None:
    start = 0
    for i in range(len(V)):
        v = V[i, i:]
        fill_normal(draws[start : start + len(v)], v)
        signs[i] = _to_reflector(v)[1]
        start += len(v)


@kernel
def _reflect_rows(draws: np.ndarray, first: int, count: int, Y: np.ndarray) -> None:
    n = Y.shape[1]
    buffer = np.empty(n + 32, np.float32)
    start = 0
    for i in range(first, first + count):
        # Converting a few draws too many is quicker than finishing without SIMD.
        fill_normal(draws[start : start + (n - i + 31) // 32 * 32], buffer)
        start += n - i
        v = buffer[: n - i]
        scale, sign = _to_reflector(v)
        for row in range(len(Y)):
            y = Y[row, i:]
            shift = scale * _dot(v, y)
            for j in range(len(v)):
                y[j] -= shift * v[j]
            y[0] *= sign
