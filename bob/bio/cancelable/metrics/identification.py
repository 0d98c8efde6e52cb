"""Closed-set and open-set identification. A tie among t entries counts 1/t for each place."""

from functools import partial

import numpy as np

from ..measures import percent
from .estimate import Estimate, NotAvailable, or_reason
from .resampling import rate_estimate, weights

FPIRS = ("1e-2", "1e-3")

_CURVE_POINTS = 100
_TAIL = 20


def complement(errors: Estimate) -> Estimate:
    """The rate of successes. Intervals are made for errors, since they allow for unseen ones."""
    value, high, low = (None if end is None else 1 - end for end in errors[:3])
    return Estimate(value, low, high, note=errors.note)


class Searches:
    """The figures of a gallery's searches. Each argument has an entry for each probe.

    Parameters
    ----------
    own
        The score of the probe's own subject.
    above, tied
        How many entries of other persons score higher, and the same.
    best_rival
        The best score of those entries.
    groups
        The number of the probe's group of persons, which intervals resample.
    """

    def __init__(
        self,
        own: np.ndarray,
        above: np.ndarray,
        tied: np.ndarray,
        best_rival: np.ndarray,
        groups: np.ndarray,
    ) -> None:
        self._own, self._above, self._tied, self._best_rival = own, above, tied, best_rival
        self._groups = np.unique(groups, return_inverse=True)[1]
        self._drawn = weights(int(self._groups.max()) + 1)
        self._first = self._within(1)
        rivals, self._rival_places = np.unique(best_rival, return_inverse=True)
        self._thresholds = np.r_[rivals, np.nextafter(rivals[-1], np.inf)]
        self._own_places = self._thresholds.searchsorted(own, "right")

    def rank_1(self) -> Estimate:
        """The share of probes whose own subject comes first."""
        return complement(self._mean(1 - self._first))

    def cmc(self, entries: int) -> tuple[np.ndarray, np.ndarray]:
        """Ranks, all of the first hundred and some later ones, and the share found by each."""
        later = np.geomspace(1, entries, _CURVE_POINTS).round().astype(int)
        ranks = np.union1d(np.arange(min(entries, _CURVE_POINTS)) + 1, later)
        return ranks, np.array([self._within(rank).mean() for rank in ranks])

    def open_set(self) -> tuple[np.ndarray, np.ndarray]:
        """FPIR and FNIR at rising thresholds, spread evenly over a log axis of FPIR."""
        fpir, fnir = self._rates(np.ones(len(self._own)))
        steps = np.r_[np.geomspace(1 / len(self._own), 1, 2 * _CURVE_POINTS), 0, *map(float, FPIRS)]
        at = np.unique(np.searchsorted(-fpir, -steps))
        return fpir[at], fnir[at]

    def at_targets(self) -> dict[str, Estimate]:
        """``fnir_at_fpir_RATE`` for each of ``FPIRS``, and its threshold."""
        figures = {"fnir": self.fnir_at, "threshold": lambda fpir: Estimate(self._threshold(fpir))}
        return {
            f"{name}_at_fpir_{rate}": or_reason(partial(figure, float(rate)))
            for name, figure in figures.items()
            for rate in FPIRS
        }

    def at_threshold(self, threshold: float) -> dict[str, Estimate]:
        """``fpir`` and ``fnir``. Decisions are scores of 0 and 1: give 0.5."""
        return {
            "fpir": self._mean(self._best_rival >= threshold),
            "fnir": self._mean(self._missed(threshold)),
        }

    def fnir_at(self, fpir: float) -> Estimate:
        """The FNIR at the lowest best rival's score whose FPIR is at most ``fpir``."""
        threshold, replicates = self._threshold(fpir), []
        for drawn in self._drawn:
            alarms, misses = self._rates(drawn[self._groups])
            replicates.append(misses[np.argmax(alarms <= fpir)])
        estimate = self._estimate(self._missed(threshold), np.array(replicates))
        if estimate.low is None or estimate.high is None:
            return estimate
        # A threshold that rests on a few alarms varies more than their resamples show.
        lowest = self._threshold(max(self._mean(self._best_rival >= threshold).high or 0, fpir))
        low, high = (float(self._missed(t).mean()) for t in (lowest, self._highest_threshold(fpir)))
        return estimate._replace(low=min(estimate.low, low), high=max(estimate.high, high))

    def _highest_threshold(self, fpir: float) -> float:
        """If the target allows few alarms, its true threshold may lie above every score, where no
        resample looks. This bounds it by giving the best rivals' scores an exponential tail."""
        tail = np.sort(self._best_rival)[-_TAIL:]
        shortfall = np.log(-np.log(0.025) / (fpir * len(self._own)))
        return tail[-1] + (tail - tail[0]).mean() * shortfall if shortfall > 0 else -np.inf

    def _missed(self, threshold: float) -> np.ndarray:
        return 1 - self._first * (self._own >= threshold)

    def _threshold(self, fpir: float) -> float:
        probes = len(self._own)
        if 1 / probes > fpir:
            raise NotAvailable(
                f"too few probes: FPIR {percent(fpir)}% needs {int(np.ceil(1 / fpir - 1e-6)):,}, "
                f"and there are {probes:,}"
            )
        return float(self._thresholds[np.argmax(self._rates(np.ones(probes))[0] <= fpir)])

    def _within(self, rank: int) -> np.ndarray:
        return ((rank - self._above) / (self._tied + 1)).clip(0, 1)

    def _rates(self, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """FPIR and FNIR at each threshold, where each probe is ``counted`` so many times."""
        n = len(self._thresholds)
        alarms = np.bincount(self._rival_places, counted, n)[::-1].cumsum()[::-1]
        found = np.bincount(self._own_places, counted * self._first, n + 1)[:0:-1].cumsum()[::-1]
        return alarms / alarms[0], (1 - found / alarms[0]).clip(0)

    def _mean(self, values: np.ndarray) -> Estimate:
        sums, sizes = np.bincount(self._groups, values), np.bincount(self._groups)
        return self._estimate(values, self._drawn @ sums / (self._drawn @ sizes))

    def _estimate(self, errors: np.ndarray, replicates: np.ndarray) -> Estimate:
        influences = np.bincount(self._groups, errors - errors.mean())
        return rate_estimate(
            float(errors.mean()), replicates, len(errors), len(influences), influences
        )
