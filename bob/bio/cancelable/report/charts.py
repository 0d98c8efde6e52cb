"""The figures of a report, drawn and rendered: one column wide, without titles or controls."""

from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure as Drawing

from .._runtime.files import file_name
from ..results import BASELINE
from .curves import draw_cmc, draw_det, draw_open_set
from .distributions import Panel, draw_distributions
from .groups import draw_groups
from .style import Looks, house_style, rendered
from .tradeoffs import draw_strength, draw_sweeps, draw_tradeoff
from .view import SCENARIO_TITLES, View, printable

MAX_PANELS = 24

#: The title of each kind of figure, and how to read it.
KINDS = {
    "det": (
        "DET curves",
        "As in the paper's Figure 3. Nearer the lower left corner is better. A scheme that decides "
        "is one point.",
    ),
    "tradeoff": (
        "Accuracy against inversion",
        "A scheme in the lower left corner would keep accuracy and resist inversion. Bars are 95% "
        "intervals. A scheme whose inversion is not assessed is left out.",
    ),
    "strength": (
        "Accuracy against strength",
        "Each point is labelled with its nominal secret bits. An arrow marks a strength that is "
        "only a lower bound. Bars are 95% intervals.",
    ),
    "cmc": ("CMC curves", "The share of probes whose own subject is within each rank."),
    "open-set": ("Open-set identification", "Nearer the lower left corner is better."),
    "group-rates": (
        "Error rates by group",
        "At one threshold for all groups. Bars are 95% intervals.",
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
    "sweep": ("Parameter sweeps", "Bars are 95% intervals, where a figure has one."),
}
_CURVES = {
    "det": ("det", draw_det),
    "cmc": ("cmc", draw_cmc),
    "open-set": ("open_set", draw_open_set),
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
            for kind, variant, drawing, remark in _drawings(view, look):
                name = "_".join(filter(None, (f"{kind}-{view.slug}", variant)))
                caption = f"{view.title}. {remark}".strip()
                files = rendered(drawing, "png"), rendered(drawing, "pdf")
                charts.append(Chart(kind, name, caption, *files))
    return charts


def _drawings(view: View, look: Looks) -> Iterator[tuple[str, str, Drawing, str]]:
    for kind, (saved, draw) in _CURVES.items():
        for scenario in _scenarios(view, saved):
            if drawn := draw(view, scenario, look):
                yield kind, scenario, drawn[0], f"{SCENARIO_TITLES[scenario]}. {drawn[1]}"
    for scenario in _scenarios(view, "scores"):
        if drawn := _distributions(view, scenario):
            yield "scores", scenario, drawn[0], f"{SCENARIO_TITLES[scenario]}. {drawn[1]}"
    if drawn := _distributions(view, "per-sample"):
        yield "linkability", "", *drawn
    for kind, single in (("tradeoff", draw_tradeoff), ("strength", draw_strength)):
        if drawing := single(view, look):
            yield kind, "", drawing, ""
    if drawing := draw_groups(view, look):
        yield "group-rates", "", drawing, f"{SCENARIO_TITLES[view.scenario]}."
    for parameter, drawing in draw_sweeps(view, look):
        yield "sweep", file_name(parameter), drawing, f"Sweep of {printable(parameter)}."


def _scenarios(view: View, kind: str) -> list[str]:
    """Where accuracy is judged, and the normal scenario if a scheme has such a curve there."""
    normal = any((s, "normal", kind) in view.curves for s in view.compared if s != BASELINE)
    return list(dict.fromkeys([view.scenario, *["normal"] * normal]))


def _distributions(view: View, scenario: str) -> tuple[Drawing, str] | None:
    panels = []
    for scheme in view.compared:
        if curve := view.curve(scheme, scenario, "scores"):
            d_sys = view.measured(scheme, scenario, "d_sys")
            figures = (d_sys.value, d_sys.floor) if d_sys else ()
            panels.append(Panel(view.name(scheme), curve, *figures))
    remark = f"The first {MAX_PANELS} of {len(panels):,}." * (len(panels) > MAX_PANELS)
    return (draw_distributions(panels[:MAX_PANELS]), remark) if panels else None
