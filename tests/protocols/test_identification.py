import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bob.measure
from bob.bio.cancelable.comparators import EqualSymbols, FunctionComparator, Sides
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.scoring.gallery import Gallery


def searched(comparator, templates, subjects, persons, thirds=False):
    gallery = Gallery(Pairs(subjects, persons))
    searches = [search for _, search in gallery.splits(0)] if thirds else [gallery.search()]
    shares = [share for search in searches for share in search.shares(70)]
    return gallery.searches(
        [
            own.run(Sides(comparator, templates[own.entries], templates[own.probes]))
            for own in shares
        ]
    )


def by_probe(matrix, subjects, persons):
    """Each probe's rivals' scores and its own, as bob.measure takes them."""
    first = np.unique(subjects, return_index=True)[1]
    return [
        (matrix[first[persons[first] != persons[p]], p], matrix[first[subjects[first] == own], p])
        for p, own in enumerate(subjects)
        if p not in first
    ]


def credit(rivals, own, rank):
    places = np.flatnonzero(np.sort(np.r_[rivals, own])[::-1] == own[0])
    return (places < rank).mean()


@st.composite
def populations(draw, lengths):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    n, length = draw(st.integers(4, 30)), draw(lengths)
    subjects = rng.permutation(np.r_[np.arange(n), rng.integers(0, n, draw(st.integers(100, 220)))])
    flips = rng.random((len(subjects), length)) < draw(st.floats(0, 0.4))
    bits = (rng.integers(0, 2, (n, length))[subjects] ^ flips).astype(np.uint8)
    return bits, subjects, subjects // draw(st.integers(1, 2)), rng


@settings(max_examples=30)
@given(populations(st.integers(1, 24)), st.booleans())
def test_figures_equal_plain_numpy_with_ties(population, thirds):
    bits, subjects, persons, _ = population
    found = searched(EqualSymbols(), bits, subjects, persons, thirds)
    probes = by_probe((bits[:, None] == bits).mean(axis=2), subjects, persons)
    ranks, rates = found.cmc(len(set(subjects)))
    assert rates == pytest.approx([np.mean([credit(*p, rank) for p in probes]) for rank in ranks])
    assert (found.rank_1().value, rates[-1]) == pytest.approx((rates[0], 1))

    best, own = np.array([(rivals.max(), own[0]) for rivals, own in probes]).T
    first = np.array([credit(*probe, 1) for probe in probes])
    threshold = bob.measure.far_threshold(best, [], 0.01)
    figures = found.at_targets()
    assert figures["fnir_at_fpir_1e-2"].value == pytest.approx(
        1 - np.mean(first * (own >= threshold))
    )
    assert figures["threshold_at_fpir_1e-2"].value == pytest.approx(threshold)
    assert "needs 1,000" in figures["fnir_at_fpir_1e-3"].note
    points = {
        (best >= t).mean(): 1 - np.mean(first * (own >= t)) for t in [*best, best.max() + 1e-9]
    }
    fpir, fnir = found.open_set()
    assert fnir == pytest.approx([points[rate] for rate in fpir])
    at_half = found.at_threshold(0.5)
    assert at_half["fpir"].value == pytest.approx((best >= 0.5).mean())
    assert at_half["fnir"].value == pytest.approx(1 - np.mean(first * (own >= 0.5)))


@settings(max_examples=15)
@given(populations(st.just(16)))
def test_figures_equal_bob_measure_without_ties(population):
    bits, subjects, persons, rng = population
    matrix = (bits[:, None] == bits).mean(axis=2) + rng.random((len(bits),) * 2) / 50
    lookup = FunctionComparator(lambda a, b: matrix[np.ix_(a[:, 0], b[:, 0])])
    found = searched(lookup, np.arange(len(bits))[:, None], subjects, persons)
    probes = by_probe(matrix, subjects, persons)
    expected = bob.measure.cmc(probes)
    assert found.cmc(len(set(subjects)))[1][: len(expected)] == pytest.approx(expected)
    threshold = bob.measure.far_threshold([rivals.max() for rivals, _ in probes], [], 0.01)
    rate = bob.measure.detection_identification_rate(probes, threshold)
    assert found.fnir_at(0.01).value == pytest.approx(1 - rate)
