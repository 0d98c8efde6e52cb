"""Thresholds, and the error rates at a threshold that is given. A score at it is accepted."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from ..errors import InputError
from .counts import Tally
from .estimate import Estimate, or_reason
from .recognition import ErrorRates, fmr_targets
from .resampled_rates import ResampledRates
from .resampling import Measured, rate_estimate


def thresholds(tally: Tally, fmr_exponents: Iterable[int] = (2, 3)) -> dict[str, Estimate]:
    """``threshold_at_eer`` and each ``threshold_at_fmr_1e-K``: settings, so without intervals."""
    return {
        f"threshold_at_{name}": or_reason(partial(threshold_at, tally, fmr))
        for name, fmr in {"eer": None, **fmr_targets(fmr_exponents)}.items()
    }


def threshold_at(tally: Tally, fmr: float | None) -> Estimate:
    """The threshold for an FMR, or for the EER if that is None."""
    rates = ErrorRates(tally.counts)
    threshold = rates.eer_threshold() if fmr is None else rates.fmr_threshold(fmr)
    if tally.exact:
        return Estimate(threshold)
    # Only at a bin's edge are the rates known.
    edges = np.r_[tally.scores, 2 * tally.scores[-1] - tally.scores[-2]]
    return Estimate(float(edges[edges.searchsorted(threshold)]), note="binned scores: a bin's edge")


def rates_at(tally: Tally, threshold: float) -> Measured:
    """``fmr`` and ``fnmr``, with 95% intervals. Decisions are scores of 0 and 1: give 0.5."""
    return rates_from(tally, ResampledRates(tally), threshold)


def rates_at_development(
    development: Tally, evaluation: Tally, fmr_exponents: Iterable[int] = (2, 3)
) -> dict[str, Estimate]:
    """The evaluation pairs' rates at each threshold of the development pairs.

    The names are ``fmr_at_dev_eer``, ``fnmr_at_dev_fmr_1e-K`` and so on. The intervals take the
    thresholds as given, as a system that is deployed with them does.
    """
    resampled = ResampledRates(evaluation)
    estimates: dict[str, Estimate] = {}
    for name, threshold in thresholds(development, fmr_exponents).items():
        if threshold.value is None:
            missing = Estimate(None, note=f"in the development rows, {threshold.note}")
            rates = {"fmr": missing, "fnmr": missing}
        else:
            rates = rates_from(evaluation, resampled, threshold.value).estimates
        point = name.removeprefix("threshold_at_")
        estimates |= {f"{rate}_at_dev_{point}": estimate for rate, estimate in rates.items()}
    return estimates


def rates_from(tally: Tally, resampled: ResampledRates, threshold: float) -> Measured:
    """:func:`rates_at` of a tally that is already resampled."""
    if np.isnan(threshold):
        raise InputError("threshold must be a number, not NaN.")
    counts, measured = tally.counts, Measured({}, {})
    first, at = (int(each.scores.searchsorted(threshold)) for each in (counts, tally))
    cuts_a_bin = threshold not in tally.scores[1:]  # The end bins also hold all beyond them.
    sides = (
        ("fmr", "non-mated", counts.non_mated, slice(first, None), tally.non_mated, resampled.fmr),
        ("fnmr", "mated", counts.mated, slice(first), tally.mated, resampled.fnmr),
    )
    for (metric, kind, side, errors, binned, rate), persons, influences in zip(
        sides, tally.persons, resampled.influences(at), strict=True
    ):
        if not (pairs := int(side.sum())):
            measured.estimates[metric] = Estimate(None, note=f"no {kind} pairs")
            continue
        doubt = binned[:, max(at - 1, 0)].sum() / binned.sum() if cuts_a_bin else 0
        replicates = rate(at)
        trials = pairs if metric == "fmr" else tally.mated_trials
        estimate = rate_estimate(
            int(side[errors].sum()) / pairs, replicates, trials, persons, influences
        )
        measured.add(metric, estimate.noting(tally.binning_note(doubt)), replicates, persons)
    return measured
