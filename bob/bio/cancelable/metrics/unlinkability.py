"""How well a score tells mated from non-mated pairs of templates under different keys."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .counts import Counts, Tally
from .estimate import Estimate, NotAvailable

_MAX_BINS = 100
_MATED_PER_BIN = 10
_MAXIMAL_LINKABILITY_BINS = 30
_FLOOR_DRAWS = 200

Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Distributions(NamedTuple):
    """The centres of equal bins, the share of each kind of pair in them, and D(s)."""

    score: np.ndarray
    non_mated: np.ndarray
    mated: np.ndarray
    d: np.ndarray


def local_linkability(non_mated: ArrayLike, mated: ArrayLike, omega: float = 1) -> Distributions:
    """D(s) of Gomez-Barrero et al. (2018); ``omega`` is the prior ratio of mated to non-mated."""
    return distributions(Counts.of(non_mated, mated), omega)


def d_sys(non_mated: ArrayLike, mated: ArrayLike, omega: float = 1) -> Estimate:
    """The mean of D(s) over mated pairs, from 0 (unlinkable) to 1, with its floor.

    The floor is the mean result when both lists are drawn from the pooled scores.

    >>> d_sys(np.linspace(0, 0.5, 100), np.ones(100)).value
    1.0
    """
    return d_sys_of(Counts.of(non_mated, mated), omega)


def maximal_linkability(non_mated: ArrayLike, mated: ArrayLike) -> Estimate:
    """The leakage in bits of Otroshi Shahreza et al. (2023), from 0 to 1, with its floor."""
    return maximal_linkability_of(Counts.of(non_mated, mated))


def distributions(counts: Counts, omega: float = 1) -> Distributions:
    """:func:`local_linkability` of counted scores."""
    centres, q, p = _shares(counts, _d_sys_bins(counts))
    return Distributions(centres, q, p, _local(q, p, omega))


def d_sys_of(scores: Counts | Tally, omega: float = 1) -> Estimate:
    """:func:`d_sys` of counted scores. A tally also gives an interval."""
    counts = scores if isinstance(scores, Counts) else scores.counts
    return _estimate(scores, _d_sys_bins(counts), partial(_global, omega=omega))


def maximal_linkability_of(scores: Counts | Tally) -> Estimate:
    """:func:`maximal_linkability` of counted scores. A tally also gives an interval."""
    _d_sys_bins(scores if isinstance(scores, Counts) else scores.counts)
    return _estimate(scores, _MAXIMAL_LINKABILITY_BINS, _maximal)


def _d_sys_bins(counts: Counts) -> int:
    mated = counts.totals()[1]
    if mated < 2 * _MATED_PER_BIN:  # One bin would call any system unlinkable.
        raise NotAvailable(
            f"too few pairs: linkability needs {2 * _MATED_PER_BIN} mated pairs, "
            f"and there are {mated}"
        )
    return min(mated // _MATED_PER_BIN, _MAX_BINS)


def _shares(counts: Counts, bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    edges = np.histogram_bin_edges(counts.scores[[0, -1]], bins)
    starts = np.r_[np.searchsorted(counts.scores, edges[:-1]), len(counts.scores)]
    q, p = (np.diff(np.r_[0, np.cumsum(side)][starts]) for side in (counts.non_mated, counts.mated))
    return (edges[:-1] + edges[1:]) / 2, q / q.sum(), p / p.sum()


def _local(q: np.ndarray, p: np.ndarray, omega: float) -> np.ndarray:
    if not 0 < omega < np.inf:
        raise InputError(f"omega must be a positive number, not {omega!r}.")
    return np.divide(omega * p - q, omega * p + q, out=np.zeros(p.shape), where=omega * p > q)


def _global(q: np.ndarray, p: np.ndarray, omega: float = 1) -> np.ndarray:
    return (p * _local(q, p, omega)).sum(axis=-1) / p.sum(axis=-1)


def _maximal(q: np.ndarray, p: np.ndarray) -> np.ndarray:
    return np.log2(np.maximum(p, q).sum(axis=-1)).clip(0, 1)


def _by_chance(counts: Counts, bins: int, measure: Measure) -> np.ndarray:
    """The measure for many draws of both kinds of pair from the pooled scores."""
    totals = counts.totals()
    pooled = np.average(_shares(counts, bins)[1:], axis=0, weights=totals)
    rng = np.random.default_rng(0)
    return measure(*(rng.multinomial(n, pooled / pooled.sum(), _FLOOR_DRAWS) / n for n in totals))


def _estimate(scores: Counts | Tally, bins: int, measure: Measure) -> Estimate:
    counts = scores if isinstance(scores, Counts) else scores.counts
    value = float(measure(*_shares(counts, bins)[1:]))
    floor = float(_by_chance(counts, bins, measure).mean())
    replicates = [] if isinstance(scores, Counts) else list(scores.resampled())
    if not replicates:
        return Estimate(value, floor=floor)
    # Resampling adds noise, which these measures read as leakage; only its spread is used.
    spread = np.array([measure(*_shares(replicate, bins)[1:]) for replicate in replicates])
    low, high = (value + np.quantile(spread - np.median(spread), [0.025, 0.975])).clip(0, 1)
    return Estimate(value, float(low), float(high), floor)
