"""Polar codes (Arikan 2009), with list decoding of soft decisions (Tal and Vardy 2015).

The decoder follows one path in each of a vector's lanes. It uses the min-sum rule, so the scale of
its input does not matter, and takes a run of frozen bits, with the free bit that ends it, at once.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._runtime.compute import kernel
from .._runtime.lanes import LANES, aligned_rows, load, pick, spread, store

PATHS = LANES
"""How many messages the decoder lists."""

_LEFT, _RIGHT, _JOIN, _FROZEN, _FORK = range(5)
_LANE = np.arange(PATHS, dtype=np.int32)
_BIT = np.repeat(np.uint32(1) << np.arange(32, dtype=np.uint32), PATHS)  # A row for each bit.
_TAG = np.full(PATHS, 2 * PATHS - 1, np.int32)
_START = np.array([1e-20] + [1e30] * (PATHS - 1), np.float32)  # A tag leaves these normal floats.

# Batcher's bitonic sorter: whom each lane meets at each stage, and whether it keeps the larger.
_STAGES = [(2**run, 2**gap) for run in range(1, 5) for gap in reversed(range(run))]
_MEETS = np.array([_LANE ^ gap for _, gap in _STAGES], np.int32)
_LARGER = -np.array([(_LANE & gap > 0) ^ (_LANE & run > 0) for run, gap in _STAGES], np.int32)


class PolarCode(NamedTuple):
    """The length, the places of the message's bits, and the decoder's walk through the tree."""

    length: int
    free: np.ndarray
    steps: np.ndarray

    @property
    def words(self) -> int:
        """How many words of 32 bits a message takes."""
        return -(-len(self.free) // 32)

    def workspace(self) -> np.ndarray:
        """Memory for :func:`decode`."""
        return aligned_rows(3 * self.length + self.length.bit_length())


@lru_cache(maxsize=64)
def polar_code(length: int, secret_bits: int) -> PolarCode:
    """The code whose free places have the largest polarisation weights (He et al. 2017)."""
    levels = np.arange(length.bit_length() - 1)
    weights = (np.arange(length)[:, None] >> levels & 1) @ 2 ** (levels / 4)
    free = np.sort(np.argsort(weights)[-secret_bits:])
    steps = _walk(np.isin(np.arange(length), free), len(levels), 0)
    return PolarCode(length, free, np.array(list(steps)))


def _walk(is_free: np.ndarray, level: int, start: int) -> Iterator[tuple[int, int, int]]:
    end = start + 2**level
    if not is_free[start : end - 1].any():
        yield _FORK if is_free[end - 1] else _FROZEN, level, start
        return
    yield _LEFT, level, start
    yield from _walk(is_free, level - 1, start)
    yield _RIGHT, level, start
    yield from _walk(is_free, level - 1, (start + end) // 2)
    if end < len(is_free):  # Nothing follows that would need the last nodes' codewords.
        yield _JOIN, level, start


@kernel
def encode(messages: np.ndarray, free: np.ndarray, length: int) -> np.ndarray:
    """Bit j of a codeword is the XOR of the message's bits at the places i with i & j == j."""
    words = np.zeros((len(messages), length), np.uint8)
    for row in range(len(words)):
        word, stride = words[row], 1
        for k in range(len(free)):
            word[free[k]] = messages[row, k]
        while stride < length:
            for pair in range(length // 2):
                j = 2 * pair - (pair & (stride - 1))
                word[j] ^= word[j + stride]
            stride *= 2
    return words


@kernel
def decode(soft: np.ndarray, steps: np.ndarray, work: np.ndarray, messages: np.ndarray) -> float:
    """List the likeliest messages, in no order, and return the least of their costs.

    ``soft`` is positive where a bit seems to be 0. A message's cost is the sum of the magnitudes
    that its codeword contradicts. ``messages`` is uint32 of shape (words, PATHS): bit k of a
    message is bit k % 32 of its word k // 32.
    """
    # A node of s bits has its beliefs in rows s to 2s of `work`, and its codeword, as signs, in
    # those from 2n + its start. Paths change lanes at each fork, and these rows stay as they are:
    # row 3n + level says in which lane each path was at that level's last step.
    n, zero, costs, forks = len(soft), spread(0), load(_START, 0), 0
    for word in range(len(messages)):
        store(messages, word, zero)
    for i in range(n):
        store(work, n + i, spread(soft[i]))
    for step in range(len(steps)):
        kind, level, signs = steps[step, 0], steps[step, 1], 2 * n + steps[step, 2]
        size = 1 << level
        half, origin = size // 2, load(work, 3 * n + level)
        store(work, 3 * n + level, load(_LANE, 0))
        if kind == _LEFT:
            for i in range(half):
                a, b = load(work, size + i), load(work, size + half + i)
                store(work, half + i, max(min(a, b), zero - max(a, b)))
        elif kind == _RIGHT:
            for i in range(half):
                a, b = pick(load(work, size + i), origin), pick(load(work, size + half + i), origin)
                store(work, half + i, a * load(work, signs + i) + b)
        elif kind == _JOIN:
            for i in range(signs, signs + half):
                store(work, i, pick(load(work, i), origin) * load(work, i + half))
        else:
            if_zero, if_one, sign = costs, costs, spread(1)
            for i in range(size, 2 * size):
                belief = load(work, i)
                if_zero, if_one = if_zero - min(belief, zero), if_one + max(belief, zero)
            costs = if_zero
            if kind == _FORK:
                costs = _survivors(if_zero, if_one)
                chose_one = sign < (sign | costs & load(_BIT, 4))
                for row in range(3 * n + level + 1, len(work)):
                    store(work, row, pick(load(work, row), costs))
                last = forks // 32
                for word in range(last + 1):
                    store(messages, word, pick(load(messages, word), costs))
                store(messages, last, load(messages, last) | chose_one & load(_BIT, forks % 32))
                sign, forks = sign | chose_one & load(_BIT, 31), forks + 1
            for i in range(signs, signs + size):
                store(work, i, sign)
    store(work, 0, costs)
    return work[0].min()


@kernel
def _survivors(if_zero: Any, if_one: Any) -> Any:
    """The lower half of the costs, each tagged in its last five bits with its bit and its lane."""
    tag, lane = load(_TAG, 0), load(_LANE, 0)
    rising, falling = (if_zero | tag) ^ tag | lane, (if_one | tag) ^ tag | lane | load(_BIT, 4)
    for stage in range(len(_MEETS)):
        meets, larger = load(_MEETS, stage), load(_LARGER, stage)
        a, b = pick(rising, meets), pick(falling, meets)
        rising = min(rising, a) ^ (rising ^ a) & larger
        falling = max(falling, b) ^ (falling ^ b) & larger
    return min(rising, falling)
