from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob.bio.cancelable import scoring
from bob.bio.cancelable.comparators import (
    Asymmetric,
    BloomDistance,
    Cosine,
    EqualSymbols,
    FunctionComparator,
    Sides,
)
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.metrics import Counts
from bob.bio.cancelable.metrics.recognition import ErrorRates, estimate_rates
from bob.bio.cancelable.protocol import Pairs, every_pair, halves, listed_partners

seeds = st.integers(0, 10**6)
alphabets = st.sampled_from([2, 2, 3, 16, 17, 300])
row_counts = st.sampled_from([1, 2, 3, 40, 127, 129, 260])


@given(seeds, st.integers(1, 300), alphabets, alphabets, row_counts, row_counts)
def test_equal_symbols(seed, length, alphabet_a, alphabet_b, m, n):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(0, alphabet_a, (m, length)), rng.integers(0, alphabet_b, (n, length))
    assert np.array_equal(EqualSymbols().compare(a, b), (a[:, None] == b).mean(axis=-1))


@pytest.mark.parametrize("length", [130, 65_535, 65_536])
@pytest.mark.parametrize("largest", [1, 15])
def test_opposite_templates_overflow_no_sum(length, largest):
    a = np.zeros((130, length), np.uint8)
    a[::2] = largest
    assert np.array_equal(EqualSymbols().compare(a, a), a[:, :1] == a[:, 0])


@pytest.mark.parametrize("symbol", [2, 16])
@pytest.mark.parametrize("place", [0, 99])
def test_one_large_symbol_in_the_last_row_is_noticed(symbol, place):
    a = np.zeros((5, 100), np.uint8)
    a[-1, place] = symbol
    a[0, place] = 1
    for left, right in ((a[:4], a), (a, a[:4])):
        assert np.array_equal(
            EqualSymbols().compare(left, right), (left[:, None] == right).mean(-1)
        )


def test_equal_symbols_on_threads_and_wide_types():
    a = np.random.default_rng(0).integers(0, 300, (2500, 3))
    assert np.array_equal(EqualSymbols().compare(a[:700], a), (a[:700, None] == a).mean(axis=-1))


@given(seeds, st.sampled_from([2, 16, 64]), st.integers(1, 20), st.sampled_from([1, 5, 600]))
def test_bloom_distance(seed, size, blocks, n):
    filters = np.random.default_rng(seed).random((n, blocks, size)) < 0.2
    filters[..., 0] |= ~filters.any(axis=-1)
    a, b = filters[:4, None], filters
    expected = 1 - ((a ^ b).sum(-1) / (a.sum(-1) + b.sum(-1))).mean(-1)
    flat = filters.reshape(n, -1).astype(np.uint8)
    assert BloomDistance(size).compare(flat[:4], flat) == pytest.approx(expected, abs=1e-6)


def test_asymmetric_scores_are_correlations():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3, 40, 4))
    centred = (values - values.mean(-1, keepdims=True)).reshape(3, -1)
    hot = np.eye(4)[values.argmax(-1)].reshape(3, -1)
    expected = (1 + np.corrcoef(hot, centred)[:3, 3:]) / 2
    assert Asymmetric().compare(values.argmax(-1), values) == pytest.approx(expected, abs=1e-6)
    assert Asymmetric().compare([[1, 0, 1, 0]], [[3.0, 1, 3, 1]]) == pytest.approx(1)


def test_comparators_refuse_what_is_not_theirs():
    bits = np.ones((2, 16), np.uint8)
    for comparator, probes, message in [
        (EqualSymbols(), bits[:, :8], "one length"),
        (EqualSymbols(), bits / 2, "real-valued"),
        (BloomDistance(16), bits * 3, "not Bloom filters"),
        (Asymmetric(), bits, r"probe\(\)"),
        (FunctionComparator(lambda a, b: np.zeros(2)), bits, "shape"),
    ]:
        with pytest.raises(InputError, match=message):
            comparator.compare(bits, probes)


def listed_pairs(subjects, persons, kind, folds):
    first = {list(subjects).index(subject) for subject in set(subjects)}
    non_mated, mated = [], []
    for i, j in combinations(range(len(subjects)), 2):
        if subjects[i] == subjects[j]:
            mated.append((i, j))
        elif persons[i] != persons[j] and folds[i] == folds[j]:
            non_mated += [(i, j)] if kind == "all" or {i, j} <= first else []
    return non_mated, mated


