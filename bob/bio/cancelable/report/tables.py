"""The full tables: every figure of the results, in the table that its metric declares."""

from collections.abc import Iterator
from dataclasses import replace

from ..measures import SPREAD, Measure, measure
from ..paper import published
from ..results import BASELINE
from .cells import Cell, Column, ResultTable, Row, footnotes
from .kinds import KINDS
from .verdicts import inversion, linkage
from .view import SCENARIO_TITLES, Place, View, columns_of, printable, scenario_of

SIZE = Measure("Size", "bits", 0)
_SECRET = Measure("Nominal secret", "bits", 0, better="")
_JUDGED = {"inversion": inversion, "attacks": inversion, "linkage": linkage}


def all_tables(views: list[View]) -> list[ResultTable]:
    """Every table that has a row, kind after kind."""
    tables = [_datasets(views), *(table for view in views for table in _tables_of(view))]
    return sorted((t for t in tables if t.rows), key=lambda table: list(KINDS).index(table.kind))


def table_of(view: View, kind: str, columns: list[Column], rows: list[Row]) -> ResultTable:
    return ResultTable(kind, f"{kind}-{view.slug}", view.title, columns, rows)


def row_of(view: View, scheme: str, cells: list[Cell], *notes: str) -> Row:
    error = view.error(scheme)
    failure = error and f"Failed: {error}"
    return Row((view.name(scheme),), cells, footnotes(failure, *notes), scheme)


def size_cell(view: View, scheme: str) -> Cell:
    """The stored size, and whether it is the one that ``--bits`` asked for."""
    bits, asked = view.bits(scheme), {run.get("bits") for run in view.runs}
    wanted = asked.pop() if len(asked) == 1 else None  # Merged runs may have asked for several.
    if bits is None or scheme not in view.candidates or wanted in (None, bits):
        return Cell(bits)
    return Cell(bits, notes=(f"The nearest size to {wanted:,} bits that the scheme allows.",))


def with_strength(view: View, table: ResultTable) -> ResultTable:
    """A table of schemes that decide, with their measured strength beside the nominal one."""
    columns = [*table.columns, Column(measure("guess_bits")), Column(_SECRET)]
    rows = [
        replace(
            row,
            cells=[
                *row.cells,
                Cell.of(view.figure(row.scheme, "stolen", "guess_bits")),
                Cell(view.fact(row.scheme, "secret_bits")),
            ],
        )
        for row in table.rows
    ]
    return replace(table, columns=columns, rows=rows)


def _tables_of(view: View) -> Iterator[ResultTable]:
    for kind in KINDS:
        table = _figures(view, kind, _undeclared(view) if kind == "other" else view.places(kind))
        yield with_strength(view, table) if kind == "decisions" else table
    yield _groups(view)
    yield _cost(view)


def _undeclared(view: View) -> list[Place]:
    """What no other table holds. A spread is shown with its figure, and a verdict as such."""
    declared = {*KINDS, "verdicts"} - {"other"}
    placed = {key for key in view.figures if measure(key[2]).table in declared}
    placed |= {(scheme, scenario, metric + SPREAD) for scheme, scenario, metric in placed}
    return columns_of(figure for key, figure in view.figures.items() if key not in placed)


def _columns(places: list[Place], *, spanned: bool) -> list[Column]:
    return [
        Column(measure(metric), SCENARIO_TITLES.get(scenario, scenario) if spanned else "")
        for scenario, metric in places
    ]


def _figures(view: View, kind: str, places: list[Place]) -> ResultTable:
    as_in_paper = bool(KINDS[kind].number)
    places = places if as_in_paper else _stolen_first(places)
    # The paper shows the baseline once, under the normal scenario.
    once = as_in_paper and any(scenario == "normal" for scenario, _ in places)
    rows = []
    for scheme in view.schemes:
        keys = [
            (scheme, scenario if once else scenario_of(scheme, scenario), metric)
            for scenario, metric in places
        ]
        if any(key in view.figures for key in keys) or (
            places and view.error(scheme) and as_in_paper
        ):
            judged = kind in _JUDGED and scheme in view.candidates
            doubt = _JUDGED[kind](view, scheme).doubt if judged else ""
            cells = [_cell(view, *key) for key in keys]
            rows.append(row_of(view, scheme, cells, doubt and f"Not assessed: {doubt}."))
    return table_of(view, kind, _columns(places, spanned=KINDS[kind].by_scenario), rows)


def _stolen_first(places: list[Place]) -> list[Place]:
    return sorted(places, key=lambda place: place[0] != "stolen")


def _cell(view: View, scheme: str, scenario: str, metric: str) -> Cell:
    cell = Cell.of(view.figures.get((scheme, scenario, metric)))
    spread = Cell.of(view.figures.get((scheme, scenario, metric + SPREAD)))
    in_paper = view.info.source, scheme, scenario, metric
    notes = footnotes(*cell.notes, *spread.notes, published.caveat(*in_paper))
    return replace(cell, spread=spread.value, published=published.printed(*in_paper), notes=notes)


def _groups(view: View) -> ResultTable:
    places = _stolen_first(
        columns_of(f for f in view.by_group.values() if not f.metric.endswith(SPREAD))
    )
    rows = []
    for scheme in view.schemes:
        for group in view.groups:
            cells = []
            for place in places:
                key = scheme, group, scenario_of(scheme, place[0])
                spread = Cell.of(view.by_group.get((*key, place[1] + SPREAD))).value
                cells.append(replace(Cell.of(view.by_group.get((*key, place[1]))), spread=spread))
            if any(cell != Cell() for cell in cells):
                rows.append(Row((view.name(scheme), printable(group)), cells, scheme=scheme))
    table = table_of(view, "groups", _columns(places, spanned=True), rows)
    return replace(table, corner=("Scheme", "Group"))


def _datasets(views: list[View]) -> ResultTable:
    counts = ("Samples", "Features", "Subjects", "Mated pairs", "Non-mated pairs")
    columns = [Column(Measure(title, "count", 0, better="")) for title in counts]
    columns.append(Column(replace(measure("eer"), title="Unprotected EER")))
    return ResultTable("datasets", "datasets", "", columns, [*map(_dataset, views)], ("Data set",))


def _dataset(view: View) -> Row:
    info = view.info
    subjects, mated, non_mated, eer = published.DATASETS.get(info.source, [""] * 4)
    counting = footnotes(published.COUNT_NOTES.get(info.source, ""))
    cells = [
        Cell(info.samples),
        Cell(info.features),
        Cell(info.subjects, published=subjects),
        Cell(info.mated, published=mated),
        Cell(info.non_mated, published=non_mated, notes=counting),
        replace(_cell(view, BASELINE, "normal", "eer"), published=eer),
    ]
    return Row((view.title,), cells, footnotes(*info.notes))


def _cost(view: View) -> ResultTable:
    details = [view.details[scheme] for scheme in view.schemes if scheme in view.details]
    scenarios = [s for s in SCENARIO_TITLES if any(s in info.seconds for info in details)]
    columns = [Column(replace(SIZE, title="Template size"))]
    columns += [Column(Measure(SCENARIO_TITLES[s], "microseconds", 1), "Time") for s in scenarios]
    rows = [
        row_of(
            view,
            info.scheme,
            [size_cell(view, info.scheme)]
            + [Cell(1e6 * info.seconds[s] if s in info.seconds else None) for s in scenarios],
        )
        for info in details
        if info.template_bits is not None or info.seconds
    ]
    return table_of(view, "cost", columns, rows)
