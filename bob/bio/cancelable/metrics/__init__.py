"""The three criteria as plain functions. As in ``bob.measure``, non-mated scores come first."""

from .counts import Counts, Tally
from .estimate import Estimate
from .groups import group_rates
from .irreversibility import mutual_information
from .operating_points import rates_at, rates_at_development, thresholds
from .outliers import usual_range
from .paired import difference
from .recognition import (
    det_points,
    eer,
    eer_threshold,
    estimate_rates,
    fmr_threshold,
    fnmr_at_fmr,
    measure_rates,
)
from .resampling import Measured
from .unlinkability import d_sys, local_linkability, maximal_linkability
from .verdicts import above_floor, exceeds_rate, near_chance, with_chance

__all__ = [
    "Counts",
    "Estimate",
    "Measured",
    "Tally",
    "above_floor",
    "d_sys",
    "det_points",
    "difference",
    "eer",
    "eer_threshold",
    "estimate_rates",
    "exceeds_rate",
    "fmr_threshold",
    "fnmr_at_fmr",
    "group_rates",
    "local_linkability",
    "maximal_linkability",
    "measure_rates",
    "mutual_information",
    "near_chance",
    "rates_at",
    "rates_at_development",
    "thresholds",
    "usual_range",
    "with_chance",
]