@settings(max_examples=40)
@given(
    seeds,
    st.integers(2, 330),
    st.sampled_from(["paper", "all"]),
    st.sampled_from([EqualSymbols(), FunctionComparator(lambda a, b: a @ np.cumsum(b, 1).T)]),
    st.booleans(),
    st.sampled_from([1, 7, 256]),
)
def test_a_tally_counts_exactly_the_protocol(seed, n, kind, comparator, folded, groups):
    rng = np.random.default_rng(seed)
    subjects = rng.integers(0, rng.integers(1, n + 1), n)
    persons = subjects // rng.integers(1, 3)
    folds = halves(persons, seed) * folded
    pairs = Pairs(subjects, persons, kind, folds)
    listed = listed_pairs(subjects, persons, kind, folds)
    assert (pairs.n_non_mated, pairs.n_mated) == tuple(map(len, listed))
    partners = [(i, j) for j, earlier in enumerate(pairs.earlier_partners()) for i in earlier]
    assert sorted(partners) == sorted(listed[0] + listed[1])

    templates = rng.integers(0, 2, (n, 37))
    matrix = comparator.compare(templates, templates)
    expected = Counts.of(*([matrix[pair] for pair in side] for side in listed))
    sides = Sides(comparator, templates, templates)
    bins = scoring.Bins.of(sides, pairs)
    shares = (scoring.count(sides, pairs, bins, slice(i, None, 3), groups) for i in range(3))
    found = scoring.tally_of(scoring.joined(shares))
    assert all(map(np.array_equal, found.counts, expected, strict=True))
    in_one = scoring.tally(comparator, templates, templates, pairs, groups)
    assert np.array_equal(found.non_mated, in_one.non_mated)
    group = pairs.persons * len(found.mated) // (pairs.persons.max() + 1)
    ends = np.bincount(group[np.array(listed[0], int).ravel()], minlength=len(found.mated))
    assert np.array_equal(found.non_mated.sum(axis=1), ends)


def walked(blocks, n):
    """The pairs that the walk scores, read from scores that spell out their own rows."""
    rows = np.arange(n)[:, None]
    sides = Sides(FunctionComparator(lambda a, b: a * n + b.T), rows, rows)
    found = [pair for own in scoring.scored(sides, blocks) for pair in zip(*own, strict=True)]
    assert all(score == i * n + j for i, j, score in found)
    return sorted((i, j) for i, j, _ in found)


@settings(max_examples=25)
@given(seeds, st.integers(2, 200), st.sampled_from(["paper", "all"]))
def test_the_walk_meets_exactly_the_pairs_of_some_rows(seed, n, kind):
    rng = np.random.default_rng(seed)
    subjects, mask = rng.integers(0, rng.integers(1, n + 1), n), rng.random(n) < 0.6
    pairs, rows, folds = Pairs(subjects, subjects // 2, kind), np.flatnonzero(mask), np.zeros(n)
    whole = listed_pairs(subjects, subjects // 2, kind, folds)
    alone = listed_pairs(subjects[mask], subjects[mask] // 2, kind, folds)
    for mated in (False, True):
        among = [(i, j) for i, j in whole[mated] if mask[i] and mask[j]]
        within = [(rows[i], rows[j]) for i, j in alone[mated]]
        for protocol, expected in ((pairs.among(mask), among), (pairs.within(mask), within)):
            assert walked(protocol.blocks(mated), n) == expected
            assert (protocol.n_non_mated, protocol.n_mated)[mated] == len(expected)
    assert walked(listed_partners(list(pairs.earlier_partners())), n) == sorted(whole[0] + whole[1])
    assert walked(every_pair(n, n, earlier_only=True), n) == list(combinations(range(n), 2))


def test_probes_that_differ_are_counted_and_not_the_references():
    references, probes = np.random.default_rng(0).integers(0, 2, (2, 40, 30), np.uint8)
    found = scoring.tally(EqualSymbols(), references, probes, Pairs(np.arange(40) // 2)).counts
    assert found.mated @ found.scores == pytest.approx((references[::2] == probes[1::2]).sum() / 30)


@pytest.mark.parametrize("comparator", [EqualSymbols(), Cosine()])
@pytest.mark.parametrize("alphabet", [2, 16, 40])
@pytest.mark.parametrize("n_subjects", [2, 400])
def test_every_group_of_a_large_tally(comparator, alphabet, n_subjects):
    rng = np.random.default_rng(0)
    templates = rng.integers(0, alphabet, (2300, 70), np.uint8)
    pairs = Pairs(rng.integers(0, n_subjects, 2300), kind="all")
    found = scoring.tally(comparator, templates, templates, pairs)
    groups = pairs.persons * len(found.mated) // pairs.n_subjects
    if found.binned:
        unit = templates / np.linalg.norm(templates, axis=1, keepdims=True)
        scores, slack = (1 + unit @ unit.T) / 2, found.scores[1] - found.scores[0]
    else:
        scores, slack = np.array([(row == templates).mean(axis=1) for row in templates]), 1e-12
    same = pairs.subjects[:, None] == pairs.subjects
    for counts, chosen in ((found.non_mated, ~same), (found.mated, np.triu(same, 1))):
        sizes = np.bincount(groups, chosen.sum(axis=1))
        assert np.array_equal(counts.sum(axis=1), sizes)
        sums = np.bincount(groups, (scores * chosen).sum(axis=1))
        assert (abs(counts @ found.scores - sums) <= slack * sizes).all()


@pytest.mark.parametrize("bins", [64, 4096])
def test_binned_rates_lie_within_their_stated_bound(monkeypatch, bins):
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(200), 5)
    X = rng.normal(size=(200, 32))[subjects] + rng.normal(size=(1000, 32))
    pairs = Pairs(subjects, kind="all")
    exact = ErrorRates(scoring.tally(Cosine(), X, X, pairs).counts)
    monkeypatch.setattr(scoring.counting, "MAX_KEPT_SCORES", 0)
    monkeypatch.setattr(scoring.counting, "BINS", bins)
    found = estimate_rates(scoring.tally(Cosine(), X, X, pairs), [3])
    for estimate, truth in zip(found.values(), (exact.eer(), exact.fnmr_at(1e-3)), strict=True):
        bound = float(estimate.note.split()[-1])
        assert abs(estimate.value - truth) <= bound < 20 / bins
