"""The three criteria as plain functions. As in ``bob.measure``, non-mated scores come first."""

from .counts import Counts, Tally
from .estimate import Estimate
from .irreversibility import mutual_information
from .recognition import (
    det_points,
    eer,
    eer_threshold,
    estimate_rates,
    fmr_threshold,
    fnmr_at_fmr,
)
from .unlinkability import d_sys, local_linkability, maximal_linkability

__all__ = [
    "Counts",
    "Estimate",
    "Tally",
    "d_sys",
    "det_points",
    "eer",
    "eer_threshold",
    "estimate_rates",
    "fmr_threshold",
    "fnmr_at_fmr",
    "local_linkability",
    "maximal_linkability",
    "mutual_information",
]
