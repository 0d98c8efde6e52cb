"""One figure against another: accuracy against inversion, and figures against a parameter."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.lines import Line2D

from ..measures import measure
from ..results import BASELINE, Figure, SchemeInfo, family, scheme_order
from .style import Grid, Looks, bars, label, scheme_handles
from .verdicts import inversion
from .view import View
from .wording import at_least

_UNPROTECTED: dict[str, Any] = {"color": "black", "linewidth": 0.8, "label": "Unprotected EER"}
_FLOOR: dict[str, Any] = {"color": "#777777", "linestyle": ":", "label": "Floor: no template"}
_SWEPT = (
    ("stolen", "eer", "EER, stolen token"),
    ("stolen", "fnmr", "FNMR, stolen token"),
    ("stolen", "fmr", "FMR, stolen token"),
    ("stolen", "inversion_cosine", "Inversion"),
    ("stolen", "mutual_information", "Mutual information"),
    ("per-sample", "d_sys", "D_sys"),
)

type Series = dict[float, str]
"""The scheme at each value of a parameter, the other parameters being equal."""


def draw_tradeoff(view: View, look: Looks) -> Drawing | None:
    """Each scheme's stolen-token EER against the cosine that its verdict rests on."""
    points = {
        scheme: (eer, cosine)
        for scheme in view.candidates
        if (eer := view.measured(scheme, "stolen", "eer"))
        and (cosine := inversion(view, scheme).figure)
    }
    if not points:
        return None
    baseline = view.value(BASELINE, "normal", "eer")
    floors = [cosine.floor for _, cosine in points.values() if cosine.floor is not None]
    legend = scheme_handles(view, points, look, linestyle="")
    legend += [Line2D([], [], **_UNPROTECTED)] * (baseline is not None)
    legend += [Line2D([], [], **_FLOOR)] * bool(floors)
    drawing, (ax,) = Grid().draw(1, legend)
    for scheme, (eer, cosine) in points.items():
        (x, dx), (y, dy) = bars([eer]), bars([cosine])
        ax.errorbar(x, y, dy, dx, elinewidth=0.7, markersize=5, **look[scheme])
    if baseline is not None:
        ax.axvline(100 * baseline, **_UNPROTECTED)
    if floors:
        ax.axhline(max(floors), **_FLOOR)
    ax.set(xlabel="EER with a stolen token (%)", ylabel="Inversion (cosine)")
    ax.set_xlim(left=0)
    ax.set_ylim(top=1.03)
    ax.grid(True)
    return drawing


def draw_strength(view: View, look: Looks) -> Drawing | None:
    """FNMR against the measured bits of guessing, along each sweep of ``secret_bits``."""
    lines = _sweeps(view).get("secret_bits", [])
    points = [
        {
            secret: figures
            for secret, scheme in series.items()
            if len(figures := view.all_measured(scheme, "stolen", "guess_bits", "fnmr")) == 2
        }
        for series in lines
    ]
    if not any(points):
        return None
    styles, legend = _series_looks(view, lines, "secret_bits", look)
    drawing, (ax,) = Grid().draw(1, legend)
    for found, style in zip(points, styles, strict=True):
        (x, dx), (y, dy) = (bars(pair[side] for pair in found.values()) for side in (0, 1))
        ax.errorbar(x, y, dy, dx, elinewidth=0.7, **style)
        for (secret, (guess, _)), *place in zip(found.items(), x, y, strict=True):
            text = f"{secret:g}" + " \N{RIGHTWARDS ARROW}" * at_least(guess)
            ax.annotate(text, (place[0], place[1]), (4, -9), textcoords="offset points", size=7.5)
    ax.set(xlabel="Measured strength (bits of guessing)", ylabel="FNMR with a stolen token (%)")
    ax.margins(0.12)
    ax.set_ylim(bottom=0)
    ax.grid(True)
    return drawing


def draw_sweeps(view: View, look: Looks) -> Iterator[tuple[str, Drawing]]:
    """A drawing for each parameter that takes several values."""
    for parameter, lines in _sweeps(view).items():
        schemes = [scheme for series in lines for scheme in series.values()]
        panels = [p for p in _SWEPT if any(view.measured(s, *p[:2]) for s in schemes)]
        if not panels:
            continue
        styles, legend = _series_looks(view, lines, parameter, look)
        drawing, axes = Grid(min(len(panels), 2), 1.7, left=0.52).draw(len(panels), legend)
        for ax, (scenario, metric, name) in zip(axes, panels, strict=True):
            for series, style in zip(lines, styles, strict=True):
                found = {
                    x: f for x, s in series.items() if (f := _swept(view, s, scenario, metric))
                }
                y, dy = bars(found.values())
                ax.errorbar(list(found), y, dy if found else None, elinewidth=0.7, **style)
            _sweep_axis(ax, parameter, sorted({x for series in lines for x in series}))
            ax.set_ylabel(f"{name} ({measure(metric).unit})", size=7.5)
            ax.set_ylim(min(0, ax.dataLim.ymin), 1.08 * ax.get_ylim()[1])
        yield parameter, drawing


def _swept(view: View, scheme: str, scenario: str, metric: str) -> Figure | None:
    """An inversion that is not assessed has no point, which would read as resistance."""
    if metric == "inversion_cosine":
        return inversion(view, scheme).figure
    return view.measured(scheme, scenario, metric)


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


def _series_looks(
    view: View, lines: list[Series], parameter: str, look: Looks
) -> tuple[list[dict[str, Any]], list[Line2D]]:
    """The line properties of each series, and their legend."""
    styles = [_series_look(series, lines, look) for series in lines]
    names = [view.name(next(iter(series.values())), without=parameter) for series in lines]
    return styles, [Line2D([], [], label=n, **s) for n, s in zip(names, styles, strict=True)]


def _series_look(series: Series, lines: list[Series], look: Looks) -> dict[str, Any]:
    """The family's looks, handed out in turn to its lines."""
    colour = look[next(iter(series.values()))]["color"]
    kin = [line for line in lines if look[next(iter(line.values()))]["color"] == colour]
    return [style for style in look.values() if style["color"] == colour][kin.index(series)]


def _sweep_axis(ax: Axes, parameter: str, values: list[float]) -> None:
    if values[0] > 0 and values[-1] >= 4 * values[0]:
        ax.set_xscale("log")
    ticks = values[:: len(values) // 6 + 1]
    ax.set_xticks(ticks, [f"{value:g}" for value in ticks])
    ax.minorticks_off()
    ax.set_xlabel(label(parameter, 25, 1))
    ax.grid(True)
