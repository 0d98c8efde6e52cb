"""The answer's table, with a row for each scheme, and the short tables that follow it."""

from collections.abc import Iterator
from dataclasses import replace

from ..measures import Measure, measure, place
from ..results import BASELINE, Figure
from .advice import attacks_line
from .cells import Cell, Column, ResultTable, Row, footnotes
from .kinds import KINDS
from .ranking import by_accuracy, leaders
from .tables import SIZE, size_cell, table_of, with_strength
from .verdicts import Verdict, inversion, linkage
from .view import SCENARIO_TITLES, View, printable

_LINKAGE = Measure("Linkage", "D_sys", 2)
_INVERSION = Measure("Inversion", "cosine", 2)
_TIME = Measure("Time", "µs", 1)
_HIGH_FLOOR = 0.25
_MARKS = {
    "best": "Best: its EER is below all others, by paired 95% intervals.",
    "tied": "Tied: its EER cannot be told from the lowest, by paired 95% intervals.",
}
_SCORED = {"trials": "listed trials", "split": "evaluation rows"}
_KEYS = {"stolen": "stolen-key", "normal": "own-key"}


def leaderboard(view: View) -> ResultTable:
    """Size, accuracy, linkage, inversion and speed side by side; the most accurate comes first."""
    best = leaders(view)
    mark = "" if not best else "best" if len(best) == 1 else "tied"
    rows = []
    for scheme in _in_order(view):
        seconds = view.details[scheme].seconds if scheme in view.details else {}
        cells = [size_cell(view, scheme), _accuracy(view, scheme, mark if scheme in best else "")]
        if scheme == BASELINE:
            cells += [Cell(), Cell()]
        else:
            cells += [_judged(verdict(view, scheme)) for verdict in (linkage, inversion)]
        cells.append(Cell(1e6 * seconds[view.scenario] if view.scenario in seconds else None))
        rows.append(Row((view.name(scheme),), cells, scheme=scheme))
    eer = replace(measure("eer"), title=f"{_KEYS[view.scenario].capitalize()} EER")
    columns = [Column(shown) for shown in (SIZE, eer, _LINKAGE, _INVERSION, _TIME)]
    return replace(table_of(view, "answer", columns, rows), preface=_preface(view, mark))


def brief_tables(view: View) -> Iterator[ResultTable]:
    """The main figures of whatever else was asked for, without their small print."""
    for kind in KINDS:
        firsts: dict[int, str] = {}
        for scenario, metric in view.places(kind):
            if scenario == view.scenario and measure(metric).brief:
                firsts.setdefault(place(metric)[1], metric)
        metrics = list(firsts.values())
        rows = [
            Row((view.name(scheme),), [*map(Cell.of, figures)], scheme=scheme)
            for scheme in _in_order(view)
            if any(figures := [view.figure(scheme, view.scenario, metric) for metric in metrics])
        ]
        if rows:
            table = table_of(view, kind, [Column(measure(metric)) for metric in metrics], rows)
            yield _bare(view, with_strength(view, table) if kind == "decisions" else table)
    if view.groups and (table := _worst_groups(view)).rows:
        yield _bare(view, table)


def _preface(view: View, mark: str) -> str:
    said = [_MARKS[mark]] if mark else []
    if scored := [
        what for option, what in _SCORED.items() if any(r.get(option) for r in view.runs)
    ]:
        said.append(f"Error rates are of the {' among the '.join(scored)}.")
    said.append("Time is to protect one sample. Attackers know the keys, unless it says keyless.")
    floors = [f.floor or 0.0 for s in view.candidates if (f := inversion(view, s).figure)]
    if (floor := max(floors, default=0.0)) >= _HIGH_FLOOR:
        said.append(f"With no template at all, they reach a cosine of {_INVERSION.text(floor)}.")
    return " ".join([*said, attacks_line(view)]).strip()


def _in_order(view: View) -> list[str]:
    baseline = [BASELINE] if BASELINE in view.schemes else []
    return list(dict.fromkeys([*baseline, *by_accuracy(view), *view.candidates]))


def _accuracy(view: View, scheme: str, mark: str) -> Cell:
    cell = Cell.of(view.figure(scheme, view.scenario, "eer"))
    if cell.low is not None:  # Otherwise its note says why it has no interval.
        cell = _without_caveats(cell)
    if view.error(scheme):  # It may have failed only later, under an attack.
        return replace(cell, notes=(), remark="failed", alarm=True)
    if view.fact(scheme, "decides"):
        rates = view.all_measured(scheme, view.scenario, "fnmr", "fmr")
        said = (f"{measure(f.metric).title} {measure(f.metric).text(f.value or 0)}" for f in rates)
        return Cell(remark=", ".join(said))
    return replace(cell, remark=mark)


def _judged(verdict: Verdict) -> Cell:
    """A criterion that is not assessed shows no figure, which would read as resistance."""
    notes = footnotes(verdict.doubt and f"Not assessed: {verdict.doubt}.")
    value = verdict.figure.value if verdict.figure else None
    return Cell(value, notes=notes, remark=verdict.word, alarm=verdict.alarm)


def _without_caveats(cell: Cell) -> Cell:
    """Only a missing figure keeps its note; the full tables have the rest."""
    return cell if cell.value is None else replace(cell, notes=())


def _bare(view: View, table: ResultTable) -> ResultTable:
    rows = [
        replace(row, cells=[replace(_without_caveats(c), low=None, floor=None) for c in row.cells])
        for row in table.rows
    ]
    scenario = SCENARIO_TITLES[view.scenario].lower() * KINDS[table.kind].by_scenario
    return replace(table, rows=rows, dataset=scenario)


def _worst_groups(view: View) -> ResultTable:
    columns, rows = [], []
    for rate in ("fmr", "fnmr"):
        highest = replace(measure(rate), title=f"Highest {measure(rate).title}")
        columns += [Column(highest), Column(measure(f"{rate}_gap"))]
    for scheme in _in_order(view):
        cells = [cell(view, scheme, rate) for rate in ("fmr", "fnmr") for cell in (_highest, _gap)]
        if any(cell != Cell() for cell in cells):
            rows.append(Row((view.name(scheme),), cells, scheme=scheme))
    table = table_of(view, "groups", columns, rows)
    if any(cell.remark for row in rows for cell in row.cells[1::2]):
        table = replace(table, preface="Wider or narrower: than unprotected, by paired intervals.")
    return table


def _highest(view: View, scheme: str, rate: str) -> Cell:
    figures = view.of_groups(scheme, view.scenario, rate)
    worst = max(figures, key=lambda figure: figure.value or 0.0, default=None)
    if worst is None:
        return Cell()
    group = printable(worst.group)
    group = group if len(group) <= 12 else f"{group[:9]}..."
    return Cell(worst.value, remark=f"in {group}" if worst.value else "")


def _gap(view: View, scheme: str, rate: str) -> Cell:
    paired = view.measured(scheme, view.scenario, f"{rate}_gap_minus_baseline")
    cell = Cell.of(view.figure(scheme, view.scenario, f"{rate}_gap"))
    return replace(cell, remark=_change(paired) if paired else "")


def _change(paired: Figure) -> str:
    if paired.low is not None and paired.low > 0:
        return "wider"
    return "narrower" if paired.high is not None and paired.high < 0 else ""
