"""What a table is made of, whatever it is written as."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, groupby, pairwise

from ..measures import Measure
from ..paper import published
from ..results import Figure
from .kinds import KINDS
from .view import printable
from .wording import at_least

_WIDEST = 8
_KEY = {
    "interval": "Brackets hold 95% intervals from resampling persons.",
    "floor": "The floor is what a scheme that leaks nothing would score on this data.",
    "spread": "Values are means over keys, and sd is their standard deviation.",
    "published": f"Published figures are not measured here: they are from {published.PAPER}.",
}


@dataclass(frozen=True)
class Column:
    """``span`` is a heading that it shares with its neighbours."""

    measure: Measure
    span: str = ""


@dataclass(frozen=True)
class Cell:
    """Numbers as in ``results.csv``, the paper's figure as it is printed, and notes.

    ``remark`` follows the value or stands in its place, and ``alarm`` marks a bad one.
    """

    value: float | None = None
    low: float | None = None
    high: float | None = None
    floor: float | None = None
    spread: float | None = None
    published: str = ""
    notes: tuple[str, ...] = ()
    at_least: bool = False
    remark: str = ""
    alarm: bool = False

    @classmethod
    def of(cls, figure: Figure | None) -> Cell:
        if figure is None:
            return cls()
        numbers = figure.value, figure.low, figure.high, figure.floor
        return cls(*numbers, notes=footnotes(figure.note), at_least=at_least(figure))

    def text(self, shown: Measure) -> str:
        if self.value is None:
            return "" if self.remark else "n/a" if self.notes else "-"
        return "at least " * self.at_least + shown.text(self.value)

    def details(self, shown: Measure) -> dict[str, str]:
        """The small print under the value, by its kind."""
        found = {}
        if self.value is not None:
            if self.low is not None and self.high is not None:
                found["interval"] = f"[{shown.text(self.low)}, {shown.text(self.high)}]"
            if self.floor is not None:
                found["floor"] = f"floor {shown.text(self.floor)}"
            if self.spread is not None:
                found["spread"] = f"sd {shown.text(self.spread)}"
        if self.published:
            found["published"] = f"published {self.published}"
        return found


@dataclass(frozen=True)
class Row:
    """``labels`` name it, one for each of the table's ``corner``."""

    labels: tuple[str, ...]
    cells: list[Cell]
    notes: tuple[str, ...] = ()
    scheme: str = ""


@dataclass(frozen=True)
class ResultTable:
    """A table of one kind, on one data set or on all. ``name`` is the stem of its files."""

    kind: str
    name: str
    dataset: str
    columns: list[Column]
    rows: list[Row]
    corner: tuple[str, ...] = ("Scheme",)
    preface: str = ""

    @cached_property
    def notes(self) -> list[str]:
        """The distinct notes, in reading order."""
        by_row = (chain(row.notes, *(cell.notes for cell in row.cells)) for row in self.rows)
        return list(dict.fromkeys(chain.from_iterable(by_row)))

    @property
    def caption(self) -> str:
        return ": ".join(filter(None, (KINDS[self.kind].title, self.dataset)))

    @property
    def spans(self) -> list[tuple[str, int]]:
        """The headings that span columns, with their widths; none if no column has one."""
        runs = groupby(column.span for column in self.columns)
        spans = [(span, len(list(members))) for span, members in runs]
        return spans if any(span for span, _ in spans) else []

    def cells(self, row: Row) -> list[tuple[Cell, Measure]]:
        return [(cell, c.measure) for cell, c in zip(row.cells, self.columns, strict=True)]

    def only(self, columns: slice) -> ResultTable:
        rows = [replace(row, cells=row.cells[columns]) for row in self.rows]
        return replace(self, columns=self.columns[columns], rows=rows)

    def to_show(self) -> list[ResultTable]:
        """The table for a reader: cut into its spans if it is wide, and with common notes once."""
        widths = [width for _, width in self.spans] if len(self.columns) > _WIDEST else []
        edges = [0, *accumulate(widths or [len(self.columns)])]
        return [self.only(slice(*ends))._common_notes_once() for ends in pairwise(edges)]

    def _common_notes_once(self) -> ResultTable:
        """A note that every figure has is said once, and marks none."""
        noted = [c.notes for row in self.rows for c in row.cells if c.value is not None]
        common = [note for note in self.notes if noted[1:] and all(note in n for n in noted)]
        if not common:
            return self

        def plain(cell: Cell) -> Cell:
            own = tuple(note for note in cell.notes if note not in common)
            return cell if cell.value is None else replace(cell, notes=own)

        rows = [replace(row, cells=[*map(plain, row.cells)]) for row in self.rows]
        preface = " ".join(
            [*(f"All figures: {note.rstrip('.')}." for note in common), self.preface]
        )
        return replace(self, rows=rows, preface=preface.strip())

    def marks(self, notes: tuple[str, ...]) -> str:
        """The letters by which a cell refers to its notes."""
        indices = map(self.notes.index, notes)
        return ",".join(chr(ord("a") + i % 26) * (i // 26 + 1) for i in indices)

    def key(self, kinds: tuple[str, ...] = tuple(_KEY)) -> str:
        """What the table and its small print mean."""
        cells = chain.from_iterable(map(self.cells, self.rows))
        used = {kind for cell, shown in cells for kind in cell.details(shown)}
        return " ".join(filter(None, [self.preface, *(_KEY[k] for k in kinds if k in used)]))


def footnotes(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(printable(text) for text in texts if text))
