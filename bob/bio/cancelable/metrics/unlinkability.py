"""How well a score tells mated from non-mated pairs of templates under different keys."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .counts import Counts, Tally
from .estimate import Estimate, NotAvailable
from .outliers import usual_range_of
from .resampling import MIN_PERSONS, TOO_FEW, spread_estimate, weights
from .verdicts import with_chance

_MAX_BINS = 100
_MATED_PER_BIN = 10
_MAXIMAL_LINKABILITY_BINS = 30
_FLOOR_DRAWS = 200

type Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]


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
    centres, cuts = _bins(counts, _d_sys_bins(counts))
    q, p = _shares(counts, cuts)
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


def _bins(counts: Counts, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres of equal bins and the edges between them. Outliers get one more at their end."""
    low, high = usual_range_of(counts)
    edges = np.histogram_bin_edges([low, high], bins)
    centres, cuts, width = (edges[:-1] + edges[1:]) / 2, edges[1:-1], edges[1] - edges[0]
    if counts.scores[0] < low:
        centres, cuts = np.r_[centres[0] - width, centres], np.r_[low, cuts.clip(low)]
    if counts.scores[-1] > high:
        beyond = np.nextafter(high, np.inf)
        centres, cuts = np.r_[centres, centres[-1] + width], np.r_[cuts.clip(max=beyond), beyond]
    return centres, cuts


def _binned(scores: Counts | Tally, cuts: np.ndarray) -> list[np.ndarray]:
    """The non-mated and the mated counts between the cuts; of each group, for a tally."""
    starts = np.r_[0, np.searchsorted(scores.scores, cuts)]
    filled = np.diff(starts, append=len(scores.scores)) > 0
    sides = []
    for side in (scores.non_mated, scores.mated):
        sides.append(np.zeros((*side.shape[:-1], len(starts))))
        sides[-1][..., filled] = np.add.reduceat(side, starts[filled], axis=-1)
    return sides


def _shares(counts: Counts, cuts: np.ndarray) -> list[np.ndarray]:
    return [side / side.sum() for side in _binned(counts, cuts)]


def _resampled_shares(tally: Tally, cuts: np.ndarray) -> list[np.ndarray]:
    """As in :meth:`Tally.resampled`, but for all resamples at once."""
    non_mated, mated = _binned(tally, cuts)
    drawn = weights(len(mated))
    sides = ((drawn - 0.5) @ non_mated).clip(0), drawn @ mated
    whole = sides[0].any(axis=1) & sides[1].any(axis=1)
    return [side[whole] / side[whole].sum(axis=1, keepdims=True) for side in sides]


def _local(q: np.ndarray, p: np.ndarray, omega: float) -> np.ndarray:
    if not 0 < omega < np.inf:
        raise InputError(f"omega must be a positive number, not {omega!r}.")
    return np.divide(omega * p - q, omega * p + q, out=np.zeros(p.shape), where=omega * p > q)


def _global(q: np.ndarray, p: np.ndarray, omega: float = 1) -> np.ndarray:
    return (p * _local(q, p, omega)).sum(axis=-1) / p.sum(axis=-1)


def _maximal(q: np.ndarray, p: np.ndarray) -> np.ndarray:
    return np.log2(np.maximum(p, q).sum(axis=-1)).clip(0, 1)


def _by_chance(counts: Counts, shares: list[np.ndarray], measure: Measure) -> np.ndarray:
    """The measure for many draws of both kinds of pair from the pooled scores."""
    totals = counts.totals()
    pooled = np.average(shares, axis=0, weights=totals)
    rng = np.random.default_rng(0)
    return measure(*(rng.multinomial(n, pooled / pooled.sum(), _FLOOR_DRAWS) / n for n in totals))


def _estimate(scores: Counts | Tally, bins: int, measure: Measure) -> Estimate:
    counts = scores if isinstance(scores, Counts) else scores.counts
    cuts = _bins(counts, bins)[1]
    shares = _shares(counts, cuts)
    value = float(measure(*shares))
    if isinstance(scores, Counts):
        estimate = Estimate(value)
    elif (persons := min(scores.persons)) < MIN_PERSONS:
        estimate = Estimate(value, note=TOO_FEW)
    else:  # Resampling adds noise, which these measures read as leakage; only its spread is used.
        replicates = measure(*_resampled_shares(scores, cuts))
        estimate = spread_estimate(value, replicates, persons, within=(0, 1))
    return with_chance(estimate, _by_chance(counts, shares, measure))
