"""The key stream, and the rules that turn its bytes into numbers.

These rules are part of the template format: the manual's page on formats states each of them.
"""

import math
import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from .._runtime.compute import Scratch, kernel
from ..errors import MAX_ARRAY_VALUES, InputError

type Shape = int | tuple[int, ...]

BLOCK_BYTES = 2**21
"""Bytes to draw at a time: few enough for the cache, and enough that threads seldom meet."""

_ZEROS = memoryview(bytes(BLOCK_BYTES))
_draws = Scratch(3 * BLOCK_BYTES)

# Threads that pass the GIL to and fro at each short read are five times slower than one alone.
_SHORT_BYTES = 2**15
_short_reads = threading.Lock()


class Stream:
    """Random numbers that only the holder of a key can repeat: AES-256 in counter mode.

    Each method continues where the one before stopped.

    Attributes
    ----------
    keys
        The shape that precedes that of every draw. It is ``()``, unless the stream was given a
        list of secrets, which it then draws from side by side.
    """

    def __init__(self, secret: bytes | list[bytes], lane: int = 0, block: int = 0) -> None:
        self.keys = () if isinstance(secret, bytes) else (len(secret),)
        self._secret, self._lane, self._block = secret, lane, block
        self._lanes_given = 0
        self._ciphers: list[Any] = []

    def split(self) -> Self:
        """The next of the independent streams that branch off this one."""
        self._lanes_given += 1
        lane = (self._lane << 16) + self._lanes_given
        if self._lanes_given > 2**16 or lane >= 2**64:  # It would be another branch's stream.
            raise InputError("A stream splits 65,536 times at most, and four levels deep.")
        return type(self)(self._secret, lane)

    def rewound(self, block: int = 0) -> Self:
        """This stream again, from its first byte or from a later block of 16."""
        return type(self)(self._secret, self._lane, _whole("block", block, 0, 2**63))

    def read(self, count: int, dtype: type = np.uint8) -> np.ndarray:
        """The next ``count`` integers, little-endian."""
        if np.dtype(dtype).kind not in "iu":
            raise InputError(f"A stream reads integers, not {np.dtype(dtype)}.")
        return self.lend(count, dtype).copy()

    def lend(self, count: int, dtype: type, margin: int = 0) -> np.ndarray:
        """As :meth:`read`, but valid only until this thread's next draw from any stream.

        Each key's row starts with ``margin`` further entries, which mean nothing.
        """
        values = _draws.array((*self.keys, margin + count), dtype)
        width = values.shape[-1] * values.itemsize
        octets, skipped = values.data.cast("B"), margin * values.itemsize
        with _short_reads if self.keys and width < _SHORT_BYTES else nullcontext():
            self._encrypt(octets, skipped, width)
        return values

    def normal(self, shape: Shape) -> np.ndarray:
        """Standard normal float32 values."""
        return self.normal_into(np.empty(self.keys + _axes(shape), np.float32))

    def normal_into(self, out: np.ndarray) -> np.ndarray:
        """As :meth:`normal`, into a contiguous array that holds each key's values in turn."""
        if not out.flags.c_contiguous or out.dtype.kind != "f":
            raise InputError("normal_into needs a contiguous array of floats.")
        fill_normal(self.lend(out.size // math.prod(self.keys), np.int16).ravel(), out.ravel())
        return out

    def uniform(self, shape: Shape) -> np.ndarray:
        """float32 values in (0, 1]."""
        return self._drawn(shape, np.uint32, _uniform)

    def signs(self, shape: Shape) -> np.ndarray:
        """float32 values of 1 or -1."""
        return self._drawn(shape, np.uint8, _signs)

    def integers(self, bound: int, shape: Shape) -> np.ndarray:
        """Whole numbers from 0 to ``bound - 1``, where ``bound`` is 2**32 at most."""
        bound = _whole("bound", bound, 1, 2**32)
        return self._drawn(shape, np.uint32, _integers, bound)

    def permutation(self, n: int) -> np.ndarray:
        """The numbers from 0 to ``n - 1``, shuffled."""
        n = _whole("n", n, 0, MAX_ARRAY_VALUES)
        return self._drawn(n, np.uint32, _shuffle, 1, n, n)

    def permutations(self, count: int, n: int, keep: int) -> np.ndarray:
        """The first ``keep`` entries of ``count`` independent permutations of ``n``."""
        n = _whole("n", n, 0, MAX_ARRAY_VALUES)
        count, keep = _whole("count", count, 0, MAX_ARRAY_VALUES), _whole("keep", keep, 0, n)
        return self._drawn((count, keep), np.uint32, _shuffle, count, n, keep)

    def _drawn(self, shape: Shape, dtype: type, rule: Callable[..., Any], *more: int) -> np.ndarray:
        shape = _axes(shape)
        return rule(self.lend(math.prod(shape), dtype).ravel(), *more).reshape(self.keys + shape)

    def _encrypt(self, octets: memoryview, skipped: int, width: int) -> None:
        if not self._ciphers:
            mode = modes.CTR(((self._lane << 64) + self._block).to_bytes(16, "big"))
            secrets = [self._secret] if isinstance(self._secret, bytes) else self._secret
            self._ciphers = [Cipher(algorithms.AES(own), mode).encryptor() for own in secrets]
        for start in range(skipped, width, BLOCK_BYTES):
            zeros = _ZEROS[: width - start]
            for cipher in self._ciphers:
                cipher.update_into(zeros, octets[start:])
                start += width


def _whole(name: str, value: int, least: int, most: int) -> int:
    """The kernels check no index and no overflow."""
    if not least <= value <= most or value != int(value):
        raise InputError(
            f"A stream's {name} must be a whole number from {least} to {most:,}, not {value}."
        )
    return int(value)


def _axes(shape: Shape) -> tuple[int, ...]:
    return shape if isinstance(shape, tuple) else (shape,)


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
def _shuffle(draws: np.ndarray, count: int, n: int, keep: int) -> np.ndarray:
    # Fisher-Yates gives a uniform result from any order, so a key's deck is never sorted again.
    deck, out = np.empty(n, np.uint32), np.empty(len(draws), np.uint32)
    for row in range(len(draws) // max(keep, 1)):
        if row % count == 0:
            for i in range(n):
                deck[i] = i
        for i in range(keep):
            at = np.uint64(row * keep + i)
            j = np.uint64(i) + ((np.uint64(draws[at]) * np.uint64(n - i)) >> np.uint64(32))
            card = deck[j]
            deck[j] = deck[i]
            deck[i] = card
            out[at] = card
    return out
