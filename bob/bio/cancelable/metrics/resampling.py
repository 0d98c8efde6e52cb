"""Resamples of persons, and the 95% intervals that follow from them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from .estimate import Estimate, unseen_rate

REPLICATES = 400
MIN_PERSONS = 5
NORMAL_REACH = 1.96
TOO_FEW = "too few persons for an interval"

# A sample that lacks the rare, poor subjects shows both a low rate and a small spread. The upper
# end allows for this many standard errors more, divided among the persons who carry the variance.
_UNSEEN_PERSON = 3
_ROUNDING = 1e-14


class Measured(NamedTuple):
    """Figures by name, and for those with an interval, what a paired difference needs of them.

    ``replicates`` holds how far each resample lies from their mean, scaled so that the root mean
    square is half the width of Student's interval. These are lists, which JSON can hold.
    """

    estimates: dict[str, Estimate]
    replicates: dict[str, list[float]]

    def add(self, metric: str, estimate: Estimate, replicates: np.ndarray, persons: int) -> None:
        self.estimates[metric] = estimate
        if estimate.low is not None:
            scaled = (replicates - replicates.mean()) * reach(persons)
            self.replicates[metric] = [float(f"{value:.3g}") for value in scaled.tolist()]


@lru_cache(maxsize=4)
def weights(groups: int) -> np.ndarray:
    """How often each group of persons is drawn in each resample: the same for every scheme."""
    drawn = np.random.default_rng(0).multinomial(groups, [1 / groups] * groups, REPLICATES)
    result = drawn.astype(float)
    result.flags.writeable = False
    return result


def reach(persons: int) -> float:
    """Half the width of Student's interval, in standard deviations of the replicates."""
    return float(stdtrit(persons - 1, 0.975)) * (persons / (persons - 1)) ** 0.5


def spread_estimate(
    value: float,
    replicates: ArrayLike,
    persons: int,
    within: tuple[float, float] = (-np.inf, np.inf),
) -> Estimate:
    """A value with Student's interval, cut to the values that are possible."""
    if persons < MIN_PERSONS:
        return Estimate(value, note=TOO_FEW)
    half = reach(persons) * np.asarray(replicates).std()
    return Estimate(value, float(max(value - half, within[0])), float(min(value + half, within[1])))


def rate_estimate(
    value: float,
    replicates: ArrayLike,
    trials: int,
    persons: int,
    influences: np.ndarray | None = None,
) -> Estimate:
    """A rate with the interval of as many independent trials as would vary like its replicates.

    ``influences`` are each person's errors beyond their share, if known; the fewer persons stand
    out, the higher the upper end. Resampling cannot see what never occurred, so the interval
    always allows for a few of ``trials``.
    """
    if persons < MIN_PERSONS:
        return Estimate(value, note=TOO_FEW)
    low = high = value
    if 0 < value < 1:
        error = reach(persons) / NORMAL_REACH * float(np.asarray(replicates).std())
        if error < _ROUNDING:
            error = (value * (1 - value) / trials) ** 0.5
        more = _UNSEEN_PERSON * error / _carriers(influences, persons)
        more = min(more, (1 - value) / 2)
        low = _jeffreys(value, error**2, 0.025)
        high = _jeffreys(value + more, error**2 + more**2, 0.975)
    unseen = unseen_rate(trials)
    return Estimate(value, float(min(low, value, 1 - unseen)), float(max(high, value, unseen)))


def _jeffreys(rate: float, variance: float, level: float) -> float:
    """An end of Jeffreys's interval, at Korn and Graubard's effective sample size."""
    size = rate * (1 - rate) / variance
    return betaincinv(size * rate + 0.5, size * (1 - rate) + 0.5, level)


def _carriers(influences: np.ndarray | None, persons: int) -> float:
    """In effect, how many persons the variance comes from: a third of them, if it is Gaussian."""
    if influences is None or abs(influences).max() < _ROUNDING:
        return persons / 3
    return float((influences**2).sum() ** 2 / (influences**4).sum())
