"""What a figure supports, given its interval."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from .estimate import Estimate

_CHANCE_DEVIATIONS = 3  # A verdict reads several figures, and any of them could be high by chance.
_NEAR_CHANCE, _MAYBE_CHANCE = 0.4, 0.3


class Bounded(Protocol):
    """An :class:`Estimate`, or a figure of saved results."""

    @property
    def value(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...
    @property
    def floor(self) -> float | None: ...


def above_floor(figure: Bounded) -> bool | None:
    """Whether the whole interval lies above the floor; None if either is missing.

    Too few persons give no interval, and so no verdict.
    """
    if figure.value is None or figure.low is None or figure.floor is None:
        return None
    return figure.low > figure.floor


def near_chance(eer: Bounded) -> bool:
    """Whether an EER is about what random labels give: 40%, or 30% with 50% in its interval."""
    if eer.value is None:
        return False
    return eer.value >= _NEAR_CHANCE or (eer.value >= _MAYBE_CHANCE and (eer.high or 0) >= 0.5)


def with_chance(estimate: Estimate, draws: ArrayLike) -> Estimate:
    """Set the floor to the mean of ``draws``, which are the figure's values when nothing leaks.

    The interval reaches down to the floor while the value is within their spread.
    """
    chance = np.asarray(draws)
    floor, low = float(chance.mean()), estimate.low
    reach = floor + _CHANCE_DEVIATIONS * chance.std()
    if low is not None and estimate.value is not None and estimate.value <= reach:
        low = min(low, floor)
    return estimate._replace(low=low, floor=floor)
