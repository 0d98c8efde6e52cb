"""The tables as LaTeX, which needs the booktabs and graphicx packages."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from ..measures import Measure
from .cells import Cell, ResultTable, Row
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
    "µ": r"$\mu$",
}
#: Letters that pdflatex sets in its default font encoding.
_LATIN = re.compile("[ -~µßøØæÆœŒłŁ]|[A-Za-z][\u0300-\u0303\u0308\u030a\u0327]")
_LINES_A_PAGE = 34
_CHARACTERS_A_COLUMN = 72
_ARROWS = {"lower": r"$\downarrow$", "higher": r"$\uparrow$"}
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def escape(text: str) -> str:
    """Text that pdflatex prints as it is; a character that it lacks becomes its code point."""
    escaped = "".join(_ESCAPES.get(c, c) for c in printable(text, _settable))
    return re.sub("-(?=-)", "-{}", escaped).replace(r"D\_sys", r"$D_\mathrm{sys}$")


def as_latex(table: ResultTable) -> str:
    """The table as a float to ``\\input``, or as several where one would overrun a page."""
    deepest = max(len(_small_print(*cell)) for row in table.rows for cell in table.cells(row))
    step = _LINES_A_PAGE // (1 + deepest)
    starts = range(0, len(table.rows), step)
    pieces = [replace(t, rows=t.rows[i : i + step]) for t in table.to_show() for i in starts]
    floats = [_float(piece, first=not i) for i, piece in enumerate(pieces)]
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx}", *floats, ""])


def _float(table: ResultTable, *, first: bool) -> str:
    directions = {column.measure.better for column in table.columns}
    key = [escape(table.key())]
    key += [f"{arrow}: {way} is better." for way, arrow in _ARROWS.items() if way in directions]
    kind = "table" if table.kind == "answer" or _width(table) <= _CHARACTERS_A_COLUMN else "table*"
    notes = [f"{_marks(table, (note,))}{escape(note)}" for note in table.notes]
    lines = [
        rf"\begin{{{kind}}}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{escape(table.caption)}}}\label{{tab:{table.name}}}"
        if first
        else rf"\caption{{{escape(table.caption)}, continued}}",
        r"\smallskip" + _FIT,
        rf"\begin{{tabular}}{{{'l' * len(table.corner)}{'r' * len(table.columns)}}}",
        r"\toprule",
        *_head(table),
        r"\midrule",
        "\n\\addlinespace[2pt]\n".join(_row(table, row) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\par\smallskip\parbox{\linewidth}{\scriptsize\raggedright",
        "\\par\n".join(filter(None, [" ".join(filter(None, key)), *notes])) + "}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines)


def document(tables: list[ResultTable]) -> str:
    """A document that shows every table."""
    lines = [r"\documentclass{article}", r"\usepackage{booktabs,graphicx}", r"\begin{document}"]
    for _, same_kind in groupby(tables, key=lambda table: table.kind):
        lines += [*(rf"\input{{{table.name}}}" for table in same_kind), r"\clearpage"]
    return "\n".join([*lines, r"\end{document}", ""])


def _width(table: ResultTable) -> int:
    """About how many characters wide it is. A wide table spans both columns of a page."""
    labels = max(len(" ".join(row.labels)) for row in table.rows)
    return labels + 13 * len(table.columns)


def _settable(character: str) -> bool:
    return character < "\u017f" and bool(_LATIN.fullmatch(unicodedata.normalize("NFD", character)))


def _head(table: ResultTable) -> list[str]:
    spans, rules, first = [""] * len(table.corner), [], len(table.corner) + 1
    for span, width in table.spans:
        spans.append(rf"\multicolumn{{{width}}}{{c}}{{{escape(span)}}}")
        if span:
            rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    titles = _line([*map(escape, table.corner), *(_title(c.measure) for c in table.columns)])
    return [_line(spans), "".join(rules), titles] if rules else [titles]


def _title(shown: Measure) -> str:
    words = textwrap.wrap(shown.title, 12, break_long_words=False, break_on_hyphens=False)
    return _stack(
        [*map(escape, words), f"({escape(shown.unit)}) {_ARROWS.get(shown.better, '')}"], "b"
    )


def _row(table: ResultTable, row: Row) -> str:
    label, *others = map(escape, row.labels)
    if table.kind == "answer":  # It must fit one column, whatever a scheme is called.
        label = _stack([*map(escape, textwrap.wrap(row.labels[0], 18))], "t", "l")
    cells = (_cell(table, *cell) for cell in table.cells(row))
    return _line([label + _marks(table, row.notes), *others, *cells])


def _cell(table: ResultTable, cell: Cell, shown: Measure) -> str:
    value = cell.text(shown)
    lines = [] if not value else ["--" if value == "-" else _signed(value)]
    if cell.remark == "best":
        lines = [rf"\textbf{{{lines[0]}}}"]
    lines += [rf"{{\scriptsize {text}}}" for text in _small_print(cell, shown)]
    lines[0] = _marks(table, cell.notes) + lines[0]
    return _stack(lines, "t") if lines[1:] else lines[0]


def _small_print(cell: Cell, shown: Measure) -> list[str]:
    remarks = cell.remark.split(", ") if cell.remark else []
    return [*map(_signed, cell.details(shown).values()), *map(escape, remarks)]


def _signed(numbers: str) -> str:
    return re.sub(r"(?<!e)-", "$-$", numbers)


def _marks(table: ResultTable, notes: tuple[str, ...]) -> str:
    return rf"\textsuperscript{{{table.marks(notes)}}}\," if notes else ""


def _stack(lines: list[str], anchor: str, side: str = "r") -> str:
    body = r"\\[-1pt]".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
