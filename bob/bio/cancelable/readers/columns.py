"""Tables in memory, and the numbers that their cells spell."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .arrays import Array, Arrays

NUMBER = r"^[+\-\x{2212}]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+\-\x{2212}]?[0-9]+)?$"


@dataclass(frozen=True)
class Table:
    """Named columns. ``lines`` has each row's line in a text file; an index is no feature."""

    columns: dict[str, pa.Array]
    rows: int
    lines: Sequence[int] = ()
    index: list[str] = field(default_factory=list)

    def arrays(self, names: Sequence[str]) -> Arrays:
        """The given columns as candidates for labels; an empty one is none."""
        return {
            name: Array((self.rows,), False, partial(_objects, column))
            for name in names
            if not (is_blank(column := self.columns[name]) or pa.types.is_nested(column.type))
        }

    def place(self, row: int, name: str) -> str:
        """Where a cell is, for a message."""
        where = f"line {self.lines[row]:,}" if self.lines else f"row {row:,} (counting from 0)"
        return f"{where}, column {name!r}"

    def check_decimal_marks(self, names: Sequence[str]) -> None:
        """Beside 0.5, the cell 1,234 could be a thousand or about one."""
        marked: dict[str, str] = {}
        for name in filter(lambda name: is_text(self.columns[name]), names):
            for mark in {",", "."} - set(marked):
                if not _has_byte(column := self.columns[name], mark.encode()):
                    continue
                if (row := pc.index(pc.match_substring(column, mark), True).as_py()) >= 0:
                    marked[mark] = self.place(row, name)
        if len(marked) == 2:
            raise InputError(
                f"{marked[',']} has a comma in its number, and {marked['.']} a point. "
                "Save the numbers with one decimal mark and no thousands separator."
            )


def is_text(column: pa.Array) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def is_blank(column: pa.Array) -> bool:
    return is_text(column) and not pc.max(pc.binary_length(column)).as_py()


def numbers(column: pa.Array) -> np.ndarray:
    """The column as floats, with NaN for each cell that is no number."""
    if is_text(column):
        if _has_byte(column, b","):
            column = pc.replace_substring(column, ",", ".")
        try:
            column = column.cast(pa.float64())
        except pa.ArrowInvalid:
            column = pc.if_else(pc.match_substring_regex(column, NUMBER), column, None)
            column = pc.replace_substring(column, "\N{MINUS SIGN}", "-")
    try:
        return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowNotImplementedError:
        return np.full(len(column), np.nan)


def _has_byte(column: pa.Array, byte: bytes) -> bool:
    """Whether the text's buffer holds it anywhere, which is far quicker than asking each cell."""
    return byte in column.buffers()[2].to_pybytes()


def _objects(column: pa.Array) -> np.ndarray:
    if is_text(column) and not column.null_count:
        return np.array(column.to_numpy(zero_copy_only=False), dtype=str)
    return np.fromiter(column.to_pylist(), dtype=object, count=len(column))
