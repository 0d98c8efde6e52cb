"""Delimited text, as programs and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import median_high
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from . import names
from .columns import NUMBER, Table
from .options import ReadOptions, check_size
from .streams import open_text

DELIMITERS = "\t;|, "

_PREVIEW_LINES = 50
_CHARACTERS_A_CELL = 64
_BATCH_CELLS = 2**18

type Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Cells:
    """The cells of a text table row after row, from its header or first row on."""

    flat: pa.Array
    width: int
    lines: list[int]

    @property
    def rows(self) -> int:
        return len(self.lines)

    def first_row(self) -> list[str]:
        return self.flat[: self.width].to_pylist()

    def repeats(self, cell: str) -> bool:
        return pc.sum(pc.equal(self.flat, cell)).as_py() > 1

    def starts_with_names(self) -> bool:
        """A header has no numbers but those that count its columns."""
        first = self.flat[: self.width]
        cells = first.to_pylist()
        counted = first.filter(pc.match_substring_regex(first, NUMBER)).to_pylist()
        if not all(map(str.isdigit, counted)) or any(cell.startswith("[") for cell in cells):
            return False
        order = [int(cell) for cell in counted]
        distinct = len(set(order)) == len(order)
        return distinct and (order == sorted(order) or bool(names.usual_labels(cells)))

    def table(self, header: bool) -> Table:
        """The named columns; without a header they are named 1, 2, 3..."""
        titles = self._titles() if header else [str(i + 1) for i in range(self.width)]
        if self.rows == header:
            raise InputError("it has a header and no rows. If that line is data, use --no-header.")
        starts = np.arange(header, self.rows) * self.width
        columns = {title: self.flat.take(starts + i) for i, title in enumerate(titles)}
        return Table(columns, len(starts), self.lines[header:])

    def _titles(self) -> list[str]:
        first = self.first_row()
        first[0] = first[0].lstrip("# ")  # numpy.savetxt writes its header as a comment
        titles = [title or f"(column {i})" for i, title in enumerate(first, 1)]
        title, times = Counter(titles).most_common(1)[0]
        if times > 1:
            raise InputError(f"line {self.lines[0]} names two columns {title!r}; rename one.")
        return titles


def read_table(path: Path, options: ReadOptions) -> Table:
    cells = read_cells(path, options)
    return cells.table(cells.starts_with_names() if options.header is None else options.header)


def read_cells(path: Path, options: ReadOptions, delimiters: str = DELIMITERS) -> Cells:
    """Read a table that has one of the delimiters, or else a single column."""
    longest = options.max_columns * _CHARACTERS_A_CELL
    csv.field_size_limit(max(csv.field_size_limit(), longest))
    with open_text(path, options.encoding) as file:
        text = _bounded_lines(file, longest, options)
        preview = list(islice(text, _PREVIEW_LINES))
        rows = _split(chain(preview, text), find_delimiter(preview, delimiters))
        head = _without_titles(list(islice(rows, _PREVIEW_LINES)))
        if not head:
            raise InputError("it is empty.")
        width = max(len(head[0][1]), median_high(len(cells) for _, cells in head))
        options.check_columns(width)
        return _gathered(head[0], chain(head[1:], rows), width)


def _bounded_lines(file: IO[str], most: int, options: ReadOptions) -> Iterator[str]:
    while line := file.readline(most):
        if len(line) == most:
            raise InputError(
                f"a line is longer than {most:,} characters, which is over the limit for "
                f"{options.max_features:,} features."
            )
        if "\0" in line:
            raise UnicodeError
        yield line


def _split(text: Iterable[str], delimiter: str) -> Iterator[Line]:
    """The rows that are not empty, without the empty cells at their ends."""
    if not delimiter:
        yield from ((i, [line]) for i, line in enumerate(text, 1) if line.strip())
        return
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {start:,} opens a quotation mark that is never closed.") from None


def find_delimiter(preview: list[str], delimiters: str) -> str:
    """The first delimiter that parts most lines about as finely as any other does.

    Semicolons therefore win over the decimal commas between them.
    """
    text = re.sub(r'"[^"]*"?|\[[^]]*]+', "x", "".join(preview))
    lines = [line.strip(" ") for line in text.splitlines() if line.strip()] or [""]
    widths = {
        mark: median_high(len(re.findall(" +", s)) if mark == " " else s.count(mark) for s in lines)
        for mark in delimiters
    }
    enough = max([1, *(width / 3 for width in widths.values())])
    return next((mark for mark in delimiters if widths[mark] >= enough), delimiters[:1])


def _without_titles(head: list[Line]) -> list[Line]:
    """Drop the short lines of text above the table."""
    if not head:
        return head
    width = median_high(len(cells) for _, cells in head)
    for position, (line, cells) in enumerate(head):
        spelt = pc.match_substring_regex(pa.array(cells), NUMBER)
        if len(cells) >= width or pc.sum(spelt).as_py() > 2:
            break
        if len(cells) == width - 1 > 3:  # R gives no name to its column of row names.
            return [(line, ["", *cells]), *head[position + 1 :]]
    return head[position:]


def _gathered(first: Line, rest: Iterator[Line], width: int) -> Cells:
    chunks, batch = [], []
    lines: list[int] = []
    header = first[1] if names.usual_labels(first[1]) and width > 2 else None
    for line, cells in chain([first], rest):
        if lines and cells == header:  # Files that were joined end to end repeat it.
            continue
        if len(cells) > width:
            raise InputError(
                f"line {line:,} has {len(cells):,} cells, and the table {width:,} columns. "
                "Put quotation marks round a cell that holds the delimiter."
            )
        batch += cells + [""] * (width - len(cells))
        lines.append(line)
        if len(batch) >= _BATCH_CELLS:
            check_size((len(lines), width))
            chunks.append(_trimmed(batch))
            batch = []
    return Cells(pa.concat_arrays([*chunks, _trimmed(batch)]), width, lines)


def _trimmed(cells: list[str]) -> pa.Array:
    return pc.utf8_trim_whitespace(pa.array(cells, pa.large_string()))
