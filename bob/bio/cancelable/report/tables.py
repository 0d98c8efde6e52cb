"""What the tables hold, whatever they are written as."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby

from ..measures import SPREAD, Measure, measure
from ..paper import published
from ..results import BASELINE
from .view import SCENARIO_TITLES, View, printable, scheme_title


@dataclass(frozen=True)
class Column:
    measure: Measure
    group: str = ""


@dataclass(frozen=True)
class Cell:
    """Numbers as in ``results.csv``, the paper's figure as it is printed, and notes."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    floor: float | None = None
    spread: float | None = None
    published: str = ""
    notes: tuple[str, ...] = ()

    def text(self, unit: Measure) -> str:
        if self.value is None:
            return "n/a" if self.notes else "-"
        return unit.text(self.value)

    def details(self, unit: Measure) -> dict[str, str]:
        """The small print under the value, by its kind."""
        found = {}
        if self.value is not None:
            if self.low is not None and self.high is not None:
                found["interval"] = f"[{unit.text(self.low)}, {unit.text(self.high)}]"
            if self.floor is not None:
                found["floor"] = f"floor {unit.text(self.floor)}"
            if self.spread is not None:
                found["spread"] = f"sd {unit.text(self.spread)}"
        if self.published:
            found["published"] = f"published {self.published}"
        return found


@dataclass(frozen=True)
class Row:
    label: str
    cells: list[Cell]
    notes: tuple[str, ...] = ()
    scheme: str = ""


