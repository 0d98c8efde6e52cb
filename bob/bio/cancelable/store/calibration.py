"""Thresholds that keep a promised FMR, from impostors under the key that they claim."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import scoring
from ..comparators import Cosine, Sides
from ..comparators.listed import pair_scorer
from ..embeddings import Embeddings
from ..errors import InputError
from ..keys import Key
from ..metrics import Tally, exceeds_rate
from ..metrics.operating_points import rates_from
from ..metrics.resampled_rates import ResampledRates
from ..protocol import Pairs, Protocol, dealt, halves, spread_over_persons
from ..schemes import Scheme
from ..schemes.catalogue import Variant
from ..schemes.inputs import unit_rows
from ..system import System

ACCEPTED = 0.5
"""A scheme that decides accepts a probe that opens half of a subject's records."""

_EXPECTED_ERRORS = 3  # With none seen in 3 / FMR trials, the rate is below FMR with 95% confidence.
_ROWS, _DECIDED_ROWS = 8192, 1200
_TAIL, _LEAST_FMR = 0.01, 1e-12
_CHANCE, _ROUNDING = 1e-3, 1e-12
_LIKELIEST_PAIRS = 3000


@dataclass(frozen=True)
class Calibration:
    """What the background showed.

    Attributes
    ----------
    fmr, threshold
        The promise, and the score from which a claim is accepted.
    persons
        How many the background had.
    """

    fmr: float
    threshold: float
    persons: int
    decay: float  # The rise of the threshold that divides the FMR by e, in the tail.
    tail: list[tuple[float, float]]  # Thresholds from this one on, and how far ln FMR has fallen.
    mated: list[float]  # Evenly spaced quantiles.

    def search_threshold(self, subjects: int) -> float:
        """The threshold at which a search of so many raises a false alarm as rarely as ``fmr``.

        Few backgrounds resolve ``fmr / subjects``. From each point of the tail that this one does,
        the rest is taken to fall exponentially, and the highest result holds.
        """
        fall = math.log(max(subjects, 1))
        return max(score + self.decay * (fall - done) for score, done in self.tail if done <= fall)

    def fnmr(self, threshold: float | None = None) -> float | None:
        """The FNMR to expect with one enrolled sample; None if the background had no mated pair."""
        below = bisect_left(self.mated, self.threshold if threshold is None else threshold)
        return below / len(self.mated) if self.mated else None


class _Fold(NamedTuple):
    system: System
    pairs: Protocol


def calibrate(
    variant: Variant, keys: list[Key], background: Embeddings, fmr: float
) -> tuple[Variant, System, Calibration]:
    """Fit a scheme, and set its threshold on the mean over ``keys``; or choose its secret bits."""
    scheme, persons = variant.build(keys[0]), len(set(background.persons.tolist()))
    needed = _persons_needed(scheme, fmr)
    if persons < needed or not background.labelled:
        raise InputError(
            f"An FMR of {fmr:g} needs a labelled background of {needed:,} persons, and "
            f"{background.name} has {persons * background.labelled:,}. Add persons, or raise --fmr."
        )
    system, folds = _fitted(scheme, data := _some(background, max(_ROWS, 2 * needed)))
    if not system.info.decides:
        tally = _tally(folds, keys, data)
        threshold = _safe_threshold(tally, fmr)
        if (mean := _reached_by_the_mean(system, keys, data, fmr, threshold)) >= threshold:
            threshold = _safe_threshold(tally, fmr, above=mean)
        return variant, system, _calibration(tally, threshold, fmr, persons)
    if not scheme.writes("fit"):  # Each decision is costly, and fitting again is not.
        folds = _fitted(scheme, data := _some(background, max(_DECIDED_ROWS, 2 * needed)))[1]
    for tried in _stricter_variants(variant, folds[0], data, fmr):
        folds = [fold._replace(system=_changed(fold.system, tried)) for fold in folds]
        tally = _tally(folds, keys[:1], data)
        # At least half of several records open at most twice as often as one does (Markov).
        bound = 2 * _upper_fmr(tally, ResampledRates(tally), ACCEPTED)
        system = _changed(system, tried)
        if bound <= fmr and _reached_by_the_mean(system, keys[:1], data, fmr, ACCEPTED) < ACCEPTED:
            return tried, system, _calibration(tally, ACCEPTED, fmr, persons)
    found = (
        f"may be {bound:.2g}" if bound > fmr else "is too high for the mean embedding as a probe"
    )
    raise InputError(
        f"{variant.label} gives decisions whose FMR on {background.name} {found}, so it cannot "
        f"promise {fmr:g}. Make the scheme stricter, give it centre=true, or raise --fmr."
    )


def reach(scores: np.ndarray, threshold: float) -> np.ndarray:
    """Which scores are accepted. A mean of scores at the threshold may round to just below it."""
    return scores >= threshold - _ROUNDING


def _persons_needed(scheme: Scheme, fmr: float) -> int:
    """Only pairs of persons count as independent trials, and training uses some of them up."""
    if not _LEAST_FMR <= fmr < 1:
        raise InputError(f"--fmr is a fraction from {_LEAST_FMR:g} to below 1, such as 1e-3.")
    scored = math.ceil(0.5 + math.sqrt(0.25 + 2 * _EXPECTED_ERRORS / fmr))
    return 2 * scored if scheme.writes("fit") else scored


def _some(background: Embeddings, limit: int) -> Embeddings:
    rows = spread_over_persons(np.arange(len(background)), background.persons, limit, seed=0)
    return background.take(rows).by_subject()


