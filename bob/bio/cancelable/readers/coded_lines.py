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
from .cell_codes import CellCodes
from .streams import open_text
from .text import DELIMITERS, find_delimiter

MAX_LINES = 2**27
MAX_CELLS_A_LINE = 64

_BLOCK = 2**18  # Characters that are split at once.
_LONGEST_LINE = 2**16
_PREVIEW_LINES = 50
_UNUSED = "\0"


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
        return self.text(np.flatnonzero(used)), (np.cumsum(used, dtype=np.int32) - 1).take(codes)


def read_coded_lines(path: Path, encoding: str) -> CodedLines:
    """Read a text file whose cells are parted by one of the delimiters, or by any white space."""
    known, delimiter, lines = CellCodes(), "", 0
    codes, widths = [np.zeros(0, np.int32)], [np.zeros(1, np.int32)]
    with open_text(path, encoding) as file:
        for block in _blocks(file):
            if not delimiter:
                delimiter = find_delimiter(block.splitlines(True)[:_PREVIEW_LINES], DELIMITERS)
            if '"' in block:
                found = known.add("\n".join(_unquoted(block, delimiter)), _UNUSED)
            else:
                found = known.add(block, delimiter)
            codes.append(found[0])
            widths.append(found[1])
            lines += len(widths[-1])
            if widths[-1].max() > MAX_CELLS_A_LINE or lines > MAX_LINES:
                raise InputError(
                    f"it is over the limit of {MAX_LINES:,} lines of {MAX_CELLS_A_LINE} cells."
                )
    tidy = pc.utf8_trim_whitespace(known.texts()).dictionary_encode()
    starts = np.cumsum(np.concatenate(widths))
    indices = np.asarray(tidy.indices)
    return CodedLines(tidy.dictionary, np.concatenate([indices.take(own) for own in codes]), starts)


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


def _unquoted(block: str, delimiter: str) -> Iterator[str]:
    """The lines without their quotation marks, and with a delimiter that is in no cell."""
    reader = csv.reader(io.StringIO(block + "\n"), delimiter=delimiter, skipinitialspace=True)
    for line, cells in enumerate(reader, 1):
        if line != reader.line_num:
            raise InputError(
                f"a quotation mark before {cells[-1][:40]!r} is not closed in its line."
            )
        yield _UNUSED.join(cells)
