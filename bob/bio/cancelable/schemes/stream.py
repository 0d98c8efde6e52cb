"""The key stream, and the rules that turn its bytes into numbers.

These rules are part of the template format: the manual's page on formats states each of them.
"""

import math
from typing import Any, Self

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ..compute import kernel

Shape = int | tuple[int, ...]

BLOCK_BYTES = 2**21
"""Bytes to draw at a time: few enough for the cache, and enough that threads seldom meet."""

_ZEROS = memoryview(bytes(BLOCK_BYTES))


class Stream:
    """Random numbers that only the holder of a key can repeat: AES-256 in counter mode.

    Each method continues where the one before stopped.
    """

    def __init__(self, secret: bytes, lane: int = 0) -> None:
        self._secret = secret
        self._lane = lane
        self._lanes_given = 0
        self._cipher: Any = None

    def split(self) -> Self:
        """The next of the independent streams that branch off this one."""
        self._lanes_given += 1
        return type(self)(self._secret, (self._lane << 16) + self._lanes_given)

    def rewound(self) -> Self:
        """This stream again, from its first byte."""
        return type(self)(self._secret, self._lane)

    def read(self, count: int, dtype: type = np.uint8) -> np.ndarray:
        """The next ``count`` integers, little-endian."""
        if self._cipher is None:
            counter = (self._lane << 64).to_bytes(16, "big")
            self._cipher = Cipher(algorithms.AES(self._secret), modes.CTR(counter)).encryptor()
        values: np.ndarray = np.empty(count, dtype)
        target = values.data.cast("B")
        for start in range(0, len(target), BLOCK_BYTES):
            self._cipher.update_into(_ZEROS[: len(target) - start], target[start:])
        return values

    def normal(self, shape: Shape) -> np.ndarray:
        """Standard normal float32 values."""
        draws = self.read(_size(shape), np.int16)
        values = np.empty(len(draws), np.float32)
        fill_normal(draws, values)
        return values.reshape(shape)

    def uniform(self, shape: Shape) -> np.ndarray:
        """float32 values in (0, 1]."""
        return _uniform(self.read(_size(shape), np.uint32)).reshape(shape)

    def signs(self, shape: Shape) -> np.ndarray:
        """float32 values of 1 or -1."""
        return _signs(self.read(_size(shape))).reshape(shape)

    def integers(self, bound: int, shape: Shape) -> np.ndarray:
        """Whole numbers from 0 to ``bound - 1``."""
        return _integers(self.read(_size(shape), np.uint32), bound).reshape(shape)

    def permutation(self, n: int) -> np.ndarray:
        """The numbers from 0 to ``n - 1``, shuffled."""
        return self.permutations(1, n, n)[0]

    def permutations(self, count: int, n: int, keep: int) -> np.ndarray:
        """The first ``keep`` entries of ``count`` independent permutations of ``n``."""
        return _shuffle(self.read(count * keep, np.uint32).reshape(count, keep), n)


def _size(shape: Shape) -> int:
    return math.prod(shape) if isinstance(shape, tuple) else shape


@kernel
def to_normal(draw: int) -> np.float32:
    """The normal quantile of a 16-bit draw, as a rational function.

    With u = (draw + 1/2) / 2^15 and w = 1 - u^2, it is
    u (0.8656 + (0.5551 w + 0.01411) / (w^2 + 0.4329 w + 0.005367)). The powers of two are folded
    into the constants. Arithmetic runs in SIMD, three times as fast as a table of quantiles.
    """
    f = np.float32
    u = f(draw) + f(0.5)
    w = f(2.0**30) - u * u
    above = f(0.5551 * 2.0**15) * w + f(0.01411 * 2.0**45)
    below = w * (w + f(0.4329 * 2.0**30)) + f(0.005367 * 2.0**60)
    return u * (f(0.8656 / 2.0**15) + above / below)


@kernel
def fill_normal(draws: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(draws)):
        out[i] = to_normal(draws[i])


@kernel
def _uniform(draws: np.ndarray) -> np.ndarray:
    out = np.empty(len(draws), np.float32)
    for i in range(len(draws)):
        out[i] = ((draws[i] >> 8) + 1) / 2.0**24
    return out


@kernel
def _signs(draws: np.ndarray) -> np.ndarray:
    out = np.empty(len(draws), np.float32)
    for i in range(len(draws)):
        out[i] = 1 - 2 * (draws[i] & 1)
    return out


@kernel
def _integers(draws: np.ndarray, bound: int) -> np.ndarray:
    out = np.empty(len(draws), np.int64)
    for i in range(len(draws)):
        out[i] = (np.uint64(draws[i]) * np.uint64(bound)) >> np.uint64(32)
    return out


@kernel
def _shuffle(draws: np.ndarray, n: int) -> np.ndarray:
    # Fisher-Yates gives a uniform result from any order, so the deck is never sorted again.
    deck = np.empty(n, np.uint32)
    for i in range(n):
        deck[i] = i
    out = np.empty(draws.shape, np.uint32)
    for row in range(draws.shape[0]):
        for i in range(draws.shape[1]):
            j = np.uint64(i) + ((np.uint64(draws[row, i]) * np.uint64(n - i)) >> np.uint64(32))
            card = deck[j]
            deck[j] = deck[i]
            deck[i] = card
            out[row, i] = card
    return out
