"""The tables as CSV."""

import csv
import io
from collections.abc import Iterator

from .._runtime.files import as_cell
from .cells import Cell, Column, ResultTable


def as_csv(table: ResultTable) -> str:
    """The table in its own units, unrounded, with a column for each kind of small print."""
    sheet = [("Data set", [table.dataset] * len(table.rows))] if table.dataset else []
    sheet += [
        (title, [row.labels[i] for row in table.rows]) for i, title in enumerate(table.corner)
    ]
    for i, column in enumerate(table.columns):
        sheet += _columns(column, [row.cells[i] for row in table.rows])
    if any(row.notes for row in table.rows):
        sheet.append(("Note", [" ".join(row.notes) for row in table.rows]))
    file = io.StringIO()
    for line in zip(*([title, *cells] for title, cells in sheet), strict=True):
        csv.writer(file).writerow(as_cell(c) if isinstance(c, str) else c for c in line)
    return file.getvalue()


def _columns(column: Column, cells: list[Cell]) -> Iterator[tuple[str, list]]:
    shown = column.measure
    title = ": ".join(filter(None, (column.span, shown.title)))
    for field in ("value", "low", "high", "floor", "spread"):
        values = [getattr(cell, field) for cell in cells]
        scaled = [None if x is None else float(f"{x * shown.scale:.15g}") for x in values]
        if field == "value":
            yield f"{title} ({shown.legend})", values if shown.digits == 0 else scaled
        elif any(x is not None for x in values):
            yield f"{title}, {field.replace('spread', 'sd over keys')}", scaled
    for suffix, texts in (
        ("verdict", [cell.remark for cell in cells]),
        ("published", [cell.published.replace(",", "") for cell in cells]),
        ("note", [" ".join(cell.notes) for cell in cells]),
    ):
        if any(texts):
            yield f"{title}, {suffix}", texts