def _fitted(scheme: Scheme, data: Embeddings) -> tuple[System, list[_Fold]]:
    """The system to keep, and the systems and pairs that stand for it on persons it never saw."""
    pairs, d = Pairs(data.subjects, data.persons, "all"), data.vectors.shape[1]
    if not scheme.needs_background:
        system = System.fit(scheme, None, d)
        return system, [_Fold(system, pairs)]
    if scheme.writes("fit"):  # Another training may score on another scale, so this one is kept.
        training, others = pairs.splits(0)[0]
        system = System.fit(scheme, data.take(training), d)
        return system, [_Fold(system, others)]
    # Every pair lies outside one of the thirds. A centre from all persons is then only better.
    thirds = [dealt(data.persons, 0, 3) == k for k in range(3)]
    folds = [_Fold(System.fit(scheme, data.take(own), d), pairs.among(~own)) for own in thirds]
    return System.fit(scheme, data, d), folds


def _tally(folds: list[_Fold], keys: list[Key], data: Embeddings) -> Tally:
    counted: list[scoring.Counted] = []
    for fitted, pairs in folds:
        for system in map(fitted.anew, keys):
            records = system.enrol(data.vectors)
            probes = system.query(data.vectors) if system.scheme.has_own_probes else records
            sides = system.sides(records, probes)
            bins = counted[0].bins if counted else scoring.Bins.of(sides, pairs)
            more = replace(scoring.count(sides, pairs, bins), kept=None)
            counted = [scoring.joined([*counted, more])]
    return scoring.tally_of(counted[0])


def _upper_fmr(tally: Tally, resampled: ResampledRates, threshold: float) -> float:
    return rates_from(tally, resampled, threshold).estimates["fmr"].high or 1.0


def _reached_by_the_mean(
    system: System, keys: list[Key], data: Embeddings, fmr: float, threshold: float
) -> float:
    """The score to which the mean of other persons opens ``fmr`` of the accounts, as a probe.

    It is minus infinity unless that probe does clearly better than an impostor at the threshold.
    """
    half, scores = halves(data.persons, 0) == 0, []
    for own in map(system.anew, keys):
        for side in (half, ~half):
            mean = unit_rows(data.vectors[~side]).mean(axis=0, keepdims=True)
            if mean.any():
                scores.append(own.match(own.enrol(data.vectors[side]), own.query(mean))[:, 0])
    found = np.concatenate(scores or [np.array([-np.inf])])
    persons = len(set(data.persons.tolist()))
    if not exceeds_rate(round(persons * reach(found, threshold).mean()), persons, fmr, _CHANCE):
        return -np.inf
    return float(np.quantile(found, 1 - fmr, method="higher"))


def _safe_threshold(tally: Tally, fmr: float, above: float = -np.inf) -> float:
    """The lowest threshold whose FMR is within the promise at the upper end of its interval."""
    resampled, scores = ResampledRates(tally), tally.scores[tally.scores > above + _ROUNDING]
    place = bisect_left(scores, True, key=lambda score: _upper_fmr(tally, resampled, score) <= fmr)
    if place == len(scores):
        raise InputError(
            f"Even this scheme's highest score lets more than {fmr:g} of impostors in. Give it "
            "longer templates or centre=true, or raise --fmr."
        )
    return float(scores[place])


def _calibration(tally: Tally, threshold: float, fmr: float, persons: int) -> Calibration:
    scores, non_mated, mated = tally.scores, tally.non_mated.sum(axis=0), tally.mated.sum(axis=0)
    step = scores[1] - scores[0]
    rates = non_mated[::-1].cumsum()[::-1] / non_mated.sum()
    start = int(np.flatnonzero(rates >= max(fmr, _TAIL))[-1]) + 1
    start = min(start, int(np.flatnonzero(rates)[-1]))
    decay = np.average(scores[start:] - scores[start], weights=non_mated[start:]) + step
    first = int(scores.searchsorted(threshold))
    resolved = first + np.flatnonzero(rates[first:] * math.comb(persons, 2) >= _EXPECTED_ERRORS)
    tail = [(threshold, 0.0)] + [
        (float(scores[i]), math.log(rates[first] / rates[i])) for i in resolved[1:]
    ]
    shares = (np.arange(1000 * mated.any()) + 0.5) / 1000
    quantiles = scores[np.searchsorted(mated.cumsum(), shares * mated.sum())]
    return Calibration(fmr, threshold, persons, float(decay), tail, quantiles.tolist())


def _changed(system: System, variant: Variant) -> System:
    scheme = system.anew().scheme.set_params(**variant.parameters)
    return System(scheme, system.n_features)


def _stricter_variants(
    variant: Variant, fold: _Fold, data: Embeddings, fmr: float
) -> list[Variant]:
    """With ever more ``secret_bits``, from where the most alike impostors suggest; or as given."""
    settings = fold.system.scheme.settings(fold.system.n_features)
    if not settings.keys() >= {"secret_bits", "length"} or variant.parameters.get("secret_bits"):
        return [variant]
    choices = np.unique(np.geomspace(16, settings["length"], 64).round().astype(int)).tolist()
    variants = [
        replace(variant, parameters=variant.parameters | {"secret_bits": b}) for b in choices
    ]
    X = fold.system.scheme.prepare(data.vectors)
    cosines = scoring.scored(Sides(Cosine(), X, X), fold.pairs.blocks(mated=False))
    references, probes, likeness = map(np.concatenate, zip(*cosines, strict=True))
    alike = np.argsort(-likeness)[: max(_LIKELIEST_PAIRS, round(4 * fmr * len(likeness)))]

    def strict_enough(tried: Variant) -> bool:
        system = _changed(fold.system, tried)
        sides = system.sides(system.enrol(data.vectors), system.query(data.vectors))
        return pair_scorer(*sides)(references[alike], probes[alike]).sum() <= fmr / 4 * len(
            likeness
        )

    return variants[min(bisect_left(variants, True, key=strict_enough), len(variants) - 1) :]
