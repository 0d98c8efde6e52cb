"""The tables as text for a terminal, and as CSV."""

import csv
import io
import textwrap
from collections.abc import Iterator

from tabulate import tabulate

from .._runtime.files import as_cell
from ..measures import Measure
from ..results import Results
from .summary import NO_PROOF, control_checks, summaries
from .tables import KINDS, Cell, Column, Table, all_tables
from .view import View, views

_WIDTH = 100


def text_tables(results: Results) -> str:
    """The tables, flags and checks as plain text. Of the inversions it shows the strongest."""
    data = views(results)
    tables = [table for table in all_tables(data) if table.kind != "attacks"]
    blocks = [*map(_as_text, tables), *filter(None, map(_verdicts, data))]
    return "\n\n".join([*blocks, _wrapped(NO_PROOF)])


def as_csv(table: Table) -> str:
    """The table in its own units, unrounded, with a column for each kind of small print."""
    sheet = [("Data set", [table.dataset] * len(table.rows))] if table.dataset else []
    sheet.append((table.corner, [row.label for row in table.rows]))
    for i, column in enumerate(table.columns):
        sheet += _csv_columns(column, [row.cells[i] for row in table.rows])
    if any(row.notes for row in table.rows):
        sheet.append(("Note", [" ".join(row.notes) for row in table.rows]))
    file = io.StringIO()
    for line in zip(*([title, *cells] for title, cells in sheet), strict=True):
        csv.writer(file).writerow(as_cell(c) if isinstance(c, str) else c for c in line)
    return file.getvalue()


def _csv_columns(column: Column, cells: list[Cell]) -> Iterator[tuple[str, list]]:
    unit = column.measure
    title = ": ".join(filter(None, (column.group, unit.title)))
    for part in ("value", "low", "high", "floor", "spread"):
        values = [getattr(cell, part) for cell in cells]
        scaled = [None if x is None else float(f"{x * unit.scale:.15g}") for x in values]
        if part == "value":
            yield f"{title} ({unit.legend})", values if unit.digits == 0 else scaled
        elif any(x is not None for x in values):
            yield f"{title}, {part.replace('spread', 'sd over keys')}", scaled
    for suffix, texts in (
        ("published", [cell.published.replace(",", "") for cell in cells]),
        ("note", [" ".join(cell.notes) for cell in cells]),
    ):
        if any(texts):
            yield f"{title}, {suffix}", texts


def _as_text(table: Table) -> str:
    """Small print goes beside the values where a terminal has room, and else below them."""
    grid = _grid(table, " ")
    if max(map(len, grid.splitlines())) > _WIDTH:
        grid = _grid(table, "\n")
    number = KINDS[table.kind][1]
    caption = f"Table {number}. {table.caption}" if number else table.caption
    lower = all(column.measure.better == "lower" for column in table.columns)
    lines = [caption + (" (lower is better)" if lower else ""), grid]
    lines += [_wrapped(f"({table.marks((note,))}) {note}") for note in table.notes]
    if key := table.key(("spread", "published")):
        lines.append(_wrapped(key))
    return "\n".join(lines)


def _grid(table: Table, separator: str) -> str:
    headings = [table.corner, *map(_heading, table.columns)]
    depth = max(heading.count("\n") for heading in headings)
    headings = ["\n" * (depth - heading.count("\n")) + heading for heading in headings]
    rows = [
        [_marked(table, row.label, row.notes)]
        + [
            _cell(table, cell, column.measure, separator)
            for cell, column in zip(row.cells, table.columns, strict=True)
        ]
        for row in table.rows
    ]
    return tabulate(rows, headings, disable_numparse=True)


def _heading(column: Column) -> str:
    unit = column.measure
    lines = [column.group, *textwrap.wrap(unit.title, 13), f"({unit.unit})"]
    return "\n".join(filter(None, lines))


def _cell(table: Table, cell: Cell, unit: Measure, separator: str) -> str:
    value = _marked(table, cell.text(unit), cell.notes)
    return separator.join([value, *cell.details(unit).values()])


def _marked(table: Table, text: str, notes: tuple[str, ...]) -> str:
    return f"{text} ({table.marks(notes)})" if notes else text


def _verdicts(view: View) -> str:
    cards = summaries(view)
    lines = [f"! {s.title} failed: {s.error}" for s in cards if s.error]
    lines += [f"! {s.title}: {' '.join(s.flags)}" for s in cards if s.flags]
    lines += [f"Check {check.outcome}. {check.text}" for check in control_checks(view)]
    return "\n".join([f"Flags and checks: {view.title}", *map(_wrapped, lines)]) if lines else ""


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
