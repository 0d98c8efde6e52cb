import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interval_simulation import coverage, true_rates
from scipy.stats import norm

import bob.measure
from bob.bio.cancelable import metrics
from bob.bio.cancelable.comparators import Cosine
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.metrics.estimate import NotAvailable
from bob.bio.cancelable.metrics.recognition import estimate_rates
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.scoring import tally

tied = st.lists(st.integers(0, 5).map(lambda k: k / 5), min_size=2, max_size=40)
spread = st.lists(st.integers(-(10**6), 10**6).map(lambda k: k / 999), min_size=2, max_size=40)
lists = st.one_of(st.tuples(tied, tied), st.tuples(spread, spread)).map(
    lambda sides: [np.array(side) for side in sides]
)


@settings(max_examples=1500)
@given(lists)
def test_eer_equals_bob_measure(scores):
    assert metrics.eer(*scores) == pytest.approx(bob.measure.eer(*scores), abs=1e-12)
    assert metrics.eer_threshold(*scores) == pytest.approx(bob.measure.eer_threshold(*scores))


@settings(max_examples=500)
@given(lists, st.sampled_from([0.05, 0.1, 0.25, 0.5, 0.9]))
def test_fnmr_equals_bob_measure(scores, fmr):
    if len(scores[0]) < 1 / fmr:
        with pytest.raises(NotAvailable, match="too few pairs"):
            metrics.fnmr_at_fmr(*scores, fmr)
        return
    threshold = bob.measure.far_threshold(*scores, fmr)
    reached, fnmr = bob.measure.farfrr(*scores, threshold)
    assert metrics.fmr_threshold(*scores, fmr) == pytest.approx(threshold)
    assert metrics.fnmr_at_fmr(*scores, fmr) == fnmr
    assert reached <= fmr


@given(lists)
def test_det_points_are_operating_points(scores):
    thresholds = [*np.unique(np.concatenate(scores)), np.inf]
    possible = {bob.measure.farfrr(*scores, threshold) for threshold in thresholds}
    fmr, fnmr = metrics.det_points(*scores)
    assert set(zip(fmr, fnmr, strict=True)) <= possible
    assert (np.diff(fmr) <= 0).all() and (np.diff(fnmr) >= 0).all()


def test_eer_of_two_gaussians():
    rng = np.random.default_rng(0)
    eer = metrics.eer(rng.normal(0, 1, 200_000), rng.normal(3, 1, 200_000))
    assert eer == pytest.approx(norm.cdf(-1.5), abs=0.002)


def test_bad_scores_are_named():
    with pytest.raises(InputError, match=r"mated\[1\]"):
        metrics.eer([0, 1], [1, np.nan])
    with pytest.raises(NotAvailable, match="no mated pairs"):
        metrics.eer([0, 1], [])


def population_eer(seed, subjects):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(subjects), 5)
    noise = rng.uniform(0.6, 1.4, (subjects, 1))[labels] * rng.normal(size=(len(labels), 16))
    X = rng.normal(size=(subjects, 16))[labels] + noise
    return estimate_rates(tally(Cosine(), X, X, Pairs(labels)), ())["eer"]


def test_intervals_cover_the_population_rate():
    truth = population_eer(1000, 4000).value
    estimates = [population_eer(seed, 60) for seed in range(60)]
    assert sum(e.low <= truth <= e.high for e in estimates) >= 53
    width = np.mean([e.high - e.low for e in estimates])
    assert width < 1.5 * 2 * 1.96 * np.std([e.value for e in estimates])


@pytest.mark.parametrize("kind", ["paper", "all"])
def test_intervals_cover_when_subjects_differ(kind):
    shares = coverage(true_rates(0.3, 200_000), 40, 0.3, kind, runs=300)
    assert len(shares) > 1 and all(0.93 <= share < 0.99 for share in shares.values())


def test_no_errors_still_leave_doubt():
    labels = np.repeat(np.arange(20), 3)
    X = np.eye(20)[labels]
    eer = estimate_rates(tally(Cosine(), X, X, Pairs(labels)))["eer"]
    assert (eer.value, eer.low) == (0, 0)
    assert eer.high == pytest.approx(3 / 60, rel=0.05)


def test_an_eer_near_chance_is_told_apart():
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(30), 4)
    X = rng.normal(size=(30, 16))[labels] + 1.2 * rng.normal(size=(120, 16))

    def eer(subjects):
        return estimate_rates(tally(Cosine(), X, X, Pairs(subjects)))["eer"]

    assert all(metrics.near_chance(eer(rng.permutation(labels))) for _ in range(20))
    assert not metrics.near_chance(eer(labels))
    assert not metrics.near_chance(metrics.Estimate(None))
