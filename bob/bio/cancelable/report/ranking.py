"""Which scheme is the most accurate, as far as the paired intervals tell."""

from .checks import misreading, not_recognising
from .view import View

_ROUNDING = 1e-9


def by_accuracy(view: View) -> dict[str, float]:
    """The EER of each scheme that has one and recognises, the lowest first."""
    if misreading(view):
        return {}
    eers = {
        scheme: eer
        for scheme in view.candidates
        if (eer := view.value(scheme, view.scenario, "eer")) is not None
        and not not_recognising(view, scheme)
    }
    return dict(sorted(eers.items(), key=lambda item: item[1]))


def leaders(view: View) -> list[str]:
    """The scheme of lowest EER and those that cannot be told from it; none if nothing tells.

    Each difference must be from that very scheme, which those of merged runs may not be.
    """
    eers = by_accuracy(view)
    if len(eers) < 2 or view.scenario != "stolen":
        return []
    first, *others = eers
    if view.error(first):
        return []
    found = [first]
    for scheme in others:
        paired = view.figure(scheme, "stolen", "eer_minus_best")
        if paired is None or paired.value is None or paired.low is None:
            return []
        if abs(paired.value - (eers[scheme] - eers[first])) > _ROUNDING:
            return []
        if paired.low <= 0:
            found.append(scheme)
    return found
