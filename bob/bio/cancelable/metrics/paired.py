"""The difference between two systems' figures on the same persons."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from scipy.special import stdtrit

from .estimate import Estimate
from .resampling import NORMAL_REACH, TOO_FEW

# Some keys suit all persons better than others do, which resampling persons under one key cannot
# see. This share of the variance covers it for projections; other schemes need several keys.
_UNSEEN_UNDER_ONE_KEY = 0.2


class Run(Protocol):
    """One system under one key: a :class:`Measured`, or what was saved of it."""

    @property
    def estimates(self) -> Mapping[str, Estimate]: ...
    @property
    def replicates(self) -> Mapping[str, Sequence[float]]: ...


def difference(metric: str, first: Sequence[Run], second: Sequence[Run]) -> Estimate:
    """``first`` minus ``second``, with a 95% interval from the same resamples of persons.

    Each side is the mean of a run for each key. The interval allows for how much keys differ:
    as measured if there are several, and by a typical amount if there is one.
    """
    means = []
    for side in (first, second):
        estimates = [run.estimates.get(metric, Estimate(None)) for run in side] or [Estimate(None)]
        if missing := [estimate for estimate in estimates if estimate.value is None]:
            return Estimate(None, note=missing[0].note or f"one of the two has no {metric}")
        means.append(np.array([estimate.value for estimate in estimates], float))
    value = float(means[0].mean() - means[1].mean())
    if any(metric not in run.replicates for run in (*first, *second)):
        return Estimate(value, note=TOO_FEW)
    ours, theirs = (np.array([run.replicates[metric] for run in side]) for side in (first, second))
    variance = np.mean((ours.mean(axis=0) - theirs.mean(axis=0)) ** 2) / NORMAL_REACH**2
    note, doubt = "", 0.0
    if len(first) == len(second) == 1:
        variance *= 1 + _UNSEEN_UNDER_ONE_KEY
        note = "one key: others may differ by more"
    for values, replicates in zip(means, (ours, theirs), strict=True):
        if (keys := len(values)) > 1:
            seen = replicates.var(axis=0, ddof=1).mean() / NORMAL_REACH**2
            unseen = max(values.var(ddof=1) - seen, 0) / keys
            variance, doubt = variance + unseen, doubt + unseen**2 / (keys - 1)
    # A variance from a few keys is itself uncertain: these are Satterthwaite's degrees of freedom.
    reach = stdtrit(variance**2 / doubt, 0.975) if doubt else NORMAL_REACH
    half = float(reach * variance**0.5)
    return Estimate(value, max(value - half, -1.0), min(value + half, 1.0), note=note)
