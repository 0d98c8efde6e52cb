from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import bob.measure
from bob.bio.cancelable import scoring
from bob.bio.cancelable.comparators import Cosine, EqualSymbols, FunctionComparator, Sides
from bob.bio.cancelable.metrics import estimate_rates
from bob.bio.cancelable.metrics.detection_cost import detection_costs, held_out_decisions, min_dcf
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.protocol.trials import Trials
from bob.bio.cancelable.synthetic import Recipe, generate

TIED = st.lists(st.integers(0, 8).map(lambda k: k / 8), min_size=1, max_size=40)


def plain_min_dcf(non_mated, mated, prior):
    rates = (bob.measure.fprfnr(non_mated, mated, t) for t in [*non_mated, *mated, np.inf])
    return min(prior * fnmr + (1 - prior) * fmr for fmr, fnmr in rates) / min(prior, 1 - prior)


@given(TIED, TIED, st.sampled_from([0.01, 0.05, 0.5, 0.9]))
def test_min_dcf_is_the_least_cost_by_bob_measure(non_mated, mated, prior):
    expected = plain_min_dcf(np.array(non_mated), np.array(mated), prior)
    assert min_dcf(non_mated, mated, prior) == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans(), st.integers(0, 3)), max_size=40))
def test_each_fold_is_decided_by_the_others(trials):
    scores, mated, folds = map(np.array, zip((4, True, 0), (4, False, 1), *trials, strict=True))
    accepted = held_out_decisions(scores / 8, mated, folds)
    for fold in set(folds):
        others = folds != fold
        seen = np.unique(scores[others])
        thresholds = [-np.inf, *(seen[1:] + seen[:-1]) / 2, np.inf]
        best = max(thresholds, key=lambda t: ((scores >= t) == mated)[others].sum())
        assert np.array_equal(accepted[~others], scores[~others] >= best)


@st.composite
def lists(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    subjects = np.repeat(np.arange(draw(st.integers(3, 20))), 3)
    references, probes = rng.integers(0, len(subjects), (2, draw(st.integers(2, 300))))
    probes[::2], probes[1] = references[::2] // 3 * 3, (references[1] + 3) % len(subjects)
    return Trials(subjects, subjects // 2, references, probes), references, probes, rng


@settings(max_examples=30)
@given(lists(), st.sampled_from(["bits", "function", "cosine"]))
def test_figures_are_those_of_the_listed_scores(case, kind):
    trials, references, probes, rng = case
    bits = rng.integers(0, 2, (len(trials.subjects), 8), np.uint8)
    comparator, X, matrix = {
        "bits": (EqualSymbols(), bits, (bits[:, None] == bits).mean(axis=2)),
        "function": (FunctionComparator(lambda a, b: a[:, :1] - b[:, 1]), 1.0 * bits, None),
        "cosine": (Cosine(), 2.0 * bits[:, :4] - 1, (bits[:, None] == bits)[..., :4].mean(axis=2)),
    }[kind]
    scores = X[references, 0] - X[probes, 1] if matrix is None else matrix[references, probes]
    mated = references // 3 == probes // 3
    sides = scores[~mated], scores[mated]
    tally = scoring.tally(comparator, X, X, trials)
    assert tally.counts.totals() == (len(sides[0]), len(sides[1]))
    assert estimate_rates(tally)["eer"].value == pytest.approx(bob.measure.eer(*sides))
    for metric, cost in detection_costs(tally).items():
        assert cost.value == pytest.approx(plain_min_dcf(*sides, float(metric[-4:])))
        assert cost.note or cost.low <= cost.value <= cost.high


@given(lists(), st.integers(0, 9))
def test_splits_keep_every_trial_away_from_its_training(case, seed):
    trials, references, probes, _ = case
    pairs = []
    for training, own in trials.splits(seed):
        seen = trials.persons[training]
        assert not np.isin(trials.persons[np.r_[own.references, own.probes]], seen).any()
        assert np.isin(np.r_[own.references, own.probes], own.rows).all()
        pairs += zip(own.references, own.probes, strict=True)
    assert sorted(pairs) == sorted(zip(references, probes, strict=True))


@given(st.lists(st.integers(0, 9), min_size=1, max_size=90), st.integers(1, 3))
def test_a_slow_comparison_is_given_no_spare_pair(subjects, shares):
    pairs, asked = Pairs(subjects, kind="all").sparing(), []

    def compare(a, b):
        asked.extend((i, j) for i in a[:, 0] for j in b[:, 0])
        return np.zeros((len(a), len(b)))

    rows = np.arange(len(subjects))[:, None]
    for mated, share in product((False, True), range(shares)):
        blocks = pairs.blocks(mated, slice(share, None, shares))
        list(scoring.walk(Sides(FunctionComparator(compare), rows, rows), blocks))
    assert sorted(asked) == list(combinations(range(len(subjects)), 2))


def test_a_huge_score_of_a_row_with_itself_leaves_the_intervals_alone():
    data = generate("synthetic", Recipe([4] * 60, 16, 8, 0.8))
    X, pairs = data.vectors, Pairs(data.subjects)
    plain, inverse = (
        estimate_rates(scoring.tally(FunctionComparator(function), X, X, pairs))["eer"]
        for function in (lambda a, b: -cdist(a, b), lambda a, b: 1 / (cdist(a, b) + 1e-9))
    )
    assert inverse[:3] == pytest.approx(plain[:3], abs=0.005)


def test_intervals_of_a_sparse_list_hold_the_truth():
    """Each person is in about four trials. The truth is the figure of all lists together."""
    found, pooled, subjects = [], [], np.repeat(np.arange(500), 2)
    for seed in range(80):
        rng = np.random.default_rng(seed)
        noise = rng.lognormal(-0.3, 0.3, 500)[subjects, None] * rng.normal(size=(1000, 48))
        bits = (rng.normal(size=(500, 48))[subjects] + noise > 0).astype(np.uint8)
        references = np.r_[0:1000:2, 0:1000:2]
        probes = np.r_[1:1000:2, (references[:500] + rng.integers(2, 999, 500)) % 1000]
        tally = scoring.tally(
            EqualSymbols(), bits, bits, Trials(subjects, subjects, references, probes)
        )
        found.append(
            [estimate_rates(tally, ())["eer"][1:3], detection_costs(tally)["min_dcf_5e-2"][1:3]]
        )
        pooled.append((bits[references] == bits[probes]).mean(axis=1))
    mated, non_mated = (side.ravel() for side in np.hsplit(np.array(pooled), 2))
    truth = np.array([bob.measure.eer(non_mated, mated), min_dcf(non_mated, mated, 0.05)])
    low, high = np.transpose(found, (2, 0, 1))
    assert (((low <= truth) & (truth <= high)).mean(axis=0) >= 0.9).all()
    assert ((high - low).mean(axis=0) < truth).all()
