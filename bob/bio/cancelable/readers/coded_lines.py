"""Millions of short lines whose cells repeat, with each different cell held once."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .streams import open_text
from .text import DELIMITERS, find_delimiter

MAX_LINES = 2**27
MAX_CELLS_A_LINE = 64

_BLOCK = 2**25  # Characters that are split at once.
_LONGEST_LINE = 2**16
_PREVIEW_LINES = 50


@dataclass(frozen=True)
class CodedLines:
    """Lines of cells, without the empty ones at their ends. Lines count from 0.

    Cell k of line i is ``texts[codes[starts[i] + k]]``, and ``texts[0]`` is empty.
    """

    texts: pa.Array
    codes: np.ndarray
    starts: np.ndarray

    @cached_property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts)

    def cells(self, line: int) -> list[str]:
        return self.text(self.codes[self.starts[line] : self.starts[line + 1]])

    def column(self, k: int, lines: np.ndarray) -> np.ndarray:
        """The codes of cell ``k`` of some lines."""
        return self.codes.take(self.starts[lines] + k, mode="clip") * (self.widths[lines] > k)

    def text(self, codes: np.ndarray) -> list[str]:
        return self.texts.take(codes).to_pylist()

    def distinct(self, codes: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The different texts of some codes, and for each code its place among them."""
        used = np.zeros(len(self.texts), bool)
        used[codes] = True
        return self.text(np.flatnonzero(used)), (np.cumsum(used, dtype=np.int32) - 1)[codes]


def read_coded_lines(path: Path, encoding: str) -> CodedLines:
    """Read a text file whose cells are parted by one of the delimiters, or by any white space."""
    cells, widths, delimiter = [pa.array([""]).dictionary_encode()], [np.zeros(1, int)], None
    with open_text(path, encoding) as file:
        for block in _blocks(file):
            if delimiter is None:
                preview = block[:_LONGEST_LINE].splitlines(keepends=True)[:_PREVIEW_LINES]
                delimiter = find_delimiter(preview, DELIMITERS)
            lines = _split(block, delimiter)
            widths.append(np.asarray(pc.list_value_length(lines).fill_null(0)))
            if widths[-1].max() > MAX_CELLS_A_LINE or sum(map(len, widths)) > MAX_LINES + 1:
                raise InputError(
                    f"it is over the limit of {MAX_LINES:,} lines of {MAX_CELLS_A_LINE} cells."
                )
            cells.append(lines.flatten().dictionary_encode())
    whole = pa.chunked_array(cells).combine_chunks()
    tidy = pc.utf8_trim_whitespace(whole.dictionary).dictionary_encode()
    codes = np.asarray(tidy.indices)[np.asarray(whole.indices)[1:]]
    return CodedLines(tidy.dictionary, codes, np.cumsum(np.concatenate(widths)))


def _blocks(file: IO[str]) -> Iterator[str]:
    """Whole lines, without the last one's end."""
    while block := file.read(_BLOCK):
        rest = file.readline(_LONGEST_LINE)
        if "\0" in block:
            raise UnicodeError
        if len(rest) == _LONGEST_LINE:
            raise InputError(f"a line is longer than {_LONGEST_LINE:,} characters.")
        block += rest
        if "\r" in block:
            block = block.replace("\r\n", "\n").replace("\r", "\n")
        yield block.removesuffix("\n")


def _split(block: str, delimiter: str) -> pa.Array:
    """A list of cells for each line; null for an empty one."""
    if '"' in block:
        return pa.array(list(_unquoted(block, delimiter)), pa.list_(pa.string()))
    lines = pc.split_pattern(pa.array([block]), "\n").flatten()
    if delimiter == " ":
        lines = pc.ascii_trim_whitespace(lines)
        cells = pc.ascii_split_whitespace(lines)
    else:
        lines = pc.ascii_rtrim(lines, f" \t{delimiter}")
        cells = pc.split_pattern(lines, delimiter)
    return pa.ListArray.from_arrays(cells.offsets, cells.values, mask=pc.equal(lines, ""))


def _unquoted(block: str, delimiter: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(block + "\n"), delimiter=delimiter, skipinitialspace=True)
    for line, cells in enumerate(reader, 1):
        if line != reader.line_num:
            raise InputError(
                f"a quotation mark before {cells[-1][:40]!r} is not closed in its line."
            )
        while cells and not cells[-1].strip():
            cells.pop()
        yield cells
