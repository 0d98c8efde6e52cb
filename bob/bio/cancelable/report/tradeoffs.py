"""One figure against another: accuracy against inversion, and figures against a parameter."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.lines import Line2D

from ..measures import measure
from ..results import BASELINE, Figure, SchemeInfo, family, scheme_order
from .style import Grid, Looks, label, scheme_handles
from .view import SCENARIO_TITLES, UP_TO_SIGN, View, scheme_title

_UNPROTECTED: dict[str, Any] = {"color": "black", "linewidth": 0.8, "label": "Unprotected EER"}
_FLOOR: dict[str, Any] = {"color": "#777777", "linestyle": ":", "label": "Floor: no template"}
_UNSIGNED: dict[str, Any] = {"linestyle": ":", "linewidth": 0.7, "fillstyle": "none", "ms": 6}
_SWEPT = (
    ("stolen", "eer", "EER"),
    ("stolen", "inversion_cosine", "Inversion"),
    ("stolen", "mutual_information", "Mutual information"),
    ("per-sample", "d_sys", "Linkability"),
)

Series = dict[float, str]
"""The scheme at each value of a parameter, the other parameters being equal."""


def draw_tradeoff(view: View, look: Looks) -> Drawing | None:
    """Each scheme's stolen-token EER against the cosine of its strongest inversion."""
    points = {
        scheme: (eer, cosine)
        for scheme in view.candidates
        if (eer := view.measured(scheme, "stolen", "eer"))
        and (cosine := view.measured(scheme, "stolen", "inversion_cosine"))
    }
    if not points:
        return None
    baseline = view.value(BASELINE, "normal", "eer")
    floors = [cosine.floor for _, cosine in points.values() if cosine.floor is not None]
    legend = scheme_handles(points, look, linestyle="")
    legend += [Line2D([], [], **_UNPROTECTED)] * (baseline is not None)
    legend += [Line2D([], [], **_FLOOR)] * bool(floors)
    title = f"Accuracy against inversion: {view.title}"
    figure, (ax,) = Grid(1, 3.1, left=0.65, above=0.05).draw(title, 1, legend)
    for scheme, (eer, cosine) in points.items():
        (x, dx), (y, dy) = _bars([eer]), _bars([cosine])
        ax.errorbar(x, y, dy, dx, elinewidth=0.7, markersize=6, **look[scheme])
        if unsigned := view.value(scheme, "stolen", UP_TO_SIGN):
            ax.plot(x * 2, [*y, unsigned], markevery=[1], **(look[scheme] | _UNSIGNED))
            ax.annotate("up to sign", (x[0], unsigned), (5, -2), textcoords="offset points", size=7)
    if baseline is not None:
        ax.axvline(100 * baseline, **_UNPROTECTED)
    if floors:
        ax.axhline(max(floors), **_FLOOR)
    ax.set_xlabel("EER with a stolen token (%, lower is better)")
    ax.set_ylabel("Inversion (cosine, lower is better)")
    ax.set_xlim(left=0)
    ax.set_ylim(top=1.03)
    ax.grid(True)
    return figure


def draw_sweeps(view: View, look: Looks) -> Iterator[tuple[str, Drawing]]:
    """A figure for each parameter that takes several values."""
    for parameter, lines in _sweeps(view).items():
        schemes = [scheme for series in lines for scheme in series.values()]
        panels = [p for p in _SWEPT if any(view.measured(s, *p[:2]) for s in schemes)]
        styles = [_series_look(series, lines, look) for series in lines]
        legend = [
            Line2D([], [], label=_series_title(series, parameter), **style)
            for series, style in zip(lines, styles, strict=True)
        ]
        title = f"Sweep of {parameter}: {view.title}"
        figure, axes = Grid(2, 2.2, left=0.7).draw(title, len(panels), legend)
        for ax, (scenario, metric, name) in zip(axes, panels, strict=True):
            for series, style in zip(lines, styles, strict=True):
                found = {
                    x: f for x, s in series.items() if (f := view.measured(s, scenario, metric))
                }
                y, dy = _bars(list(found.values()))
                ax.errorbar(list(found), y, dy if found else None, elinewidth=0.7, **style)
            _sweep_axis(ax, parameter, sorted({x for series in lines for x in series}))
            ax.set_title(f"{name}, {SCENARIO_TITLES[scenario].lower()}")
            ax.set_ylabel(measure(metric).legend)
            ax.set_ylim(min(0, ax.dataLim.ymin), 1.08 * ax.get_ylim()[1])
        if panels:
            yield parameter, figure


def _bars(figures: list[Figure]) -> tuple[list[float], list[list[float]]]:
    """Values in their unit, and how far their intervals reach below and above them."""
    values, below, above = [], [], []
    for figure in figures:
        scale, value = measure(figure.metric).scale, figure.value or 0.0
        values.append(scale * value)
        below.append(0 if figure.low is None else scale * max(value - figure.low, 0))
        above.append(0 if figure.high is None else scale * max(figure.high - value, 0))
    return values, [below, above]


def _sweeps(view: View) -> dict[str, list[Series]]:
    groups: dict[tuple[str, str, str], Series] = defaultdict(dict)
    for info in (view.details[s] for s in view.candidates if s in view.details):
        for name, value in info.parameters.items():
            if isinstance(value, int | float) and not isinstance(value, bool):
                groups[name, info.family, _others(info, name)][value] = info.scheme
    found = defaultdict(list)
    for (name, _, _), series in groups.items():
        if len(series) > 1:
            found[name].append(dict(sorted(series.items())))
    return {name: sorted(lines, key=_plainest_first) for name, lines in found.items()}


def _plainest_first(series: Series) -> tuple[Any, int]:
    scheme = max(series.values(), key=len)
    return scheme_order(family(scheme)), scheme.count(":")


def _others(info: SchemeInfo, swept: str) -> str:
    return repr(sorted((name, value) for name, value in info.parameters.items() if name != swept))


def _series_title(series: Series, parameter: str) -> str:
    parts = next(iter(series.values())).split(":")
    return scheme_title(":".join(part for part in parts if not part.startswith(f"{parameter}=")))


def _series_look(series: Series, lines: list[Series], look: Looks) -> dict[str, Any]:
    """The family's looks, handed out in turn to its lines."""
    colour = look[next(iter(series.values()))]["color"]
    kin = [line for line in lines if look[next(iter(line.values()))]["color"] == colour]
    return [style for style in look.values() if style["color"] == colour][kin.index(series)]


def _sweep_axis(ax: Axes, parameter: str, values: list[float]) -> None:
    if values[0] > 0 and values[-1] >= 4 * values[0]:
        ax.set_xscale("log")
    ticks = values[:: len(values) // 9 + 1]
    ax.set_xticks(ticks, [f"{value:g}" for value in ticks])
    ax.minorticks_off()
    ax.set_xlabel(label(parameter, 40, 1))
    ax.grid(True)
