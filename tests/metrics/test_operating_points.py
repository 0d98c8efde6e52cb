"""Rates at given thresholds, groups and paired differences, on synthetic scores."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paired_simulation import coverage, runs_of
from scipy.stats import ttest_1samp

import bob.measure
from bob.bio.cancelable import BioHash, Key, RandHash, metrics
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.metrics import Estimate, Measured, Tally
from bob.bio.cancelable.metrics.resampled_rates import ResampledRates
from bob.bio.cancelable.metrics.resampling import weights
from bob.bio.cancelable.synthetic import population

seeds, sizes, ties = st.integers(0, 10**6), st.integers(6, 30), st.sampled_from([2, 7, 300])


class Scores:
    """All pairs of three samples of each person, with scores on a grid of ``levels``."""

    def __init__(self, seed, persons, levels, quality=1.0):
        rng = np.random.default_rng(seed)
        self.persons, self.levels = persons, np.linspace(0, 1, levels)
        self.a, self.b = (rows // 3 for rows in np.triu_indices(3 * persons, 1))
        self.same = self.a == self.b
        means = quality * rng.normal(0.35, 0.08, persons)
        raw = rng.normal(0.3, 0.12, len(self.a)) + self.same * means[self.a]
        self.bins = np.rint(raw.clip(0, 1) * (levels - 1)).astype(int)

    def _within(self, members):
        return np.ones(len(self.a), bool) if members is None else members[self.a] & members[self.b]

    def lists(self, members=None):
        chosen = self._within(members)
        return [self.levels[self.bins[chosen & kind]] for kind in (~self.same, self.same)]

    def tally(self, members=None, binned=False):
        counts = np.zeros((2, self.persons, len(self.levels)), int)
        for side, owners, kind in zip(
            (0, 0, 1), (self.a, self.b, self.a), (~self.same, ~self.same, self.same), strict=True
        ):
            chosen = self._within(members) & kind
            np.add.at(counts[side], (owners[chosen], self.bins[chosen]), 1)
        return Tally(self.levels, *counts, binned)


def values(estimates, *names):
    return tuple(estimates[name].value for name in names)


@given(seeds, sizes, ties, st.integers(-1, 13))
def test_rates_equal_bob_measure(seed, persons, levels, twelfths):
    scores = Scores(seed, persons, levels)
    found = metrics.rates_at(scores.tally(), twelfths / 12).estimates
    assert values(found, "fmr", "fnmr") == bob.measure.farfrr(*scores.lists(), twelfths / 12)
    assert all(0 <= e.low <= e.value <= e.high <= 1 and e.low < e.high for e in found.values())


@given(seeds, sizes, ties)
def test_development_thresholds_equal_bob_measure(seed, persons, levels):
    dev, evaluation = Scores(seed, persons, levels), Scores(seed + 1, 9, levels)
    thresholds = metrics.thresholds(dev.tally(), (2, 5))
    rates = metrics.rates_at_development(dev.tally(), evaluation.tally(), (2, 5))
    for name, expected in (
        ("eer", bob.measure.eer_threshold(*dev.lists())),
        ("fmr_1e-2", bob.measure.far_threshold(*dev.lists(), 0.01)),
    ):
        assert thresholds[f"threshold_at_{name}"].value == pytest.approx(expected)
        found = values(rates, f"fmr_at_dev_{name}", f"fnmr_at_dev_{name}")
        assert found == bob.measure.farfrr(*evaluation.lists(), expected)
    assert "development rows, too few pairs" in rates["fnmr_at_dev_fmr_1e-5"].note


@given(seeds, sizes)
def test_a_binned_threshold_keeps_its_fmr_wherever_in_their_bins_the_scores_lie(seed, persons):
    scores = Scores(seed, persons, 7)
    binned = scores.tally(binned=True)
    threshold = metrics.thresholds(binned, (2,))["threshold_at_fmr_1e-2"].value
    found = metrics.rates_at(binned, threshold).estimates
    within = [side + 0.99 / 6 for side in scores.lists()]
    assert values(found, "fmr", "fnmr") == bob.measure.farfrr(*within, threshold)
    assert found["fmr"].value <= 0.01 and not found["fmr"].note
    assert "off by at most" in metrics.rates_at(binned, 0.4).estimates["fmr"].note


@given(seeds, sizes, ties)
@settings(max_examples=25)
def test_resampled_fnmr_equals_drawing_the_persons(seed, persons, levels):
    scores = Scores(seed, persons, levels)
    missed = (scores.bins[scores.same] < levels // 2).reshape(persons, 3)
    drawn = [missed.repeat(times, axis=0).mean() for times in weights(persons).astype(int)]
    assert ResampledRates(scores.tally()).fnmr(levels // 2) == pytest.approx(drawn)


def test_intervals_at_a_given_threshold_cover():
    truth = bob.measure.farfrr(*Scores(0, 700, 21).lists(), 0.55)[0]
    runs = [metrics.rates_at(Scores(seed, 30, 21).tally(), 0.55) for seed in range(1, 301)]
    held = np.mean([r.estimates["fmr"].low <= truth <= r.estimates["fmr"].high for r in runs])
    assert 0.93 <= held < 0.99


@given(seeds, st.integers(9, 30), ties, st.integers(2, 3))
def test_groups_equal_bob_measure(seed, persons, levels, count):
    scores = Scores(seed, persons, levels)
    members = {str(g): np.arange(persons) % count == g for g in range(count)}
    tallies = {name: scores.tally(own) for name, own in members.items()}
    overall, groups = metrics.group_rates(scores.tally(), tallies)
    fmr = 0.001 if len(scores.lists()[0]) >= 1000 else 0.01
    threshold = bob.measure.far_threshold(*scores.lists(), fmr)
    expected = [bob.measure.farfrr(*scores.lists(own), threshold) for own in members.values()]
    assert overall.estimates["group_threshold"].value == pytest.approx(threshold)
    assert [values(own, "fmr", "fnmr") for own in groups.values()] == expected
    assert values(overall.estimates, "fmr_gap", "fnmr_gap") == tuple(np.ptp(expected, axis=0))
    for name in ("fmr_gap", "fnmr_gap"):
        gap = overall.estimates[name]
        assert gap.low is None if persons // count < 5 else gap.low <= gap.value <= gap.high


def gaps(seed, quality=1.0):
    scores = Scores(seed, 60, 100, quality)
    groups = {str(g): scores.tally(np.arange(60) % 3 == g) for g in range(3)}
    return metrics.group_rates(scores.tally(), groups)[0]


def test_alike_groups_rarely_show_a_gap_and_a_worse_group_does():
    alike = [gaps(seed) for seed in range(100)]
    for name in ("fmr_gap", "fnmr_gap"):
        assert sum(run.estimates[name].low > 0 for run in alike) <= 8
    worse = gaps(0, np.where(np.arange(60) % 3, 1.6, 0.6))
    assert worse.estimates["fnmr_gap"].low > 0.3
    assert metrics.difference("fnmr_gap", [worse], alike[:1]).low > 0


def test_groups_without_pairs_say_so():
    scores = Scores(0, 12, 2)
    groups = {"one": scores.tally(np.arange(12) == 0), "rest": scores.tally(np.arange(12) > 0)}
    overall, rates = metrics.group_rates(scores.tally(), groups, threshold=0.5)
    assert rates["one"]["fmr"] == Estimate(None, note="no non-mated pairs")
    assert overall.estimates["fmr_gap"].value is None
    assert "too few persons" in overall.estimates["fnmr_gap"].note
    with pytest.raises(InputError, match="bins and rows"):
        metrics.group_rates(scores.tally(), {"other": Scores(0, 12, 3).tally()})


@given(seeds, sizes, ties)
def test_a_difference_equals_bob_measure_and_survives_json(seed, persons, levels):
    both = Scores(seed, persons, levels), Scores(seed + 1, persons, 50)
    a, b = (metrics.measure_rates(scores.tally()) for scores in both)
    saved = Measured(b.estimates, json.loads(json.dumps(b.replicates, allow_nan=False)))
    found = metrics.difference("eer", [a], [saved])
    eers = [bob.measure.eer(*scores.lists()) for scores in both]
    assert found.value == pytest.approx(eers[0] - eers[1])
    assert metrics.difference("eer", [b], [a])[:3] == (-found.value, -found.high, -found.low)
    assert metrics.difference("eer", [a], [a])[:3] == (0, 0, 0)
    assert metrics.difference("fmr_gap", [a], [b]).value is None


@pytest.mark.parametrize("cls", [BioHash, RandHash])
def test_one_scheme_under_two_keys_rarely_differs(cls):
    data, keys = population(), [Key.from_seed(seed) for seed in range(80)]
    runs = runs_of(map(cls, keys), data)
    assert 0.93 <= coverage(runs, "eer") <= 0.975
    short = runs_of((BioHash(key, length=32) for key in keys[:4]), data)
    assert metrics.difference("eer", short, runs[:4], averaged=1).low > 0


def under_keys(*eers):
    return [Measured({"eer": Estimate(eer)}, {"eer": [0.0] * 400}) for eer in eers]


def test_keys_that_differ_for_all_persons_give_students_interval():
    eers, others = np.array([[0.1, 0.14, 0.12, 0.2], [0.1, 0.11, 0.13, 0.12]])
    found = metrics.difference("eer", under_keys(*eers), under_keys(0.1))
    assert found.value == pytest.approx(0.04)
    assert found[1:3] == pytest.approx(ttest_1samp(eers - 0.1, 0).confidence_interval())
    found = metrics.difference("eer", under_keys(*eers), under_keys(*others))
    assert found[1:3] == pytest.approx(ttest_1samp(eers - others, 0).confidence_interval())
    with pytest.raises(InputError, match="the same keys"):
        metrics.difference("eer", under_keys(*eers), under_keys(*others[:2]))


def test_spare_keys_widen_the_interval_and_leave_the_value():
    found = metrics.difference("eer", under_keys(0.2, 0.1, 0.14, 0.12), under_keys(0.1), averaged=1)
    assert found.value == pytest.approx(0.1)
    assert found.high - found.value > 1.96 * np.std([0.2, 0.1, 0.14, 0.12], ddof=1)
