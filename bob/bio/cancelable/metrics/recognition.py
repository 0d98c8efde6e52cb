"""Error rates, equal to those of ``bob.measure``. A score at the threshold is accepted."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .counts import Counts, Tally
from .estimate import Estimate, NotAvailable
from .resampled_rates import ResampledRates
from .resampling import Measured, rate_estimate

_DET_POINTS = 200
_MAX_SUMMED = 10**7


def eer(non_mated: ArrayLike, mated: ArrayLike) -> float:
    """The mean of FMR and FNMR at the threshold where they are closest.

    >>> eer([0.1, 0.2, 0.3, 0.6], [0.5, 0.7, 0.8, 0.9])
    0.25
    """
    return ErrorRates(Counts.of(non_mated, mated)).eer()


def eer_threshold(non_mated: ArrayLike, mated: ArrayLike) -> float:
    """The threshold at which FMR and FNMR are closest."""
    return ErrorRates(Counts.of(non_mated, mated)).eer_threshold()


def fnmr_at_fmr(non_mated: ArrayLike, mated: ArrayLike, fmr: float) -> float:
    """The FNMR at :func:`fmr_threshold`."""
    return ErrorRates(Counts.of(non_mated, mated)).fnmr_at(fmr)


def fmr_threshold(non_mated: ArrayLike, mated: ArrayLike, fmr: float) -> float:
    """The lowest non-mated score whose FMR is at most ``fmr``, or just above the highest.

    Raises ``NotAvailable`` with fewer than ``1 / fmr`` non-mated scores.
    """
    return ErrorRates(Counts.of(non_mated, mated)).fmr_threshold(fmr)


def det_points(non_mated: ArrayLike, mated: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """FMR and FNMR at a few hundred rising thresholds, spread evenly over log axes."""
    return ErrorRates(Counts.of(non_mated, mated)).det_points()


class ErrorRates:
    """FMR and FNMR at every threshold. Threshold i accepts score i and all above it."""

    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        self.n_non_mated, self.n_mated = counts.totals()
        self.fmr, self.fnmr = np.zeros((2, len(counts.scores) + 1))
        np.cumsum(counts.non_mated[::-1], out=self.fmr[-2::-1])
        np.cumsum(counts.mated, out=self.fnmr[1:])
        self.fmr /= self.n_non_mated
        self.fnmr /= self.n_mated

    def eer(self) -> float:
        i = self._eer_index()
        return float(self.fmr[i] + self.fnmr[i]) / 2

    def eer_threshold(self) -> float:
        i = self._eer_index()
        return float(self.counts.scores[max(i - 1, 0) : i + 1].mean())

    def eer_uncertainty(self) -> float:
        """How far the EER could move if each score stood for a bin of different ones."""
        i = self._crossing()
        return float(self.fmr[i - 1] - self.fmr[i] + self.fnmr[i] - self.fnmr[i - 1]) / 2

    def require(self, fmr: float) -> None:
        """Raise ``NotAvailable`` unless the pairs resolve this FMR."""
        if not 0 < fmr < 1:
            raise InputError(f"fmr must be a fraction between 0 and 1, not {fmr!r}.")
        if 1 / self.n_non_mated > fmr:
            raise NotAvailable(
                f"too few pairs: FMR {100 * fmr:g}% needs {int(np.ceil(1 / fmr - 1e-6)):,} "
                f"non-mated pairs, and there are {self.n_non_mated:,}"
            )

    def fmr_threshold(self, fmr: float) -> float:
        self.require(fmr)
        i = self._fmr_index(fmr)
        if self.fmr[i] > 0:
            return float(self.counts.scores[i])
        return float(np.nextafter(self.counts.scores[i - 1], np.inf))

    def fnmr_at(self, fmr: float) -> float:
        self.require(fmr)
        return self.fnmr_near(fmr)

    def fnmr_near(self, fmr: float) -> float:
        """As :meth:`fnmr_at`, even where the pairs do not resolve the FMR."""
        return float(self.fnmr[self._fmr_index(fmr)])

    def fnmr_uncertainty(self, fmr: float) -> float:
        """As :meth:`eer_uncertainty`, for the FNMR at an FMR."""
        last = min(self._fmr_index(fmr) + 1, len(self.fnmr) - 1)
        return float(self.fnmr[last] - self.fnmr[np.argmax(self.fmr <= fmr) - 1])

    def det_points(self) -> tuple[np.ndarray, np.ndarray]:
        steps = np.geomspace(1 / max(self.n_non_mated, self.n_mated), 1, _DET_POINTS)
        at = np.concatenate([np.searchsorted(-self.fmr, -steps), np.searchsorted(self.fnmr, steps)])
        at = np.union1d(at, (at - 1).clip(0))
        return self.fmr[at], self.fnmr[at]

    def _fmr_index(self, fmr: float) -> int:
        i = int(np.argmax(self.fmr <= fmr))
        return i + int(np.argmax(self.counts.non_mated[i:] > 0)) if self.fmr[i] > 0 else i

    def _crossing(self) -> int:
        return int(np.argmax(self.fmr <= self.fnmr))

    def _eer_index(self) -> int:
        after = self._crossing()
        before = after - 1
        if after == len(self.counts.scores) and before == 0:
            return before
        gaps = [abs(self.fmr[i] - self.fnmr[i]) for i in (before, after)]
        if abs(gaps[0] - gaps[1]) < 1e-12 and self.n_non_mated + self.n_mated <= _MAX_SUMMED:
            gaps = [self._summed_gap(i) for i in (before, after)]
        one_side_is_spent = self.fmr[after] == 0 or self.fnmr[after] == 1
        later = gaps[1] < gaps[0] if one_side_is_spent else gaps[1] <= gaps[0]
        return after if later else before

    def _summed_gap(self, i: int) -> float:
        """``bob.measure`` sums its rates score by score, and that rounding settles a tie."""
        refused, missed = self.counts.non_mated[:i].sum(), self.counts.mated[:i].sum()
        fmr = np.cumsum(np.r_[1, np.full(refused, -1 / self.n_non_mated)])[-1]
        fnmr = np.cumsum(np.r_[0, np.full(missed, 1 / self.n_mated)])[-1]
        return abs(fmr - fnmr)


def fmr_targets(fmr_exponents: Iterable[int]) -> dict[str, float]:
    """Each FMR by the name that it has in figures."""
    return {f"fmr_1e-{k}": float(f"1e-{k}") for k in fmr_exponents}


def estimate_rates(tally: Tally, fmr_exponents: Iterable[int] = (2, 3)) -> dict[str, Estimate]:
    """``eer`` and each ``fnmr_at_fmr_1e-K``, with 95% intervals from resampling persons."""
    return measure_rates(tally, fmr_exponents).estimates


def measure_rates(tally: Tally, fmr_exponents: Iterable[int] = (2, 3)) -> Measured:
    """:func:`estimate_rates`, with the replicates that a paired :func:`difference` needs."""
    targets = {f"fnmr_at_{name}": fmr for name, fmr in fmr_targets(fmr_exponents).items()}
    measured, persons = Measured({}, {}), min(tally.persons)
    resampled, rates = ResampledRates(tally), None
    for metric, fmr in {"eer": None, **targets}.items():
        try:
            rates = rates or ErrorRates(tally.counts)
            value = rates.eer() if fmr is None else rates.fnmr_at(fmr)
        except NotAvailable as reason:
            measured.estimates[metric] = Estimate(None, note=str(reason))
            continue
        if fmr is None:
            replicates, doubt = resampled.eer(), rates.eer_uncertainty()
            trials = min(tally.mated_trials, rates.n_non_mated)
        else:
            replicates = resampled.fnmr(resampled.threshold(fmr))
            trials, doubt = tally.mated_trials, rates.fnmr_uncertainty(fmr)
        threshold = rates.eer_threshold() if fmr is None else rates.fmr_threshold(fmr)
        influences = resampled.influences(int(tally.scores.searchsorted(threshold)))[1]
        estimate = rate_estimate(value, replicates, trials, persons, influences)
        measured.add(metric, estimate.noting(tally.binning_note(doubt)), replicates, persons)
    return measured
