"""The difference between two systems' figures on the same persons."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from scipy.special import stdtrit

from ..errors import InputError
from .estimate import Estimate
from .resampling import NORMAL_REACH, TOO_FEW

FEWEST_KEYS = 4
"""With fewer, the interval of a difference under one key is too narrow or needlessly wide."""

_ROUNDING = 1e-28


class Run(Protocol):
    """One system under one key: a :class:`Measured`, or what was saved of it."""

    @property
    def estimates(self) -> Mapping[str, Estimate]: ...
    @property
    def replicates(self) -> Mapping[str, Sequence[float]]: ...


def difference(
    metric: str, first: Sequence[Run], second: Sequence[Run], averaged: int | None = None
) -> Estimate:
    """``first`` minus ``second``, with a 95% interval over persons and keys.

    Each side has a run for each of the same keys, or a single one if it needs no key. The value is
    the mean under the first ``averaged`` keys, by default all. The others only show how much keys
    differ, which resampling persons cannot see: one key may suit them all better than another.
    """
    if not (first and second) or len({len(first), len(second)} - {1}) > 1:
        raise InputError("Both sides need a run for each of the same keys, or a single run.")
    sides = first, second
    for run in (*first, *second):
        if (estimate := run.estimates.get(metric, Estimate(None))).value is None:
            return Estimate(None, note=estimate.note or f"one of the two has no {metric}")
    values = np.subtract(*(np.array([run.estimates[metric].value for run in s]) for s in sides))
    keys, shown = len(values), len(values[:averaged])
    value = float(values[:averaged].mean())
    if any(metric not in run.replicates for run in (*first, *second)):
        return Estimate(value, note=TOO_FEW)
    replicates = np.subtract(*(np.array([run.replicates[metric] for run in s]) for s in sides))
    products = replicates @ replicates.T / replicates.shape[1] / NORMAL_REACH**2
    variance, reach = products[0, 0], NORMAL_REACH
    if keys > 1:
        # What the resamples under different keys share comes from the persons alone.
        of_persons = max(products[np.triu_indices(keys, 1)].mean(), 0)
        of_keys = values.var(ddof=1) / shown
        variance = of_persons + of_keys
        if of_keys > _ROUNDING:
            # Satterthwaite's degrees of freedom, and more where the value is one of the keys
            # whose spread is measured: a key that lies far out then widens its own interval.
            reach = stdtrit((variance / of_keys) ** 2 * (keys - 1) * keys / shown, 0.975)
    half = float(reach * variance**0.5)
    return Estimate(value, max(value - half, -1.0), min(value + half, 1.0))
