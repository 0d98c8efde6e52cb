"""Keyed linear maps that cost little when a key is used once, and a matrix product otherwise."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.linalg.lapack import strtri

from .._runtime.compute import Scratch, in_threads, kernel
from ..errors import InputError
from .stream import BLOCK_BYTES, Stream, fill_normal, to_normal

MAX_MATRIX_BYTES = 2**28
"""A larger matrix is not kept unless asked for: its map is drawn again at each use."""

_DRAWING_COST = 6  # Drawing a map takes about as long as applying it to this many rows.
_FEW_ROWS = 96  # From here on, BLAS reflects faster than a loop does.
_PANEL = 64  # Reflections that BLAS applies at once.
_SIMD = 32  # Loops over a multiple of this many values have no slow remainder.
_HALF_TRIANGLE = (np.triu(np.ones((_PANEL, _PANEL))) - np.eye(_PANEL) / 2).astype(np.float32)
_vectors = Scratch(3 * BLOCK_BYTES)


class KeyedMap:
    """``X -> X @ matrix``, for a matrix of shape (n_in, n_out) drawn from a stream.

    The map applies its draws as they come, until that has cost as much as building the matrix.
    On a stream of several keys, it takes equally many consecutive rows for each.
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
        """Build the matrix now, unless it is too large to keep."""
        if self._matrix is None and self.nbytes:
            self._matrix = self._build(self._stream.rewound())

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if np.shape(X)[1:] != (self.n_in,):
            raise InputError(f"This map takes rows of {self.n_in} values, not shape {np.shape(X)}.")
        if self._matrix is None and not self._stream.keys:
            self._spent += len(X) + _DRAWING_COST
            if self._spent > self._building_cost():
                self.expect_reuse()
        if self._matrix is not None:
            return X @ self._matrix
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
        return 96

    def _build(self, stream: Stream) -> np.ndarray:
        vectors = np.empty((self.n_out, self.n_in), np.float32)

        def fill(piece: Stream, start: int, count: int) -> None:
            piece.normal_into(vectors[start : start + count])

        self._in_panels(stream, 1, fill)
        return vectors.T

    def _apply(self, stream: Stream, X: np.ndarray) -> np.ndarray:
        X = X.reshape(math.prod(stream.keys), -1, self.n_in)
        keys, rows, _ = X.shape
        Y = np.empty((keys, rows, self.n_out), np.float32)

        def fill(piece: Stream, start: int, count: int) -> None:
            if rows == 1:
                draws = piece.lend(count * self.n_in, np.int16).reshape(keys, -1)
                _project(draws, X[:, 0], start, Y[:, 0])
            else:
                vectors = piece.normal_into(_vectors.array((keys, count, self.n_in), np.float32))
                Y[..., start : start + count] = X @ vectors.swapaxes(1, 2)

        self._in_panels(stream, rows, fill)
        return Y.reshape(-1, self.n_out)

    def _in_panels(
        self, stream: Stream, fewest: int, use: Callable[[Stream, int, int], None]
    ) -> None:
        """In threads, give ``use`` the stream at each panel, its first vector, and how many."""
        vectors = max(BLOCK_BYTES // (2 * self.n_in * math.prod(stream.keys)), fewest)
        step = -(-vectors // 8) * 8  # Eight draws fill one of the cipher's blocks.
        in_threads(
            lambda i: use(stream.rewound(i * self.n_in // 8), i, min(step, self.n_out - i)),
            range(0, self.n_out, step),
        )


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
        panels = self._panels(self._stream.rewound(), _PANEL)
        for draws, first, count in reversed([(lent.copy(), i, n) for lent, i, n in panels]):
            rest = X[:, first:]
            V, T, signs = _as_product(draws, count, rest.shape[1])
            rest[:, :count] *= signs
            rest -= (rest @ V.T) @ T.T @ V
        return X[:, : self.n_in]

    def _build(self, stream: Stream) -> np.ndarray:
        return self._apply(stream, np.eye(self.n_in, dtype=np.float32))

    def _apply(self, stream: Stream, X: np.ndarray) -> np.ndarray:
        Y = self._padded(X)
        if stream.keys or len(X) < _FEW_ROWS:
            width = BLOCK_BYTES // (Y.shape[1] * math.prod(stream.keys)) + 1
            for panel in self._panels(stream, width):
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
        """The draws of up to ``width`` reflections at a time, the first's number, and how many.

        The draws are lent, with a row for each key and a margin of ``_SIMD``.
        """
        for first in range(0, self.n_out, width):
            count, longest = min(width, self.n_out - first), max(self.n_in, self.n_out) - first
            draws = stream.lend(count * longest - count * (count - 1) // 2, np.int16, _SIMD)
            yield np.atleast_2d(draws), first, count


def keyed_maps(parameters: Any) -> list[KeyedMap]:
    """The maps among a scheme's parameters."""
    return [piece for piece in _parts(parameters) if isinstance(piece, KeyedMap)]


def size_of(parameters: Any) -> int:
    """The bytes in the arrays and maps that make up a scheme's parameters."""
    return sum(getattr(piece, "nbytes", 0) for piece in _parts(parameters))


def _parts(parameters: Any) -> list[Any]:
    if isinstance(parameters, dict):
        parameters = list(parameters.values())
    if isinstance(parameters, (tuple, list)):
        return [piece for own in parameters for piece in _parts(own)]
    return [parameters]


def _as_product(draws: np.ndarray, count: int, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """V and T that give reflections as I - V'TV (Schreiber and Van Loan 1989), and their signs."""
    V, signs = np.zeros((count, n), np.float32), np.empty(count, np.float32)
    _fill_panel(draws[0, _SIMD:], V, signs)
    return V, strtri((V @ V.T) * _HALF_TRIANGLE[:count, :count])[0], signs


@kernel
def _project(draws: np.ndarray, X: np.ndarray, first: int, Y: np.ndarray) -> None:
    for row in range(len(X)):
        x, own = X[row], draws[row]
        for i in range(len(own) // len(x)):
            start, total = np.uint64(i * len(x)), np.float32(0)
            for j in range(np.uint64(len(x))):
                total += to_normal(own[start + j]) * x[j]
            Y[row, first + i] = total


@kernel
def _fill_panel(draws: np.ndarray, V: np.ndarray, signs: np.ndarray) -> None:
    """Write the Householder vectors, and the sign that each gives its output."""
    start = 0
    for i in range(len(V)):
        v = V[i, i:]
        fill_normal(draws[start : start + len(v)], v)
        squares = np.float32(0)
        for j in range(len(v)):
            squares += v[j] * v[j]
        signs[i] = -np.sign(v[0])
        v[0] -= signs[i] * np.sqrt(squares)
        start += len(v)


@kernel
def _reflect_rows(draws: np.ndarray, first: int, count: int, Y: np.ndarray) -> None:
    """Each pass over a row finishes one reflection, and measures the next.

    Rows are aligned at their ends, and a pass starts up to ``_SIMD`` places early, on zeros.
    """
    n, rows = Y.shape[1], len(Y) // len(draws)
    pad = -n % _SIMD
    size = pad + n
    y, v = np.zeros((rows, size), np.float32), np.zeros((2, size), np.float32)
    shifts, live = np.empty(rows, np.float32), np.ones(_SIMD + size, np.float32)
    live[:_SIMD] = 0
    for key in range(len(draws)):
        own, start, new = Y[key * rows : (key + 1) * rows], _SIMD, 0
        for row in range(rows):
            shifts[row] = 0
            for j in range(n):
                y[row, pad + j] = own[row, j]
        for i in range(pad + first, pad + first + count):
            early, new = i % _SIMD, 1 - new
            at, drawn, mask = (
                np.uint64(i - early),
                np.uint64(start - early),
                np.uint64(_SIMD - early),
            )
            length, squares = np.uint64(size - i + early), np.float32(0)
            for k in range(length):
                normal = to_normal(draws[key, drawn + k]) * live[mask + k]
                v[new, at + k] = normal
                squares += normal * normal
            norm = np.sqrt(squares)
            signed = np.copysign(norm, v[new, i])
            scale, inverse = np.float32(1) / (squares + signed * v[new, i]), np.float32(1) / norm
            for row in range(rows):
                shift, product = shifts[row], np.float32(0)
                for k in range(length):
                    value = y[row, at + k] - shift * v[1 - new, at + k]
                    y[row, at + k] = value
                    product += value * v[new, at + k]
                shifts[row] = scale * (product + signed * y[row, i])
                own[row, i - pad] = product * inverse
            start += size - i
        for row in range(rows):
            for j in range(first + count, n):
                own[row, j] = y[row, pad + j] - shifts[row] * v[new, pad + j]
