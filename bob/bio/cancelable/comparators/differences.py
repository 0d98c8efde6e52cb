"""Counting the symbols in which templates differ, for a tile of probes at a time.

Many references are scored by the method of the Four Russians. Four bits, or one symbol below 16,
make a code. A table holds each possible code's distance to every probe of the tile, so a reference
only adds up rows of tables. Few references, and larger symbols, are compared one by one.
"""

from typing import NamedTuple

import numpy as np

from ..compute import kernel
from ..simd import TABLES, WORD, add_rows, eight_bytes, popcount, unequal

LANES = 2 * WORD
"""Probes in a tile."""

_LOW_BITS = np.uint64(0x0101010101010101)
_HALF_BYTES = np.uint64(0x1111111111111111)


class Coded(NamedTuple):
    """Templates, and their codes times 8, in the shape (passes, rows, TABLES)."""

    symbols: np.ndarray
    codes: np.ndarray


@kernel
def coded(a: np.ndarray, b: np.ndarray, tabled: bool) -> tuple[Coded, Coded, int]:
    """Both sides with their codes, and the symbols in each code; 0 if there are no codes."""
    if tabled and a.itemsize == 1:
        for per_code, largest in ((4, 1), (1, 15)):
            codes_a, fit = _codes(a, per_code, largest)
            if fit:
                codes_b, fit = (codes_a, fit) if a is b else _codes(b, per_code, largest)
                if fit:
                    return Coded(a, codes_a), Coded(b, codes_b), per_code
    none = np.empty((0, 0, TABLES), np.uint8)
    return Coded(a, none), Coded(b, none), 0


@kernel
def _codes(symbols: np.ndarray, per_code: int, largest: int) -> tuple[np.ndarray, bool]:
    """The codes, and whether all symbols fit them. The last pass is padded with zeros."""
    octets, span = symbols.view(np.uint8), per_code * TABLES
    rows, length = symbols.shape
    words = np.empty((-(-length // span), rows, TABLES // 8), np.uint64)
    rest = np.zeros(span, np.uint8)
    whole, excess = length // span, ~(_LOW_BITS * np.uint64(largest))
    for row in range(rows):
        seen = np.uint64(0)
        for j in range(length - whole * span):
            rest[j] = symbols[row, np.uint64(whole * span + j)]
        for p in range(len(words)):
            for w in range(TABLES // 8):
                word = np.uint64(0)
                for k in range(per_code):
                    at = k * TABLES + 8 * w
                    eight = (
                        eight_bytes(octets, row * length + p * span + at)
                        if p < whole
                        else eight_bytes(rest, at)
                    )
                    seen |= eight
                    word |= eight << np.uint64(k + 3)
                words[p, row, w] = word
        if seen & excess:
            return words.view(np.uint8), False
    return words.view(np.uint8), True


@kernel
def tile(a: Coded, top: int, b: Coded, left: int, per_code: int, out: np.ndarray) -> None:
    """Set ``out[i, j]`` to the differences of reference ``top + i`` and probe ``left + j``."""
    width = min(LANES, len(b.symbols) - left)
    if per_code:
        _by_tables(a.codes, top, b.codes, left, width, per_code, out)
    else:
        _one_by_one(a.symbols, top, b.symbols, left, width, out)


@kernel
def _by_tables(
    a: np.ndarray, top: int, b: np.ndarray, left: int, width: int, per_code: int, out: np.ndarray
) -> None:
    tables = np.empty((TABLES, 16, WORD // 8), np.uint64)
    probes = np.empty((TABLES, WORD), np.uint8)
    words, octets = probes.view(np.uint64), tables.view(np.uint8)
    out[:] = 0
    for p in range(len(a)):
        for lane in range(WORD):
            low, high = (
                np.uint64(left + min(lane, width - 1)),
                np.uint64(left + min(WORD + lane, width - 1)),
            )
            for t in range(TABLES):
                probes[t, lane] = b[p, low, t] >> 3 | b[p, high, t] << 1
        for t in range(TABLES):
            for code in range(16):
                for w in range(WORD // 8):
                    differing = words[t, w] ^ np.uint64(code) * _HALF_BYTES
                    tables[t, code, w] = _distances(differing, per_code)
        first = (p * a.shape[1] + top) * TABLES
        for row in range(len(out)):
            add_rows(octets, a, first + row * TABLES, out, row * LANES)


@kernel
def _distances(x: np.uint64, per_code: int) -> np.uint64:
    """In each half byte of two codes' XOR: how many of their symbols differ."""
    one, two, fives, threes = (
        np.uint64(1),
        np.uint64(2),
        np.uint64(5) * _HALF_BYTES,
        np.uint64(3) * _HALF_BYTES,
    )
    if per_code == 1:
        x |= x >> one
        return (x | x >> two) & _HALF_BYTES
    x -= x >> one & fives
    return (x & threes) + (x >> two & threes)


@kernel
def _one_by_one(
    a: np.ndarray, top: int, b: np.ndarray, left: int, width: int, out: np.ndarray
) -> None:
    length = a.shape[1]
    whole, rest = divmod(length, WORD)
    for row in range(len(out)):
        i = (top + row) * length
        for lane in range(width):
            j, total = (left + lane) * length, np.uint64(0)
            for k in range(whole):
                total += popcount(unequal(a, i + k * WORD, b, j + k * WORD))
            if whole and rest:  # The last lanes overlap those before, whose bits are dropped.
                last = unequal(a, i + length - WORD, b, j + length - WORD)
                total += popcount(last >> np.uint64(WORD - rest))
            else:
                for k in range(rest):
                    total += np.uint64(a[top + row, k] != b[left + lane, k])
            out[row, lane] = total
