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

# A sample that lacks the rare, poor subjects shows both a low rate and a small spread. With equal
# tails, the true rate would lie above the interval about twice as often as they say.
_ENDS = (0.025, 0.99)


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


def rate_estimate(value: float, replicates: ArrayLike, trials: int, persons: int) -> Estimate:
    """A rate with the interval of as many independent trials as would vary like its replicates.

    This is Korn and Graubard's effective sample size, in Jeffreys's interval. Resampling cannot
    see what never occurred, so the interval always allows for a few of ``trials``.
    """
    if persons < MIN_PERSONS:
        return Estimate(value, note=TOO_FEW)
    deviation = reach(persons) / NORMAL_REACH * np.asarray(replicates).std()
    size = value * (1 - value) / deviation**2 if deviation > 1e-12 and 0 < value < 1 else trials
    low, high = betaincinv(size * value + 0.5, size * (1 - value) + 0.5, _ENDS)
    unseen = unseen_rate(trials)
    if value in (0, 1):
        low = high = value
    return Estimate(value, float(min(low, value, 1 - unseen)), float(max(high, value, unseen)))
