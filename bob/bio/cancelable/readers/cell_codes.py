"""Splitting lines into cells and numbering the different ones, without a string for each cell.

Arrow's own functions take over twice as long, and hold every cell in memory.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._runtime.compute import kernel
from .._runtime.simd import eight_bytes, prefetch

_SPACE, _NEWLINE = ord(" "), ord("\n")
_ODD = np.uint64(0x9E3779B97F4A7C15)
_AHEAD = 8  # Cells by which the fetching of memory runs ahead.


class CellCodes:
    """Gives each different cell the next number. The empty cell is 0."""

    def __init__(self) -> None:
        self._words = np.zeros(0, np.uint64)  # The cells, each padded with zeros to whole words.
        self._ends, self._count = np.zeros(1, np.int64), 0
        self._slots = np.zeros(0, np.int32)
        self._numbers(np.zeros(8, np.uint8), np.zeros((1, 2), np.int64))

    def add(self, lines: str, delimiter: str) -> tuple[np.ndarray, np.ndarray]:
        """The codes of all cells of some whole lines without NUL, and how many each line has.

        Cells lose the ASCII white space around them, and lines the empty cells at their ends. A
        space as the delimiter stands for any run of white space.
        """
        text = np.frombuffer(f"{lines}\n".encode() + bytes(8), np.uint8)
        spans, widths = _spans(text, ord(delimiter))
        return self._numbers(text, spans), widths

    def texts(self) -> pa.Array:
        """The cells in the order of their codes."""
        buffers = [None, pa.py_buffer(8 * self._ends), pa.py_buffer(self._words)]
        return pc.ascii_rtrim(pa.Array.from_buffers(pa.large_string(), self._count, buffers), "\0")

    def _numbers(self, text: np.ndarray, spans: np.ndarray) -> np.ndarray:
        self._words = _grown(self._words, self._ends[self._count] + len(text) // 8 + len(spans))
        self._ends = _grown(self._ends, self._count + len(spans) + 1)
        if 2 * (self._count + len(spans)) > len(self._slots):
            self._slots = np.full(4 << (self._count + len(spans)).bit_length(), -1, np.int32)
            _index(self._words, self._ends[: self._count + 1], self._slots)
        codes, self._count = _codes(text, spans, self._words, self._ends, self._slots, self._count)
        return codes


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    return array if len(array) >= size else np.pad(array, (0, size))


@kernel
def _spans(text: np.ndarray, delimiter: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell starts and ends, and the number of cells in each line."""
    marks, n = np.empty(len(text), np.int32), 0
    for i in range(np.uint64(len(text) - 8)):
        marks[n] = i
        n += (text[i] <= _SPACE) | (text[i] == delimiter)
    spans, widths = np.empty((n, 2), np.int64), np.empty(n, np.int32)
    cells = filled = line_start = lines = start = 0
    for end in marks[:n]:
        mark = text[end]
        if delimiter != _SPACE and mark != delimiter and mark != _NEWLINE:
            continue
        first, last, start = start, np.int64(end), end + 1
        while first < last and text[first] <= _SPACE:
            first += 1
        while first < last and text[last - 1] <= _SPACE:
            last -= 1
        if first < last or delimiter != _SPACE:
            spans[cells, 0], spans[cells, 1] = first, last
            cells += 1
            filled = cells if first < last else filled
        if mark == _NEWLINE:
            widths[lines] = filled - line_start
            cells, line_start, lines = filled, filled, lines + 1
    return spans[:cells], widths[:lines].copy()


@kernel
def _codes(
    text: np.ndarray,
    spans: np.ndarray,
    words: np.ndarray,
    ends: np.ndarray,
    slots: np.ndarray,
    count: int,
) -> tuple[np.ndarray, int]:
    """Each cell's number, and how many different cells there are now."""
    cells, bounds = (
        np.empty(len(text) // 8 + len(spans), np.uint64),
        np.zeros(len(spans) + 1, np.int64),
    )
    n = 0
    for i in range(len(spans)):
        for at in range(spans[i, 0], spans[i, 1], 8):
            beyond = np.uint64(8 * max(at + 8 - spans[i, 1], 0))
            cells[n] = eight_bytes(text, at) << beyond >> beyond
            n += 1
        bounds[i + 1] = n
    homes, codes = _homes(cells, bounds, len(slots)), np.empty(len(spans), np.int32)
    for i in range(len(spans)):
        prefetch(slots, homes[min(i + 3 * _AHEAD, len(spans) - 1)])
        prefetch(ends, slots[homes[min(i + 2 * _AHEAD, len(spans) - 1)]])
        prefetch(words, ends[max(slots[homes[min(i + _AHEAD, len(spans) - 1)]], 0)])
        slot, own, size = homes[i], bounds[i], bounds[i + 1] - bounds[i]
        while slots[slot] >= 0:
            other, k = ends[slots[slot]], 0
            if ends[slots[slot] + 1] - other == size:
                while k < size and words[other + k] == cells[own + k]:
                    k += 1
                if k == size:
                    break
            slot = slot + 1 & len(slots) - 1
        if slots[slot] < 0:
            for k in range(size):
                words[ends[count] + k] = cells[own + k]
            slots[slot], ends[count + 1] = count, ends[count] + size
            count += 1
        codes[i] = slots[slot]
    return codes, count


@kernel
def _index(words: np.ndarray, ends: np.ndarray, slots: np.ndarray) -> None:
    for code, slot in enumerate(_homes(words, ends, len(slots))):
        while slots[slot] >= 0:
            slot = slot + 1 & len(slots) - 1
        slots[slot] = code


@kernel
def _homes(words: np.ndarray, ends: np.ndarray, slots: int) -> np.ndarray:
    """For each cell, the slot at which the search for it starts."""
    homes = np.empty(len(ends) - 1, np.int64)
    for i in range(len(homes)):
        mixed = np.uint64(0)
        for k in range(ends[i], ends[i + 1]):
            mixed = (mixed ^ words[k]) * _ODD
            mixed ^= mixed >> np.uint64(32)
        homes[i] = (mixed * _ODD >> np.uint64(32)) & np.uint64(slots - 1)
    return homes
