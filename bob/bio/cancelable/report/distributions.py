"""Score distributions, and D(s) over them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..files import atomic
from .measures import measure
from .style import Grid, house_style, label, rendered

Columns = Mapping[str, Sequence[float]]

_MATED: dict[str, Any] = {"facecolor": "#0072B273", "edgecolor": "#0072B2", "label": "Mated"}
_NON_MATED: dict[str, Any] = {
    "facecolor": "#E69F0073",
    "edgecolor": "#B87F00",
    "label": "Non-mated",
}
_LINKABILITY: dict[str, Any] = {"color": "black", "linewidth": 0.8, "label": "D(s), from 0 to 1"}


def draw_distributions(title: str, panels: Sequence[tuple[str, Columns]]) -> Figure:
    """A titled panel for each ``scores`` curve, with D(s) where the curve has it."""
    linkability = any("d" in columns for _, columns in panels)
    legend: list[Any] = [Patch(**_MATED), Patch(**_NON_MATED)]
    legend += [Line2D([], [], **_LINKABILITY)] if linkability else []
    across = 1 if len(panels) == 1 else 4
    height = 3.4 if across == 1 else 1.65 if linkability else 1.3
    grid = Grid(across, height, left=0.35 if linkability else 0.2, below=0.38, above=0.36)
    figure, axes = grid.draw(title, len(panels), legend)
    for position, (ax, (heading, columns)) in enumerate(zip(axes, panels, strict=True)):
        lines = [label(line, 120 // across, 2) for line in heading.split("\n")]
        ax.set_title("\n".join(lines), fontsize=7.5 if "".join(lines).count("\n") < 1 else 6, pad=3)
        _draw_panel(ax, columns)
        ax.xaxis.set_major_locator(MaxNLocator(3 if across > 1 else 8))
        if position >= len(panels) - across:
            ax.set_xlabel("Score", fontsize=7, labelpad=1)
    return figure


def save_linkability(path: Path, title: str, heading: str, columns: Columns) -> None:
    """Write one panel of D(s), in the format that the file's suffix names."""
    with house_style():
        content = rendered(draw_distributions(title, [(heading, columns)]), path.suffix[1:].lower())
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def d_sys_text(value: float | None, floor: float | None) -> str:
    unit = measure("d_sys")
    if value is None:
        return "D_sys not available"
    return f"D_sys {unit.text(value)}" + ("" if floor is None else f", floor {unit.text(floor)}")


def _draw_panel(ax: Axes, columns: Columns) -> None:
    centres = np.asarray(columns["score"], dtype=float)
    step = (centres[1] - centres[0] if len(centres) > 1 else 0) or 1e-3
    edges = centres[0] + step * (np.arange(len(centres) + 1) - 0.5)
    x = np.repeat(edges, 2)[1:-1]
    peaks = {name: max(columns[name]) or 1.0 for name in ("non_mated", "mated")}
    for (name, peak), look in zip(peaks.items(), (_NON_MATED, _MATED), strict=True):
        # Under D(s) the two share a scale, since D(s) is about their ratio.
        heights = np.divide(columns[name], max(peaks.values()) if "d" in columns else peak)
        ax.fill_between(x, np.repeat(heights, 2), linewidth=0.4, **look)
    if "d" in columns:
        ax.plot(x, np.repeat(columns["d"], 2), **_LINKABILITY)
    ax.spines["left"].set_visible("d" in columns)
    ax.set_yticks([0, 1] if "d" in columns else [])
    ax.set_ylim(0, 1.04)
