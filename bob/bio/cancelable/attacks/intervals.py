"""Means over victims, with intervals from resampling their persons."""

import numpy as np

from ..metrics.estimate import Estimate
from ..metrics.resampling import rate_estimate, spread_estimate
from ..protocol import codes
from .victims import MIN_PERSONS

_REPLICATES = 2000


def mean_estimate(
    values: np.ndarray,
    blind: np.ndarray,
    persons: np.ndarray,
    note: str = "",
    within: tuple[float, float] = (-np.inf, np.inf),
) -> Estimate:
    """The mean of ``values``, with that of ``blind`` as its floor. Truth values give a rate."""
    value, groups = float(values.mean(dtype=float)), codes(persons)
    sums, sizes = np.bincount(groups, values), np.bincount(groups)
    drawn = _resampled(len(sizes))
    replicates = sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1)
    if values.dtype == bool:
        estimate = rate_estimate(value, replicates, len(sizes), len(sizes))
    else:
        estimate = spread_estimate(value, replicates, len(sizes), within)
    return estimate._replace(floor=float(blind.mean(dtype=float)), note=note).noting(estimate.note)


def median_interval(values: np.ndarray, persons: np.ndarray) -> tuple[float | None, float | None]:
    """The interval of the lower median. An end that lies among infinite values is None."""
    groups = codes(persons)
    if (count := groups.max() + 1) < MIN_PERSONS:
        return None, None
    order = np.argsort(values)
    times = (_resampled(count)[..., None] == groups[order]).sum(axis=1).cumsum(axis=1)
    medians = values[order][(2 * times >= times[:, -1:]).argmax(axis=1)]
    low, high = np.quantile(medians, [0.025, 0.975], method="inverted_cdf").tolist()
    return low, high if high < np.inf else None


def _resampled(persons: int) -> np.ndarray:
    return np.random.default_rng(0).integers(persons, size=(_REPLICATES, persons))
