"""What a figure supports, given its interval."""

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc

from .estimate import Estimate

_CHANCE_DEVIATIONS = 3  # A verdict reads several figures, and any of them could be high by chance.
_NEAR_CHANCE = 0.3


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
    """Whether an EER, or an FMR, is so high that nobody is told from anybody else."""
    return eer.value is not None and eer.value >= _NEAR_CHANCE


def exceeds_rate(errors: int, trials: int, rate: float, chance: float) -> bool:
    """Whether independent trials at that rate give so many errors less often than ``chance``."""
    return bool(errors and rate < 1 and bdtrc(int(errors) - 1, int(trials), rate) < chance)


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
