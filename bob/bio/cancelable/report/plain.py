"""The answer and the tables as text for a terminal."""

import textwrap

from tabulate import tabulate

from ..measures import Measure
from ..results import Results
from .advice import advice, warnings
from .cells import Cell, Column, ResultTable
from .checks import checks
from .flags import flags
from .kinds import KINDS
from .leaderboard import brief_tables, leaderboard
from .tables import all_tables
from .verdicts import NO_PROOF
from .view import View, views

_WIDTH = 100
_PROSE_WIDTH = 80
_NARROWEST_LABEL = 14
_PAD = "\0"  # A space that tabulate does not strip. No printable text holds it.


def answer(results: Results) -> str:
    """For each data set, any warnings, one table of the schemes, and what follows from it."""
    return "\n\n".join(block for view in views(results) for block in _answer(view) if block)


def text_tables(results: Results) -> str:
    """The tables, flags and checks as plain text. Of the inversions it shows the strongest."""
    data = views(results)
    tables = [table for table in all_tables(data) if table.kind != "attacks"]
    pieces = [
        piece for table in tables for shown in table.to_show() for piece in _narrow_enough(shown)
    ]
    blocks = [*map(_as_text, pieces), *filter(None, map(_flags_and_checks, data))]
    return "\n\n".join([*blocks, _wrapped(NO_PROOF)])


def _answer(view: View) -> list[str]:
    outcomes = {check.outcome for check in checks(view)}
    passed = "\nCheck passed: the controls gave their known answers." * (outcomes == {"passed"})
    return [
        "\n".join(_wrapped(f"! {warning}") for warning in warnings(view)),
        _as_text(leaderboard(view), stack=False) + passed,
        *(_as_text(table, stack=False) for table in brief_tables(view)),
        _wrapped(" ".join(advice(view)), ""),
    ]


def _narrow_enough(table: ResultTable) -> list[ResultTable]:
    """The table, cut between columns into as many as a terminal needs."""
    count = len(table.columns)
    if count == 1 or _excess(_grid(table, "\n", _NARROWEST_LABEL)) <= 0:
        return [table]
    halves = map(table.only, (slice(count // 2), slice(count // 2, None)))
    return [piece for half in halves for piece in _narrow_enough(half)]


def _as_text(table: ResultTable, *, stack: bool = True) -> str:
    """Where a table is too wide, small print goes below the values if it may, and labels wrap."""
    separator = "\n" if stack and _excess(_grid(table, " ")) > 0 else " "
    longest = max((len(_label(table, row)) for row in range(len(table.rows))), default=0)
    room = max(longest - max(_excess(_grid(table, separator)), 0), _NARROWEST_LABEL)
    number = KINDS[table.kind].number
    caption = f"Table {number}. {table.caption}" if number else table.caption
    lower = all(column.measure.better == "lower" for column in table.columns)
    lines = [_wrapped(caption + " (lower is better)" * lower), _grid(table, separator, room)]
    lines += [_wrapped(f"({table.marks((note,))}) {note}") for note in table.notes]
    if key := table.key(("spread", "published")):
        lines.append(_wrapped(key, ""))
    return "\n".join(lines)


def _excess(grid: str) -> int:
    return max(map(len, grid.splitlines())) - _WIDTH


def _label(table: ResultTable, row: int) -> str:
    return _marked(table, table.rows[row].labels[0], table.rows[row].notes)


def _grid(table: ResultTable, separator: str, room: int = 10**6) -> str:
    headings = [*table.corner, *map(_heading, table.columns)]
    depth = max(heading.count("\n") for heading in headings)
    headings = [f"{_PAD}\n" * (depth - heading.count("\n")) + heading for heading in headings]
    widths = [
        max((len(row.cells[i].text(column.measure)) for row in table.rows), default=0)
        for i, column in enumerate(table.columns)
    ]
    rows = [
        [textwrap.fill(_label(table, position), room), *row.labels[1:]]
        + [
            _cell(table, cell, shown, separator, width)
            for (cell, shown), width in zip(table.cells(row), widths, strict=True)
        ]
        for position, row in enumerate(table.rows)
    ]
    # The headings go in as a row, since tabulate would widen every column for real ones.
    rule, *lines, _ = tabulate([headings, *rows], disable_numparse=True).split("\n")
    lines.insert(depth + 1, rule)
    return "\n".join(line.replace(_PAD, " ").rstrip() for line in lines)


def _heading(column: Column) -> str:
    shown = column.measure
    lines = [column.span, *textwrap.wrap(shown.title, 15), f"({shown.unit})"]
    return "\n".join(filter(None, lines))


def _cell(table: ResultTable, cell: Cell, shown: Measure, separator: str, width: int) -> str:
    value = cell.text(shown)
    if value and separator == " ":
        value = value.rjust(width, _PAD)
    if cell.remark:
        said = " ".join(filter(None, (value, *cell.details(shown).values(), cell.remark)))
        return _marked(table, said, cell.notes)
    return separator.join([_marked(table, value, cell.notes), *cell.details(shown).values()])


def _marked(table: ResultTable, text: str, notes: tuple[str, ...]) -> str:
    return f"{text} ({table.marks(notes)})" if notes else text


def _flags_and_checks(view: View) -> str:
    lines = [f"! {view.name(s)} failed: {view.error(s)}" for s in view.schemes if view.error(s)]
    lines += [f"! {view.name(s)}: {' '.join(f)}" for s in view.candidates if (f := flags(view, s))]
    lines += [f"Check {check.outcome}. {check.text}" for check in checks(view)]
    return "\n".join([f"Flags and checks: {view.title}", *map(_wrapped, lines)]) if lines else ""


def _wrapped(text: str, indent: str = "  ") -> str:
    return textwrap.fill(text, _PROSE_WIDTH, subsequent_indent=indent, break_on_hyphens=False)
