"""Each group's error rates at the shared threshold."""

from matplotlib.figure import Figure as Drawing

from ..measures import measure
from .style import Grid, Looks, bars, label, scheme_handles
from .view import View

MAX_GROUPS = 16

_RATES = ("fmr", "fnmr")
_NAME = 0.16


def draw_groups(view: View, look: Looks) -> Drawing | None:
    """A band for each group with a point for each scheme, unless the groups are too many."""
    schemes = [s for s in view.compared if any(view.of_groups(s, view.scenario, r) for r in _RATES)]
    if not schemes or len(view.groups) > MAX_GROUPS:
        return None
    bands = len(view.groups)
    points = min(0.07 * len(schemes), 5 / bands)  # In inches, under each group's name.
    band_height = _NAME + points + 0.04
    legend = scheme_handles(view, schemes, look, linestyle="")
    for handle in legend:
        handle.set_marker(handle.get_marker() or ".")
    drawing, axes = Grid(2, 0.42 + bands * band_height, left=0.2).draw(2, legend)
    for ax, rate in zip(axes, _RATES, strict=True):
        for position, (scheme, handle) in enumerate(zip(schemes, legend, strict=True)):
            figures = view.of_groups(scheme, view.scenario, rate)
            offset = (_NAME + points * (position + 0.5) / len(schemes)) / band_height
            y = [view.groups.index(figure.group) + offset for figure in figures]
            x, dx = bars(figures)
            style = {**look[scheme], "linestyle": "", "marker": handle.get_marker()}
            ax.errorbar(x, y, xerr=dx if figures else None, elinewidth=0.7, ms=3.2, **style)
        for band, group in enumerate(view.groups):
            ax.axhline(band, color="#999999", linewidth=0.5)
            place = ax.get_yaxis_transform()
            ax.text(0.02, band + 0.03 / band_height, label(group, 24, 1), transform=place, va="top")
        ax.set(xlabel=f"{measure(rate).title} (%)", ylim=(bands, 0), yticks=[])
        ax.set_xlim(left=0)
        ax.grid(True)
    return drawing