@dataclass(frozen=True)
class Table:
    """A table of one kind, on one data set or on all. ``name`` is the stem of its files."""

    kind: str
    name: str
    dataset: str
    columns: list[Column]
    rows: list[Row]
    corner: str = "Scheme"

    @cached_property
    def notes(self) -> list[str]:
        """The distinct notes, in reading order."""
        by_row = (chain(row.notes, *(cell.notes for cell in row.cells)) for row in self.rows)
        return list(dict.fromkeys(chain.from_iterable(by_row)))

    @property
    def title(self) -> str:
        return KINDS[self.kind][0]

    @property
    def caption(self) -> str:
        return f"{self.title}: {self.dataset}" if self.dataset else self.title

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The headings that span columns, with their spans; none if no column has one."""
        runs = groupby(column.group for column in self.columns)
        spans = [(group, len(list(members))) for group, members in runs]
        return spans if any(group for group, _ in spans) else []

    def marks(self, notes: tuple[str, ...]) -> str:
        """The letters by which a cell refers to its notes."""
        indices = map(self.notes.index, notes)
        return ",".join(chr(ord("a") + i % 26) * (i // 26 + 1) for i in indices)

    def key(self, kinds: tuple[str, ...] = ("interval", "floor", "spread", "published")) -> str:
        """What the small print of this table means."""
        used = {
            kind
            for row in self.rows
            for column, cell in zip(self.columns, row.cells, strict=True)
            for kind in cell.details(column.measure)
        }
        return " ".join(_KEY[kind] for kind in kinds if kind in used)


_KEY = {
    "interval": "Brackets hold 95% intervals from resampling subjects.",
    "floor": "The floor is what a scheme that leaks nothing would score on this data.",
    "spread": "Values are means over keys, and sd is their standard deviation.",
    "published": f"Published figures are not measured here: they are from {published.PAPER}.",
}

#: The title of each kind of table, the paper's number for it, and how to read it.
KINDS = {
    "datasets": (
        "Data sets",
        "I",
        "Each pair is counted once. The EER is that of cosine scores on the embeddings.",
    ),
    "recognition": (
        "Recognition",
        "II",
        "In the normal scenario each subject has a key, which itself tells subjects apart. "
        "With a stolen token all share one key, so only the biometric does.",
    ),
    "unlinkability": (
        "Unlinkability",
        "III",
        "Each sample has its own key, and templates are linked by the scheme's own comparator. "
        "A figure at its floor rules out that one way of linking.",
    ),
    "irreversibility": (
        "Irreversibility",
        "IV",
        "Mutual information between embeddings and templates, taken as Gaussian after PCA. "
        "It sees linear dependence alone, and does not rank how exactly a scheme is inverted.",
    ),
    "inversion": (
        "Inversion with a known key",
        "",
        "The cosine between the recovered and the true embedding, and how often the recovered one "
        "is accepted: by the unprotected system, and by the scheme after the victim takes a new "
        "key. The floor is an adversary who has no template.",
    ),
    "attacks": (
        "Inversion by each attack",
        "",
        "The learned attack treats a scheme as a black box; the others use its structure.",
    ),
    "linkage": (
        "Linkage attacks",
        "",
        "D_sys when templates are inverted with their keys and then compared, and the worst D_sys "
        "of the linkage functions that need no key.",
    ),
    "cost": (
        "Template size and protection time",
        "",
        "Time on one core to protect one sample. The fewer samples share a key, the more of it "
        "goes on turning keys into parameters.",
    ),
    "other": ("Other figures", "", "The figures of results.csv that no table above holds."),
}


def all_tables(views: list[View]) -> list[Table]:
    """Every table that has a row, kind after kind."""
    tables = [_datasets(views), *(table for view in views for table in _tables_of(view))]
    return sorted((t for t in tables if t.rows), key=lambda table: list(KINDS).index(table.kind))


def _tables_of(view: View) -> Iterator[Table]:
    layout = {
        kind: view.columns(kind) for kind in KINDS if kind not in ("datasets", "cost", "other")
    }
    placed = {key for keys in layout.values() for key in keys}
    placed |= {(scenario, metric + SPREAD) for scenario, metric in placed}
    layout["other"] = sorted({key[1:] for key in view.figures} - placed)
    for kind, keys in layout.items():
        yield _figures(view, kind, keys)
    yield _cost(view)


def _figures(view: View, kind: str, keys: list[tuple[str, str]]) -> Table:
    present = {key[1:] for key in view.figures}
    keys = [key for key in keys if key in present]
    grouped = kind == "other" or len({scenario for scenario, _ in keys}) > 1
    columns = [
        Column(measure(metric), SCENARIO_TITLES.get(scenario, scenario) if grouped else "")
        for scenario, metric in keys
    ]
    rows = [
        _row(view, scheme, [_cell(view, scheme, *key) for key in keys])
        for scheme in view.schemes
        if any((scheme, *key) in view.figures for key in keys)
        or (keys and view.error(scheme) and KINDS[kind][1])
    ]
    return Table(kind, f"{kind}-{view.slug}", view.title, columns, rows)


def _row(view: View, scheme: str, cells: list[Cell]) -> Row:
    error = view.error(scheme)
    return Row(scheme_title(scheme), cells, _notes(error and f"Failed: {error}"), scheme)


def _cell(view: View, scheme: str, scenario: str, metric: str) -> Cell:
    place = view.info.source, scheme, scenario, metric
    figure = view.figures.get(place[1:])
    if figure is None:
        return Cell(published=published.printed(*place), notes=_notes(published.caveat(*place)))
    spread = view.figures.get((scheme, scenario, metric + SPREAD))
    return Cell(
        *(figure.value, figure.low, figure.high, figure.floor),
        spread.value if spread else None,
        published.printed(*place),
        _notes(figure.note, spread.note if spread else "", published.caveat(*place)),
    )


def _notes(*texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(printable(text) for text in texts if text))


def _datasets(views: list[View]) -> Table:
    counts = ("Samples", "Features", "Subjects", "Mated pairs", "Non-mated pairs")
    columns = [Column(Measure(title, "count", 0, better="")) for title in counts]
    columns.append(Column(replace(measure("eer"), title="Unprotected EER")))
    return Table("datasets", "datasets", "", columns, [*map(_dataset, views)], "Data set")


def _dataset(view: View) -> Row:
    info = view.info
    subjects, mated, non_mated, eer = published.DATASETS.get(info.source, [""] * 4)
    counting = _notes(published.COUNT_NOTES.get(info.source, ""))
    cells = [
        Cell(info.samples),
        Cell(info.features),
        Cell(info.subjects, published=subjects),
        Cell(info.mated, published=mated),
        Cell(info.non_mated, published=non_mated, notes=counting),
        replace(_cell(view, BASELINE, "normal", "eer"), published=eer),
    ]
    return Row(view.title, cells, _notes(*info.notes))


def _cost(view: View) -> Table:
    details = [view.details[scheme] for scheme in view.schemes if scheme in view.details]
    scenarios = [s for s in SCENARIO_TITLES if any(s in info.seconds for info in details)]
    columns = [Column(Measure("Template size", "bits", 0))]
    columns += [Column(Measure(SCENARIO_TITLES[s], "microseconds", 1), "Time") for s in scenarios]
    rows = [
        _row(
            view,
            info.scheme,
            [Cell(info.template_bits)]
            + [Cell(1e6 * info.seconds[s] if s in info.seconds else None) for s in scenarios],
        )
        for info in details
        if info.template_bits is not None or info.seconds
    ]
    return Table("cost", f"cost-{view.slug}", view.title, columns, rows)
