"""Counting the symbols in which templates differ, for a tile of probes at a time.

Bits, and symbols below 16, are packed into words, whose XOR shows the differences. Many references
go by the method of the Four Russians: for each half byte of a word, a table holds the distance of
all 16 values to every probe of the tile, so a reference only adds up rows of tables. Larger
symbols, and templates that are used too little to repay their packing, are compared as they are.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.compute import kernel
from .._runtime.simd import TABLES, WORD, add_rows, eight_bytes, popcount, unequal

LANES = 2 * WORD
"""Probes in a tile."""

_TABLED_ROWS = 96  # From here on, tables repay their making.
_EVERY_HALF_BYTE = np.uint64(0x1111111111111111)
_LOW_HALVES = np.uint64(0x0F0F0F0F0F0F0F0F)


class Packed(NamedTuple):
    """Templates, their words in the shape (words, rows), and a symbol's bits; 0 if unpacked."""

    symbols: np.ndarray
    words: np.ndarray
    bits: int


@kernel
def packed(symbols: np.ndarray, bits: int) -> Packed:
    """Pack at ``bits`` for each symbol, or at more if they need it. At 0, nothing is packed."""
    while bits in (1, 4) and symbols.itemsize == 1:
        words, fit = _words(symbols.view(np.uint8), bits)
        if fit:
            return Packed(symbols, words, bits)
        bits *= 4
    return Packed(symbols, np.empty((0, 0), np.uint64), 0)


@kernel
def _words(symbols: np.ndarray, bits: int) -> tuple[np.ndarray, bool]:
    """The words, of which the last is padded with zeros, and whether all symbols fit them."""
    rows, length = symbols.shape
    span = WORD // bits
    whole, words = length // span, np.empty((-(-length // span), rows), np.uint64)
    rest, levels = np.zeros(WORD, np.uint8), np.zeros(2 * WORD, np.uint8)
    levels[WORD:] = 1
    for row in range(rows):
        excess = np.uint64(0)
        for w in range(whole):
            words[w, row], wrong = _word(symbols, row * length + w * span, bits, levels)
            excess |= wrong
        if whole < len(words):
            for j in range(np.uint64(length - whole * span)):
                rest[j] = symbols[row, np.uint64(whole * span) + j]
            words[whole, row], wrong = _word(rest, np.int64(0), bits, levels)
            excess |= wrong
        if excess:
            return words, False
    return words, True


@kernel
def _word(
    symbols: np.ndarray, at: int, bits: int, levels: np.ndarray
) -> tuple[np.uint64, np.uint64]:
    """One word, and a number that is 0 if its symbols fit. ``levels`` holds zeros, then ones."""
    if bits == 1:
        word = unequal(symbols, at, levels, 0)
        return word, word & unequal(symbols, at, levels, WORD)
    low, high = eight_bytes(symbols, at), eight_bytes(symbols, at + 8)
    return low | high << np.uint64(4), (low | high) & ~_LOW_HALVES


@kernel
def lanes(rows: int, like: np.integer) -> np.ndarray:
    """An empty array of shape (rows, LANES) whose vectors do not straddle cache lines."""
    room = np.empty(rows * LANES + WORD, type(like))
    start = (WORD - np.int64(room.ctypes.data) % WORD) // room.itemsize
    return room[start : start + rows * LANES].reshape(rows, LANES)


@kernel
def tile(a: Packed, top: int, b: Packed, left: int, out: np.ndarray) -> None:
    """Set ``out[i, j]`` to the differences of reference ``top + i`` and probe ``left + j``.

    Both sides must be packed alike.
    """
    width = min(LANES, len(b.symbols) - left)
    if not a.bits:
        _one_by_one(a.symbols, top, b.symbols, left, width, out)
    elif len(out) * width < _TABLED_ROWS * LANES:
        _by_words(a.words, top, b.words, left, width, a.bits, out)
    else:
        _by_tables(a.words, top, b.words, left, width, a.bits, out)


@kernel
def _by_words(
    a: np.ndarray, top: int, b: np.ndarray, left: int, width: int, bits: int, out: np.ndarray
) -> None:
    totals, first = lanes(np.int64(1), np.uint64(0))[0], np.uint64(left)
    for row in range(len(out)):
        totals[:] = 0
        for w in range(len(a)):
            own = a[w, top + row]
            for lane in range(np.uint64(width)):
                totals[lane] += popcount(_marks(own ^ b[w, first + lane], bits))
        for lane in range(LANES):
            out[row, lane] = totals[lane]


@kernel
def _by_tables(
    a: np.ndarray, top: int, b: np.ndarray, left: int, width: int, bits: int, out: np.ndarray
) -> None:
    tables = lanes(np.int64(TABLES), np.uint64(0)).reshape(TABLES, 16, WORD // 8)
    probes, codes = np.empty((TABLES, WORD), np.uint8), np.empty((len(out), 2), np.uint64)
    probe_words, table_bytes, code_bytes = (
        probes.view(np.uint64),
        tables.view(np.uint8),
        codes.view(np.uint8),
    )
    three, four = np.uint64(3), np.uint64(4)
    out[:] = 0
    for w in range(len(a)):
        for lane in range(WORD):  # Byte t takes half byte t of two probes, low halves first.
            one, other = b[w, left + min(lane, width - 1)], b[w, left + min(WORD + lane, width - 1)]
            lows = one & _LOW_HALVES | (other & _LOW_HALVES) << four
            highs = one >> four & _LOW_HALVES | other & ~_LOW_HALVES
            for t in range(8):
                probes[t, lane], probes[8 + t, lane] = (
                    lows >> np.uint64(8 * t),
                    highs >> np.uint64(8 * t),
                )
        for t in range(TABLES):
            for code in range(16):
                for k in range(WORD // 8):
                    differing = probe_words[t, k] ^ np.uint64(code) * _EVERY_HALF_BYTE
                    tables[t, code, k] = _half_byte_counts(_marks(differing, bits))
        for row in range(np.uint64(len(out))):
            own = a[w, np.uint64(top) + row]
            codes[row, 0], codes[row, 1] = (
                (own & _LOW_HALVES) << three,
                (own >> four & _LOW_HALVES) << three,
            )
        for row in range(len(out)):
            add_rows(table_bytes, code_bytes, row * TABLES, out, row * LANES)


@kernel
def _marks(x: np.uint64, bits: int) -> np.uint64:
    """From two words' XOR, one set bit for each symbol that differs."""
    if bits == 1:
        return x
    x |= x >> np.uint64(1)
    return (x | x >> np.uint64(2)) & _EVERY_HALF_BYTE


@kernel
def _half_byte_counts(x: np.uint64) -> np.uint64:
    fives, threes = np.uint64(5) * _EVERY_HALF_BYTE, np.uint64(3) * _EVERY_HALF_BYTE
    x -= x >> np.uint64(1) & fives
    return (x & threes) + (x >> np.uint64(2) & threes)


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
