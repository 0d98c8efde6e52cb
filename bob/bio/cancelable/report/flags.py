"""Where a metric of the paper looks good although an attack succeeds."""

from statistics import median

from ..results import Figure
from .checks import LINKAGE
from .floors import near_floor, succeeds
from .verdicts import inversion, strongest_cosine
from .view import View
from .wording import number


def flags(view: View, scheme: str) -> list[str]:
    return [flag for find in (_d_sys, _information) if (flag := find(view, scheme))]


def _d_sys(view: View, scheme: str) -> str:
    own = view.measured(scheme, "per-sample", "d_sys")
    attacks = filter(succeeds, view.all_measured(scheme, "per-sample", *LINKAGE))
    reached = [f"{number(figure)} {LINKAGE[figure.metric]}" for figure in attacks]
    if not (own and near_floor(own) and reached):
        return ""
    return (
        f"The paper's D_sys looks good at {number(own)}, "
        f"yet an attack reaches {' and '.join(reached)}."
    )


def _information(view: View, scheme: str) -> str:
    own, verdict = view.measured(scheme, "stolen", "mutual_information"), inversion(view, scheme)
    if not (own and verdict.alarm and verdict.figure and (why := _why_it_looks_good(view, own))):
        return ""
    return (
        f"The paper's mutual information looks good at {number(own)} ({why}), "
        f"yet an attack recovers the embedding to cosine {number(verdict.figure)}."
    )


def _why_it_looks_good(view: View, own: Figure) -> str:
    """Mutual information has no scale of its own, so it looks good only beside something."""
    if near_floor(own):
        return "near its floor"
    mine = own.value or 0.0
    nats = {
        scheme: value
        for scheme in view.candidates
        if (value := view.value(scheme, "stolen", "mutual_information")) is not None
    }
    if mine < median(nats.values()):
        return "the lowest here" if mine == min(nats.values()) else "lower than most here"
    cosines = {scheme: f.value or 0.0 for scheme in nats if (f := strongest_cosine(view, scheme))}
    for scheme, cosine in cosines.items():
        if nats[scheme] > mine and cosine < cosines[own.scheme] - 0.01:
            return f"lower than that of {view.name(scheme)}, which is inverted less exactly"
    return ""
