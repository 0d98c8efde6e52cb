"""Figures as the rows of a CSV file."""

import csv
from collections.abc import Iterable
from dataclasses import astuple, fields
from pathlib import Path

from .._runtime.files import as_cell, from_cell
from ..errors import InputError
from .entries import Figure

_COLUMNS = [column.name for column in fields(Figure)]


def save_figures(path: Path, figures: Iterable[Figure]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        writer.writerows(map(_cells, figures))


def load_figures(path: Path) -> list[Figure]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        try:
            header = next(rows, [])
            if header in (_COLUMNS, _COLUMNS[:-1]):  # Format 1 has no groups.
                absent = [""] * (len(_COLUMNS) - len(header))
                return [_figure(row + absent) for row in rows if row]
        except ValueError, csv.Error:
            pass
        raise InputError(
            f"{path}, line {max(rows.line_num, 1)}, is not as benchmark wrote it: the file needs "
            f"the columns {','.join(_COLUMNS)}, with commas between them and decimal points."
        )


def _cells(figure: Figure) -> list[str]:
    *labels, value, low, high, floor, note, group = astuple(figure)
    numbers = ["" if x is None else repr(float(x)) for x in (value, low, high, floor)]
    return [*map(as_cell, labels), *numbers, as_cell(note), as_cell(group)]


def _figure(cells: list[str]) -> Figure:
    dataset, scheme, scenario, metric, *numbers, note, group = map(from_cell, cells)
    value, low, high, floor = (float(cell) if cell else None for cell in numbers)
    return Figure(dataset, scheme, scenario, metric, value, low, high, floor, note, group)
