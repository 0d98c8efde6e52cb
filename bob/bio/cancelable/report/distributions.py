"""Score distributions, and D(s) over them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter1d

from .._runtime.files import atomic
from .._runtime.outputs import Kind
from ..measures import measure
from .style import MAKER, Grid, house_style, label, rendered

Columns = Mapping[str, Sequence[float]]

_MATED: dict[str, Any] = {"facecolor": "#0072B255", "edgecolor": "#0072B2", "label": "Mated"}
_NON_MATED: dict[str, Any] = {
    "facecolor": "#E69F0066",
    "edgecolor": "#B87F00",
    "label": "Non-mated",
}
_LINKABILITY: dict[str, Any] = {"color": "black", "linewidth": 0.8, "label": "D(s)"}


class Panel(NamedTuple):
    """A ``scores`` curve, its heading, and the D_sys and floor that go with it."""

    heading: str
    columns: Columns
    d_sys: float | None = None
    floor: float | None = None


def _is_plot(path: Path) -> bool:
    content = path.read_bytes()
    undated_pdf = content.startswith(b"%PDF") and b"/CreationDate" not in content
    from_first_release = (undated_pdf and b"Matplotlib" in content) or b"<!-- D(s): " in content
    return MAKER.encode() in content or from_first_release


PLOT = Kind("a plot", _is_plot)


def draw_distributions(panels: Sequence[Panel]) -> Drawing:
    """The two distributions of each panel, under D(s) where the curve has it."""
    linkability = any("d" in panel.columns for panel in panels)
    legend: list[Any] = [Patch(**_MATED), Patch(**_NON_MATED)]
    legend += [Line2D([], [], **_LINKABILITY)] if linkability else []
    across = min(len(panels), 2)
    above = 0.39 if linkability else 0.26
    height = above + (2.1 if across == 1 else 0.85)
    grid = Grid(across, height, left=0.22 if linkability else 0.14, below=0.3, above=above)
    drawing, axes = grid.draw(len(panels), legend)
    for position, (ax, panel) in enumerate(zip(axes, panels, strict=True)):
        _draw_heading(ax, panel, 64 // across)
        _draw_panel(ax, panel.columns)
        ax.xaxis.set_major_locator(MaxNLocator(8 // across, steps=[1, 2, 5, 10]))
        if position >= len(panels) - across:
            ax.set_xlabel("Score", fontsize=7.5)
    return drawing


def save_distributions(path: Path, title: str, panel: Panel) -> None:
    """Write one panel, in the format that the file's suffix names."""
    with house_style():
        drawing = draw_distributions([panel._replace(heading=panel.heading or title)])
        content = rendered(drawing, path.suffix[1:].lower())
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def _draw_heading(ax: Axes, panel: Panel, width: int) -> None:
    heading = label(panel.heading, width)
    ax.set_title(
        heading, fontsize=7 if "\n" in heading else 8, pad=3 if panel.d_sys is None else 12
    )
    if panel.d_sys is not None:
        shown = measure("d_sys")
        text = rf"$D_{{sys}}$ {shown.text(panel.d_sys)}"
        text += "" if panel.floor is None else f", floor {shown.text(panel.floor)}"
        place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
        ax.annotate(text, (0.5, 1), (0, 3), ha="center", size=7, parse_math=True, **place)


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
    ax.yaxis.set_visible("d" in columns)
    if "d" in columns:
        ax.set_yticks([0, 1])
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
