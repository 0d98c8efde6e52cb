"""The figures of a report, drawn and rendered."""

from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure

from .._runtime.files import file_name
from .det import draw_det
from .distributions import Panel, draw_distributions
from .style import Looks, house_style, rendered
from .tradeoffs import draw_sweeps, draw_tradeoff
from .view import SCENARIO_TITLES, View, printable, scheme_title

#: The title of each kind of figure, and how to read it.
KINDS = {
    "det": (
        "DET curves",
        "As in the paper's Figure 3. Nearer the lower left corner is better.",
    ),
    "scores": (
        "Score distributions",
        "Each distribution is smoothed a little and scaled to its own peak. The less the two "
        "overlap, the better.",
    ),
    "linkability": (
        "D(s)",
        "Each sample has its own key. The more the two distributions overlap, the better. D(s) "
        "shows the scores that would link two templates; in the thin tails it is mostly noise.",
    ),
    "tradeoff": (
        "Accuracy against inversion",
        "A scheme in the lower left corner would keep accuracy and resist inversion. "
        "Bars are 95% intervals.",
    ),
    "sweep": ("Parameter sweeps", "Bars are 95% intervals, where a figure has one."),
}


@dataclass(frozen=True)
class Chart:
    """A rendered figure. ``name`` is the stem of its files."""

    kind: str
    name: str
    caption: str
    png: bytes
    pdf: bytes


def all_charts(views: list[View], look: Looks) -> list[Chart]:
    """Every figure that the results have curves or values for."""
    charts = []
    with house_style():
        for view in views:
            for kind, variant, figure, remark in _drawings(view, look):
                name = "_".join(filter(None, (f"{kind}-{view.slug}", variant)))
                caption = f"{view.title}. {remark}".strip()
                files = rendered(figure, "png"), rendered(figure, "pdf")
                charts.append(Chart(kind, name, caption, *files))
    return charts


def _drawings(view: View, look: Looks) -> Iterator[tuple[str, str, Figure, str]]:
    if any(kind == "det" for _, _, kind in view.curves):
        yield "det", "", *draw_det(view, look)
    for scenario, title in SCENARIO_TITLES.items():
        drawn = [s for s in view.schemes if (s, scenario, "scores") in view.curves]
        panels = [_panel(view, scheme, scenario) for scheme in drawn]
        if panels and scenario == "per-sample":
            yield "linkability", "", draw_distributions(f"D(s): {view.title}", panels), ""
        elif panels:
            figure = draw_distributions(f"Scores, {title.lower()}: {view.title}", panels)
            yield "scores", scenario, figure, f"{title}."
    if tradeoff := draw_tradeoff(view, look):
        yield "tradeoff", "", tradeoff, ""
    for parameter, figure in draw_sweeps(view, look):
        yield "sweep", file_name(parameter), figure, f"Sweep of {printable(parameter)}."


def _panel(view: View, scheme: str, scenario: str) -> Panel:
    d_sys = view.measured(scheme, scenario, "d_sys")
    figures = (d_sys.value, d_sys.floor) if d_sys else ()
    return Panel(scheme_title(scheme), view.curves[scheme, scenario, "scores"], *figures)
