"""Detection error trade-off curves, on normal deviate scales."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from ..measures import percent
from ..results import BASELINE
from .style import Grid, Looks, label, scheme_handles
from .view import SCENARIO_TITLES, View, scheme_title

_HIGHEST = 0.9


def draw_det(view: View, look: Looks) -> tuple[Figure, str]:
    """The normal and stolen-token panels, and a remark on the curves that cannot be seen."""
    schemes = [s for s in view.schemes if _curve(view, s, "normal") or _curve(view, s, "stolen")]
    grid = Grid(2, 3.3, left=0.62)
    figure, axes = grid.draw(f"DET curves: {view.title}", 2, scheme_handles(schemes, look))
    remarks = []
    for ax, scenario in zip(axes, ("normal", "stolen"), strict=True):
        _frame(ax, view, SCENARIO_TITLES[scenario])
        unseen: dict[str, list[str]] = {}
        for scheme in schemes:
            if reason := _draw_curve(ax, view, scheme, scenario, look):
                unseen.setdefault(reason, []).append(scheme_title(scheme))
        said = " ".join(f"Not visible because {why}: {', '.join(s)}." for why, s in unseen.items())
        if said:
            box = {"facecolor": "white", "edgecolor": "#cccccc", "linewidth": 0.5, "pad": 2}
            place: dict[str, Any] = {"transform": ax.transAxes, "ha": "right", "va": "top"}
            ax.text(0.98, 0.98, label(said, 48, 8), fontsize=6.5, bbox=box, **place)
            remarks.append(f"{SCENARIO_TITLES[scenario]}: {said[0].lower()}{said[1:]}")
    return figure, " ".join(remarks)


def _curve(view: View, scheme: str, scenario: str) -> dict[str, list[float]] | None:
    return view.curves.get((scheme, "normal" if scheme == BASELINE else scenario, "det"))


def _frame(ax: Axes, view: View, title: str) -> None:
    ax.set(title=title, xlabel="False match rate (%)", ylabel="False non-match rate (%)")
    ax.grid(True)
    # One false match is no rate, so that axis stops sooner; one false non-match still shows.
    axes = (
        (ax.xaxis, ax.set_xlim, math.floor(math.log10(view.info.non_mated + 1))),
        (ax.yaxis, ax.set_ylim, math.ceil(math.log10(view.info.mated + 1))),
    )
    for axis, set_limits, resolved in axes:
        decades = min(max(resolved, 2), 6)
        crowded = axis is ax.xaxis and decades > 4
        ticks = [10.0**-n for n in range(decades, 1, -2 if crowded else -1)] + [0.05, 0.2, 0.5, 0.8]
        axis.set_ticks(ndtri(ticks), [percent(tick) for tick in ticks])
        set_limits(ndtri(ticks[0]), ndtri(_HIGHEST))


def _draw_curve(ax: Axes, view: View, scheme: str, scenario: str, look: Looks) -> str:
    """Draw a scheme's curve, and say why it cannot be seen if it cannot."""
    curve = _curve(view, scheme, scenario)
    if curve is None:
        return ""
    if view.value(scheme, "normal" if scheme == BASELINE else scenario, "eer") == 0:
        return "EER is 0"
    x, y = (ndtri(np.clip(curve[rate], 1e-12, 1 - 1e-12)) for rate in ("fmr", "fnmr"))
    markers = 0.02 * (len(ax.lines) % 8), 0.16
    ax.plot(x, y, markevery=markers, ms=3.5, zorder=2 + (scheme == BASELINE), **look[scheme])
    inside = (x >= ax.get_xlim()[0]) & (y >= ax.get_ylim()[0])
    return "" if inside.any() else "its errors are too few"
