"""The tables as LaTeX, which needs the booktabs and graphicx packages."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from ..measures import Measure
from .tables import Cell, Table
from .view import printable

_ESCAPES = {
    **{c: "\\" + c for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
}
#: Letters that pdflatex sets in its default font encoding.
_LATIN = re.compile("[ -~ßøØæÆœŒłŁ]|[A-Za-z][\u0300-\u0303\u0308\u030a\u0327]")
_LINES_A_PAGE = 34
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def escape(text: str) -> str:
    """Text that pdflatex prints as it is; a character that it lacks becomes its code point."""
    escaped = "".join(_ESCAPES.get(c, c) for c in printable(text, _settable))
    return re.sub("-(?=-)", "-{}", escaped).replace(r"D\_sys", r"$D_\mathrm{sys}$")


def as_latex(table: Table) -> str:
    """The table as a float to ``\\input``, or as several where one would overrun a page."""
    deepest = max(
        len(cell.details(column.measure))
        for row in table.rows
        for cell, column in zip(row.cells, table.columns, strict=True)
    )
    step = _LINES_A_PAGE // (1 + deepest)
    starts = range(0, len(table.rows), step)
    parts = [_float(replace(table, rows=table.rows[i : i + step]), first=not i) for i in starts]
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx}", *parts, ""])


def _float(table: Table, *, first: bool) -> str:
    arrows = any(column.measure.better for column in table.columns)
    key = [escape(table.key()), r"$\downarrow$: lower is better." if arrows else ""]
    notes = [f"{_marks(table, (note,))}{escape(note)}" for note in table.notes]
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escape(table.caption)}}}\label{{tab:{table.name}}}"
        if first
        else rf"\caption{{{escape(table.caption)}, continued}}",
        r"\smallskip" + _FIT,
        rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
        r"\toprule",
        *_head(table),
        r"\midrule",
        "\n\\addlinespace[2pt]\n".join(_body(table)),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\parbox{\linewidth}{\footnotesize\raggedright",
        "\\par\n".join(filter(None, [" ".join(filter(None, key)), *notes])) + "}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def document(tables: list[Table]) -> str:
    """A document that shows every table."""
    lines = [r"\documentclass{article}", r"\usepackage{booktabs,graphicx}", r"\begin{document}"]
    for _, same_kind in groupby(tables, key=lambda table: table.kind):
        lines += [*(rf"\input{{{table.name}}}" for table in same_kind), r"\clearpage"]
    return "\n".join([*lines, r"\end{document}", ""])


def _settable(character: str) -> bool:
    return character < "\u017f" and bool(_LATIN.fullmatch(unicodedata.normalize("NFD", character)))


def _head(table: Table) -> list[str]:
    spans, rules, first = [""], [], 2
    for group, width in table.groups:
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{escape(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    titles = _line([escape(table.corner), *(_title(column.measure) for column in table.columns)])
    return [_line(spans), "".join(rules), titles] if rules else [titles]


def _title(unit: Measure) -> str:
    arrow = r" $\downarrow$" if unit.better else ""
    words = textwrap.wrap(unit.title, 12, break_long_words=False, break_on_hyphens=False)
    return _stack([*map(escape, words), f"({escape(unit.unit)}){arrow}"], "b")


def _body(table: Table) -> list[str]:
    return [
        _line(
            [escape(row.label) + _marks(table, row.notes)]
            + [
                _cell(table, cell, column.measure)
                for cell, column in zip(row.cells, table.columns, strict=True)
            ]
        )
        for row in table.rows
    ]


def _cell(table: Table, cell: Cell, unit: Measure) -> str:
    value = cell.text(unit)
    value = _marks(table, cell.notes) + ("--" if value == "-" else _signed(value))
    small = [rf"{{\scriptsize {_signed(text)}}}" for text in cell.details(unit).values()]
    return _stack([value, *small], "t") if small else value


def _signed(numbers: str) -> str:
    return re.sub(r"(?<!e)-", "$-$", numbers)


def _marks(table: Table, notes: tuple[str, ...]) -> str:
    return rf"\textsuperscript{{{table.marks(notes)}}}\," if notes else ""


def _stack(lines: list[str], anchor: str) -> str:
    return (
        rf"\begin{{tabular}}[{anchor}]{{@{{}}r@{{}}}}" + r"\\[-2pt]".join(lines) + r"\end{tabular}"
    )


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
