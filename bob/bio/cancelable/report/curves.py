"""Error curves: DET and open-set identification on normal deviate scales, and the CMC."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from scipy.special import ndtri

from ..measures import percent
from ..results import BASELINE
from .style import Grid, Looks, label, scheme_handles
from .view import View

_HIGHEST = 0.9

type Points = dict[str, tuple[Any, Any]]
"""Each scheme's rates of false acceptance and of false rejection."""


def draw_det(view: View, scenario: str, look: Looks) -> tuple[Drawing, str] | None:
    """The DET curves, and a remark on those that cannot be seen."""
    points = _points(view, scenario, "det", "fmr", "fnmr")
    counts = view.info.non_mated, view.info.mated
    titles = "False match rate (%)", "False non-match rate (%)"
    return _draw_errors(view, points, counts, titles, look) if points else None


def draw_open_set(view: View, scenario: str, look: Looks) -> tuple[Drawing, str] | None:
    points = _points(view, scenario, "open_set", "fpir", "fnir")
    probes = view.info.samples - view.info.subjects
    titles = "False-positive identification rate (%)", "False-negative identification rate (%)"
    return _draw_errors(view, points, (probes, probes), titles, look) if points else None


def draw_cmc(view: View, scenario: str, look: Looks) -> tuple[Drawing, str] | None:
    curves = {s: curve for s in view.compared if (curve := view.curve(s, scenario, "cmc"))}
    if not curves:
        return None
    drawing, (ax,) = Grid().draw(1, scheme_handles(view, curves, look))
    ax.set_xscale("log")
    for scheme, curve in curves.items():
        _plot(ax, curve["rank"], 100 * np.asarray(curve["rate"]), scheme, look)
    last = max(max(curve["rank"]) for curve in curves.values())
    steps = (1, 2, 5) if last <= 500 else (1,)
    ticks = [step * 10**n for n in range(8) for step in steps if step * 10**n <= last]
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.minorticks_off()
    ax.set(xlabel="Rank", ylabel="Identification rate (%)", xlim=(1, max(last, 2)))
    ax.grid(True)
    return drawing, ""


def _points(view: View, scenario: str, kind: str, x: str, y: str) -> Points:
    """Each scheme's curve; a scheme that decides has one point."""
    found: Points = {}
    for scheme in view.compared:
        if view.fact(scheme, "decides"):
            if len(rates := view.all_measured(scheme, scenario, x, y)) == 2:
                found[scheme] = [rates[0].value], [rates[1].value]
        elif curve := view.curve(scheme, scenario, kind):
            # A line to where all or none are accepted would show points that no threshold gives.
            both = np.array([curve[x], curve[y]])
            first, second = both[:, (both % 1).any(axis=0)]
            found[scheme] = first, second
    return found


def _draw_errors(
    view: View, points: Points, counts: tuple[int, int], titles: tuple[str, str], look: Looks
) -> tuple[Drawing, str]:
    legend = scheme_handles(view, points, look)
    for handle, scheme in zip(legend, points, strict=True):
        if view.fact(scheme, "decides"):
            handle.set_linestyle("")
    drawing, (ax,) = Grid(height=2.9, left=0.5).draw(1, legend)
    ax.set(xlabel=titles[0], ylabel=titles[1])
    _frame(ax, *counts)
    left, bottom = ax.get_xlim()[0], ax.get_ylim()[0]
    remarks = defaultdict(list)
    for scheme, rates in points.items():
        x, y = (ndtri(np.clip(rate, 1e-12, 1 - 1e-12)) for rate in rates)
        seen = ((x >= left) & (y >= bottom)).any()
        if view.fact(scheme, "decides"):
            x, y = np.clip(x, *ax.get_xlim()), np.clip(y, *ax.get_ylim())
            ax.plot(x, y, ms=6, clip_on=False, zorder=4, **look[scheme])
            why = "" if seen else "On the edge, with too few errors for the scale"
        else:
            _plot(ax, x, y, scheme, look)
            why = "" if seen else "Not visible, with too few errors"
        if why:
            remarks[why].append(view.name(scheme))
    said = " ".join(f"{why}: {', '.join(names)}." for why, names in remarks.items())
    if said:
        box = {"facecolor": "white", "edgecolor": "#cccccc", "linewidth": 0.5, "pad": 2}
        place: dict[str, Any] = {"transform": ax.transAxes, "ha": "right", "va": "top"}
        ax.text(0.98, 0.98, label(said, 44, 6), fontsize=7, bbox=box, **place)
    return drawing, said


def _frame(ax: Axes, non_mated: int, mated: int) -> None:
    ax.grid(True)
    # One false match is no rate, so that axis stops sooner; one false non-match still shows.
    axes = (
        (ax.xaxis, ax.set_xlim, math.floor(math.log10(max(non_mated, 0) + 1))),
        (ax.yaxis, ax.set_ylim, math.ceil(math.log10(max(mated, 0) + 1))),
    )
    for axis, set_limits, resolved in axes:
        decades = min(max(resolved, 2), 6)
        crowded = axis is ax.xaxis and decades > 4
        ticks = [10.0**-n for n in range(decades, 1, -2 if crowded else -1)] + [0.05, 0.2, 0.5, 0.8]
        axis.set_ticks(ndtri(ticks), [percent(tick) for tick in ticks])
        set_limits(ndtri(ticks[0]), ndtri(_HIGHEST))


def _plot(ax: Axes, x: Any, y: Any, scheme: str, look: Looks) -> None:
    markers = (0.02 * (len(ax.lines) % 8), 0.16) if len(x) > 1 else None
    ax.plot(x, y, markevery=markers, ms=3.2, zorder=2 + (scheme == BASELINE), **look[scheme])
