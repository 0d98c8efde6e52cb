"""The figures of trial lists: the least detection cost, and accuracy over folds."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .counts import Counts, Tally
from .estimate import Estimate, or_reason
from .identification import complement
from .operating_points import rates_at
from .recognition import ErrorRates
from .resampled_rates import ResampledRates
from .resampling import MIN_PERSONS, TOO_FEW, rate_estimate

PRIORS = ("1e-3", "1e-2", "5e-2")


def min_dcf(non_mated: ArrayLike, mated: ArrayLike, prior: float) -> float:
    """The least ``(prior FNMR + (1 - prior) FMR) / min(prior, 1 - prior)`` at any threshold.

    >>> min_dcf([0.1, 0.2, 0.3, 0.6], [0.5, 0.7, 0.8, 0.9], 0.01)
    0.25
    """
    rates = ErrorRates(Counts.of(non_mated, mated))
    return _least(_weights(prior), rates.fmr, rates.fnmr)[1]


def detection_costs(tally: Tally) -> dict[str, Estimate]:
    """``min_dcf_PRIOR`` at each of ``PRIORS``, with 95% intervals."""
    return {f"min_dcf_{p}": or_reason(partial(_least_cost, tally, float(p))) for p in PRIORS}


def held_out_decisions(scores: np.ndarray, mated: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Whether each trial is accepted at the threshold that is most accurate on the other folds.

    That lies midway between two of their scores, and is the lowest if several are as good.
    """
    values, places = np.unique(scores, return_inverse=True)
    count = partial(np.bincount, minlength=len(values))
    trials, gains = count(places), count(places, 1 - 2.0 * mated)
    accepted = np.empty(len(scores), bool)
    for fold in np.unique(folds):
        own = folds == fold
        others = trials > count(places[own])
        refusing = (gains - count(places[own], 1 - 2.0 * mated[own]))[others].cumsum()
        edges = np.r_[-np.inf, (values[others][1:] + values[others][:-1]) / 2, np.inf]
        accepted[own] = scores[own] >= edges[np.r_[0, refusing].argmax()]
    return accepted


def fold_accuracy(right: np.ndarray, folds: np.ndarray, decisions: Tally) -> Estimate:
    """The mean over folds of the share of ``right`` decisions, which ``decisions`` tallies."""
    sizes = np.bincount(folds)
    value = float((np.bincount(folds, ~right)[sizes > 0] / sizes[sizes > 0]).mean())
    resampled, (non_mated, mated) = ResampledRates(decisions), decisions.counts.totals()
    errors = (non_mated * resampled.fmr(1) + mated * resampled.fnmr(1)) / len(right)
    # Folds count alike whatever their size, so unequal ones are as good as fewer trials.
    unevenness = len(right) * (1 / sizes[sizes > 0]).mean() / np.count_nonzero(sizes)
    trials = max(int(len(right) / unevenness), 1)
    return complement(
        rate_estimate(value, errors * unevenness**0.5, trials, min(decisions.persons))
    )


def _weights(prior: float) -> np.ndarray:
    """What the FMR and the FNMR cost."""
    if not 0 < prior < 1:
        raise InputError(f"prior must be a fraction between 0 and 1, not {prior!r}.")
    return np.array([1 - prior, prior]) / min(prior, 1 - prior)


def _least(weights: np.ndarray, fmr: np.ndarray, fnmr: np.ndarray) -> tuple[int, float]:
    """Where the cost is least, and that cost."""
    costs = weights[0] * fmr
    costs += weights[1] * fnmr
    return int(costs.argmin()), float(costs.min())


def _least_cost(tally: Tally, prior: float) -> Estimate:
    """The interval joins those of the two rates at the best threshold.

    That threshold often accepts no impostor at all, of which resampling would be too sure.
    """
    rates, weights = ErrorRates(tally.counts), _weights(prior)
    best, value = _least(weights, rates.fmr, rates.fnmr)
    doubt = value - _least(weights, rates.fmr[1:], rates.fnmr[:-1])[1]
    there = rates_at(tally, np.r_[tally.counts.scores, np.inf][best]).estimates
    if min(tally.persons) < MIN_PERSONS:
        return Estimate(value, note=TOO_FEW).noting(tally.binning_note(doubt))
    ends = np.array([there[rate][:3] for rate in ("fmr", "fnmr")])
    below, above = np.hypot(*weights[:, None] * (ends[:, 1:] - ends[:, :1]))
    low, high = float(max(value - below, 0)), float(min(value + above, 1))
    return Estimate(value, low, high, note=tally.binning_note(doubt))
