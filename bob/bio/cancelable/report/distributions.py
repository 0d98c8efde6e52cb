"""Score distributions, and D(s) over them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter1d

from .._runtime.files import atomic
from ..measures import measure
from .style import Grid, house_style, label, rendered

Columns = Mapping[str, Sequence[float]]

_MATED: dict[str, Any] = {"facecolor": "#0072B255", "edgecolor": "#0072B2", "label": "Mated"}
_NON_MATED: dict[str, Any] = {
    "facecolor": "#E69F0066",
    "edgecolor": "#B87F00",
    "label": "Non-mated",
}
_LINKABILITY: dict[str, Any] = {"color": "black", "linewidth": 0.8, "label": "D(s), from 0 to 1"}


class Panel(NamedTuple):
    """A ``scores`` curve, its heading, and the D_sys and floor that go with it."""

    heading: str
    columns: Columns
    d_sys: float | None = None
    floor: float | None = None


def draw_distributions(title: str, panels: Sequence[Panel]) -> Figure:
    """The two distributions of each panel, under D(s) where the curve has it."""
    linkability = any("d" in panel.columns for panel in panels)
    legend: list[Any] = [Patch(**_MATED), Patch(**_NON_MATED)]
    legend += [Line2D([], [], **_LINKABILITY)] if linkability else []
    across = 3 if len(panels) in (5, 6, 9) else min(len(panels), 4)
    height = 3.4 if across == 1 else 1.75 if linkability else 1.35
    above = 0.42 if linkability else 0.3
    grid = Grid(across, height, left=0.35 if linkability else 0.2, below=0.38, above=above)
    figure, axes = grid.draw(title, len(panels), legend)
    for position, (ax, panel) in enumerate(zip(axes, panels, strict=True)):
        _draw_heading(ax, panel, 116 // across)
        _draw_panel(ax, panel.columns)
        ax.xaxis.set_major_locator(MaxNLocator(4 if across > 1 else 8, steps=[1, 2, 5, 10]))
        if position >= len(panels) - across:
            ax.set_xlabel("Score", fontsize=7, labelpad=1)
    return figure


def save_distributions(path: Path, title: str, panel: Panel) -> None:
    """Write one panel, in the format that the file's suffix names."""
    with house_style():
        content = rendered(draw_distributions(title, [panel]), path.suffix[1:].lower())
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def _draw_heading(ax: Axes, panel: Panel, width: int) -> None:
    heading = label(panel.heading, width)
    size = 6.5 if "\n" in heading else 8
    ax.set_title(heading, fontsize=size, pad=3 if panel.d_sys is None else 13)
    if panel.d_sys is not None:
        unit = measure("d_sys")
        text = rf"$D_{{sys}}$ {unit.text(panel.d_sys)}"
        text += "" if panel.floor is None else f", floor {unit.text(panel.floor)}"
        ax.text(0.5, 1.03, text, transform=ax.transAxes, ha="center", size=7, parse_math=True)


def _draw_panel(ax: Axes, columns: Columns) -> None:
    centres = np.asarray(columns["score"], dtype=float)
    step = (centres[1] - centres[0] if len(centres) > 1 else 0) or 1e-3
    shown = _without_comb(np.add(columns["mated"], columns["non_mated"]))
    sides = np.array([columns["non_mated"], columns["mated"]])[:, shown]
    if "d" in columns:  # D(s) is about their ratio, so they keep their bins and share a scale.
        x = np.repeat(centres[0] + step * (np.arange(len(centres) + 1) - 0.5), 2)[1:-1]
        sides = np.repeat(sides, 2, axis=1) / sides.max()
        ax.plot(x, np.repeat(np.take(columns["d"], shown), 2), **_LINKABILITY)
    else:
        x, sides = centres, gaussian_filter1d(sides, len(centres) / 80, axis=1)
        sides /= sides.max(axis=1, keepdims=True)
    for heights, look in zip(sides, (_NON_MATED, _MATED), strict=True):
        ax.fill_between(x, heights, linewidth=0.6, **look)
    ax.spines["left"].set_visible("d" in columns)
    ax.set_yticks([0, 1] if "d" in columns else [])
    ax.set_ylim(0, 1.04)


def _without_comb(pooled: np.ndarray) -> np.ndarray:
    """The bin to draw in the place of each.

    A short template has fewer possible scores than there are bins, which leaves regular gaps.
    Those take the nearest occupied bin, and wider gaps stay empty.
    """
    bins, occupied = np.arange(len(pooled)), np.flatnonzero(pooled)
    if len(occupied) < 5:
        return bins
    nearest = occupied[np.abs(bins[:, None] - occupied).argmin(axis=1)]
    reach = (np.median(np.diff(occupied)) + 1) // 2
    return np.where(np.abs(nearest - bins) <= reach, nearest, bins)
