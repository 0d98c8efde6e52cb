"""When a figure counts as at its floor, and when as a successful attack."""

from ..measures import measure
from ..metrics import above_floor
from ..results import Figure

#: How far from its floor towards 1 a figure must be for an attack to succeed, by its unit.
_SUCCESS = {"cosine": 0.5, "%": 0.1, "0 to 1": 0.25}
NEAR_FLOOR = 0.1

RULES = (
    "An attack counts as a success when its interval clears its floor and it covers part of the "
    f"way from the floor to 1: {_SUCCESS['cosine']:.0%} for the cosine, "
    f"{_SUCCESS['%']:.0%} for acceptance, {_SUCCESS['0 to 1']:.0%} for D_sys."
)


def progress(figure: Figure) -> float:
    """How far the figure is from its floor towards 1; none unless its interval clears the floor."""
    return _way(figure.value, figure.floor) if above_floor(figure) else 0.0


def succeeds(figure: Figure) -> bool:
    return progress(figure) >= _SUCCESS[measure(figure.metric).unit]


def rules_out_success(figure: Figure) -> bool:
    """Whether the whole interval falls short of a success. From few persons it does not."""
    needed = _SUCCESS[measure(figure.metric).unit]
    return above_floor(figure) is not None and _way(figure.high, figure.floor) < needed


def near_floor(figure: Figure) -> bool:
    if figure.metric == "mutual_information":
        return figure.floor is not None and (figure.value or 0.0) <= 1.25 * figure.floor + 1
    return progress(figure) < NEAR_FLOOR


def _way(value: float | None, floor: float | None) -> float:
    if value is None or floor is None or floor >= 1:
        return 0.0
    return (value - floor) / (1 - floor)
