"""Means over victims, with intervals from resampling their persons."""

import numpy as np

from ..metrics.estimate import Estimate, unseen_rate
from ..protocol import codes
from .victims import MIN_PERSONS

_REPLICATES = 2000


def mean_estimate(
    values: np.ndarray, blind: np.ndarray, persons: np.ndarray, note: str = ""
) -> Estimate:
    """The mean of ``values``, with that of ``blind`` as its floor. Truth values give a rate."""
    value, floor = float(values.mean(dtype=float)), float(blind.mean(dtype=float))
    groups = codes(persons)
    sums, sizes = np.bincount(groups, values), np.bincount(groups)
    if len(sizes) < MIN_PERSONS:
        return Estimate(value, floor=floor, note=f"{note}; too few persons for an interval")
    drawn = np.random.default_rng(0).integers(len(sizes), size=(_REPLICATES, len(sizes)))
    low, high = np.quantile(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1), [0.025, 0.975])
    if values.dtype == bool:
        unseen = unseen_rate(len(sizes))
        low, high = min(low, 1 - unseen), max(high, unseen)
    return Estimate(value, float(min(low, value)), float(max(high, value)), floor, note)
