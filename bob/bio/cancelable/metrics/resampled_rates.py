"""Error rates in all resamples of a tally at once."""

from collections.abc import Callable

import numpy as np

from .counts import Tally
from .resampling import REPLICATES, weights

type Thresholds = np.ndarray | int


class ResampledRates:
    """Rates and thresholds, as arrays with an entry for each resample.

    A threshold is the index of the first accepted bin, for all resamples or for each.
    """

    def __init__(self, tally: Tally) -> None:
        used = tally.non_mated.any(axis=0) | tally.mated.any(axis=0)
        self._places = np.r_[0, used.cumsum()]  # Of each threshold among those that differ.
        self._weights = weights(len(tally.mated))
        self._missed = _below(tally.mated[:, used])
        self._mated = self._weights @ self._missed[-1]
        refused = _below(tally.non_mated[:, used])
        self._fmr, self._influence = _linearised(refused[-1] - refused)

    def fnmr(self, at: Thresholds) -> np.ndarray:
        missed = self._missed[self._places[at]]
        pooled = missed.sum(axis=-1) / max(self._missed[-1].sum(), 1)
        return np.where(self._mated > 0, self._summed(missed) / self._mated.clip(1), pooled)

    def fmr(self, at: Thresholds) -> np.ndarray:
        places = self._places[at]
        return self._fmr[places] + self._summed(self._influence[places])

    def influences(self, at: int) -> tuple[np.ndarray, np.ndarray]:
        """How far a draw of each group moves the FMR and the FNMR at one threshold."""
        place, pairs = self._places[at], self._missed[-1]
        total = max(pairs.sum(), 1)
        missed = self._missed[place]
        return self._influence[place], (missed - missed.sum() / total * pairs) / total

    def eer(self) -> np.ndarray:
        after = self._first(lambda at: self.fmr(at) <= self.fnmr(at))
        fmr, fnmr = (np.array([rate(after - 1), rate(after)]) for rate in (self.fmr, self.fnmr))
        gaps, means = abs(fmr - fnmr), (fmr + fnmr) / 2
        return np.where(gaps[1] <= gaps[0], means[1], means[0]).clip(0)

    def threshold(self, fmr: float) -> np.ndarray:
        """As ``ErrorRates.fmr_threshold``, which moves up to the next non-mated score."""
        at, pooled = self._first(lambda at: self.fmr(at) <= fmr), self._fmr[self._places]
        return np.where(pooled[at] > 0, np.searchsorted(-pooled, -pooled[at], "right") - 1, at)

    def _summed(self, of_groups: np.ndarray) -> np.ndarray:
        return np.einsum("...g,...g->...", self._weights, of_groups)

    def _first(self, holds: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """By bisection, where a condition begins to hold that fails if every pair is accepted."""
        bins = len(self._places) - 1
        low, high = np.zeros(REPLICATES, int), np.full(REPLICATES, bins)
        for _ in range(bins.bit_length()):
            middle = (low + high + 1) // 2
            met = holds(middle) | (middle == high)
            low, high = np.where(met, low, middle), np.where(met, middle, high)
        return high


def _below(counts: np.ndarray) -> np.ndarray:
    """Shape (thresholds, groups): the counts below each threshold."""
    below = np.zeros((counts.shape[1] + 1, len(counts)))
    below[1:] = counts.cumsum(axis=1).T
    return below


def _linearised(accepted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The FMR at each threshold, and how far each draw of each group moves it.

    Counting a pair for both its persons counts the binomial part of the variance twice, so the
    influences are shrunk to take it out once.
    """
    pairs = max(accepted[0].sum() / 2, 1)
    fmr = accepted.sum(axis=1) / 2 / pairs
    residuals = accepted - fmr[:, None] * accepted[0]
    binomial = pairs * fmr * (1 - fmr)
    doubled = np.maximum(np.einsum("tg,tg->t", residuals, residuals), 2 * binomial)
    residuals *= np.sqrt(1 - binomial / doubled.clip(1e-9))[:, None] / pairs
    return fmr, residuals
