"""Error rates of groups of persons at one shared threshold, as in ISO/IEC 19795-10:2024."""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

from ..errors import InputError
from .counts import Tally
from .estimate import Estimate, or_reason
from .operating_points import rates_from, threshold_at
from .resampled_rates import ResampledRates
from .resampling import NORMAL_REACH, TOO_FEW, Measured, reach

_EXPONENT = 3
_RATES = ("fmr", "fnmr")


def group_rates(
    whole: Tally, groups: Mapping[str, Tally], threshold: float | None = None
) -> tuple[Measured, dict[str, dict[str, Estimate]]]:
    """``group_threshold``, ``fmr_gap`` and ``fnmr_gap``; and each group's ``fmr`` and ``fnmr``.

    ``whole`` counts all pairs, and each of ``groups`` those within a group, in the same bins and
    rows. Unless it is given, the threshold is set on all pairs, for FMR 0.1% or the tightest power
    of ten that they resolve. A gap is the largest rate minus the smallest.
    """
    for name, tally in groups.items():
        if tally.mated.shape != whole.mated.shape or (tally.scores != whole.scores).any():
            raise InputError(f"The tally of {name!r} needs the bins and rows of the whole.")
    fmr = _tightest_fmr(whole) if threshold is None else None
    shared = Estimate(threshold) if fmr is None else or_reason(lambda: _threshold(whole, fmr))
    overall = Measured({"group_threshold": shared}, {})
    if shared.value is None:
        overall.estimates.update({f"{rate}_gap": shared for rate in _RATES})
        return overall, {name: dict.fromkeys(_RATES, shared) for name in groups}

    # A threshold that is set on the pairs is set anew in each resample, as for FNMR at an FMR.
    first = int(whole.scores.searchsorted(shared.value))
    at = first if fmr is None else ResampledRates(whole).threshold(fmr)
    estimates, replicates = {}, {}
    for name, tally in groups.items():
        resampled = ResampledRates(tally)
        estimates[name] = rates_from(tally, resampled, shared.value).estimates
        replicates[name] = resampled.fmr(at), resampled.fnmr(at)
    for side, rate in enumerate(_RATES):
        rated = [name for name in groups if estimates[name][rate].value is not None]
        if len(rated) < 2:
            reason = "fewer than two groups have such pairs"
            overall.estimates[f"{rate}_gap"] = Estimate(None, note=reason)
            continue
        drawn = np.array([replicates[name][side] for name in rated])
        persons = [groups[name].persons[side] for name in rated]
        gap = _gap([estimates[name][rate] for name in rated], drawn, persons)
        if absent := len(groups) - len(rated):
            gap = gap.noting(f"without {absent} group(s) that have no such pairs")
        overall.add(f"{rate}_gap", gap, np.ptp(drawn, axis=0), min(persons))
    return overall, estimates


def _tightest_fmr(whole: Tally) -> float:
    digits = len(str(whole.counts.non_mated.sum()))
    return float(f"1e-{np.clip(digits - 1, 1, _EXPONENT)}")


def _threshold(whole: Tally, fmr: float) -> Estimate:
    return threshold_at(whole, fmr).noting(f"for FMR {100 * fmr:g}% on all pairs")


def _gap(rates: list[Estimate], replicates: np.ndarray, persons: list[int]) -> Estimate:
    """The gap, between bounds that hold for the differences of all pairs of groups at once.

    Chance alone makes the largest rate exceed the smallest, so the gap's own replicates would
    never allow that the groups are alike.
    """
    values, lows, highs = np.array([rate[:3] for rate in rates], float).T
    gap = float(np.ptp(values))
    if np.isnan(lows).any():
        return Estimate(gap, note=f"a group has {TOO_FEW}")
    spreads = np.cov(replicates * np.array([[reach(count)] for count in persons]))
    halves = np.sqrt(np.diag(spreads))
    # Each group's own interval bounds its side of a difference (Zou and Donner, 2008), which
    # keeps the doubt about a group that had no errors.
    down, up = np.maximum(values - lows, halves)[:, None], np.maximum(highs - values, halves)
    down = np.minimum(down, values[:, None])
    correlations = spreads / np.outer(halves, halves).clip(1e-30)
    margins = np.sqrt((down**2 + up**2 - 2 * correlations * down * up).clip(0))
    margins *= ndtri(1 - 0.05 / (len(rates) * (len(rates) - 1))) / NORMAL_REACH  # Bonferroni.
    differences, apart = values[:, None] - values, ~np.eye(len(rates), dtype=bool)
    low, high = (differences - margins)[apart].max(), (differences + margins.T)[apart].max()
    return Estimate(gap, float(max(low, 0)), float(min(high, 1)))
