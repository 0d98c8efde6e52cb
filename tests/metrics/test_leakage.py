import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from bob.bio.cancelable import BioHash, Key, metrics
from bob.bio.cancelable.metrics.estimate import NotAvailable
from bob.bio.cancelable.metrics.unlinkability import d_sys_of
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.scoring import tally
from bob.bio.cancelable.synthetic import population


def shares(non_mated, mated, bins):
    edges = np.histogram_bin_edges(np.r_[non_mated, mated], bins)
    return [np.histogram(side, edges)[0] / len(side) for side in (non_mated, mated)]


@given(st.integers(0, 1000), st.integers(20, 3000), st.sampled_from([1, 3, 9]), st.floats(0.1, 5))
def test_linkability_equals_its_definition(seed, count, digits, omega):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 1, 500).round(digits), rng.normal(0.5, 1, count).round(digits)
    q, p = shares(*scores, min(count // 10, 100))
    d = [max(0, (omega * a - b) / (omega * a + b)) if a else 0 for a, b in zip(p, q, strict=True)]
    assert metrics.local_linkability(*scores, omega).d == pytest.approx(d)
    assert metrics.d_sys(*scores, omega).value == pytest.approx(p @ d)
    maximal = np.log2(np.maximum(*shares(*scores, 30)).sum())
    assert metrics.maximal_linkability(*scores).value == pytest.approx(maximal)


@pytest.mark.parametrize("mated", [np.linspace(0.8, 1, 1000), np.ones(1000), np.ones(20)])
def test_separated_scores_are_fully_linkable(mated):
    non_mated = np.linspace(0, 0.4, 1000)
    assert metrics.d_sys(non_mated, mated).value == 1
    assert metrics.maximal_linkability(non_mated, mated).value == pytest.approx(1)


@given(
    st.integers(0, 1000),
    st.sampled_from([0.5, 3, 12]),
    st.lists(st.tuples(st.booleans(), st.sampled_from([-1, 1]), st.floats(2, 300)), max_size=5),
)
def test_far_outliers_barely_move_linkability(seed, distance, outliers):
    rng = np.random.default_rng(seed)
    clean = [rng.normal(0, 1, 5000), rng.normal(distance, 1, 2000)]
    dirty = list(clean)
    for side, sign, power in outliers:
        dirty[side] = np.r_[dirty[side], sign * 10**power]
    for measure in (metrics.d_sys, metrics.maximal_linkability):
        assert measure(*dirty).value == pytest.approx(measure(*clean).value, abs=0.005)
    assert metrics.usual_range(*dirty) == (np.concatenate(clean).min(), np.concatenate(clean).max())


def test_a_few_mated_scores_far_above_the_rest_still_link():
    mated = np.r_[np.zeros(95), np.ones(5)]
    assert metrics.d_sys(np.zeros(1000), mated).value == pytest.approx(0.05)


@pytest.mark.parametrize("persons", [3, 4, 5, 7, 10])
def test_few_persons_rarely_give_a_false_verdict(persons):
    data, rng = population(), np.random.default_rng(persons)
    X, pairs = data.vectors[: 6 * persons], Pairs(data.subjects[: 6 * persons])

    def verdict(key_ids):
        scheme = BioHash(key=Key(rng.bytes(32))).fit(X)
        bits = scheme.transform(X, key_ids)
        return metrics.above_floor(d_sys_of(tally(scheme.comparator, bits, bits, pairs)))

    verdicts = [verdict(range(len(X))) for _ in range(100)]
    assert verdicts.count(True) <= 5
    assert verdicts.count(None) == (100 if persons < 5 else 0)
    if persons == 10:
        assert verdict(pairs.subjects)


def test_constant_scores_link_nothing():
    assert metrics.d_sys(np.ones(50), np.ones(50))[:4] == (0, None, None, 0)


def test_maximal_linkability_of_two_gaussians():
    rng = np.random.default_rng(0)
    found = metrics.maximal_linkability(rng.normal(0, 1, 10**5), rng.normal(1, 1, 10**5))
    assert found.value == pytest.approx(np.log2(2 * norm.cdf(0.5)), abs=0.01)


def test_the_floor_is_what_one_distribution_scores():
    rng = np.random.default_rng(0)
    runs = [metrics.d_sys(*rng.normal(size=(2, 1000))) for _ in range(30)]
    values, floors = np.mean([(run.value, run.floor) for run in runs], axis=0)
    assert values == pytest.approx(floors, rel=0.08)
    assert floors > 0.05


def test_one_bin_is_refused():
    with pytest.raises(NotAvailable, match="20 mated pairs"):
        metrics.d_sys(np.zeros(100), np.ones(19))


def test_mutual_information_of_gaussians():
    rng = np.random.default_rng(0)
    rho = np.array([0.9, 0.7, 0.5, 0.0])
    x, noise = rng.normal(size=(2, 100_000, 4))
    y = (rho * x + np.sqrt(1 - rho**2) * noise) @ rng.normal(size=(4, 9))
    # Beside a large constant, L2 normalisation leaves x Gaussian.
    found = metrics.mutual_information(np.c_[x, np.full(len(x), 1e3)], y, components=4)
    assert found.value == pytest.approx(-np.log(1 - rho**2).sum() / 2, rel=0.01)
    assert found.floor < 0.001


@pytest.mark.parametrize("shape", [(400, 30), (60, 90)])
def test_mutual_information_equals_the_log_determinants(shape):
    rng = np.random.default_rng(1)
    X = rng.normal(size=shape) * np.linspace(1, 3, shape[1])
    Y = X @ rng.normal(size=(shape[1], 70)) > 0

    def reduce(rows):
        centred = rows - rows.mean(axis=0)
        return centred @ np.linalg.svd(centred, full_matrices=False)[2][:10].T

    a, b = reduce(X / np.linalg.norm(X, axis=1, keepdims=True)), reduce(Y)
    entropy = [np.linalg.slogdet(np.cov(part.T))[1] / 2 for part in (a, b, np.c_[a, b])]
    found = metrics.mutual_information(X, Y, components=10)
    assert found.value == pytest.approx(entropy[0] + entropy[1] - entropy[2])


def test_the_floor_keeps_subjects_together():
    rng = np.random.default_rng(2)
    subjects = rng.permutation(np.repeat(np.arange(200), rng.integers(2, 9, 200)))
    X, Y = (
        rng.normal(size=(200, 40))[subjects] + 0.3 * rng.normal(size=(len(subjects), 40))
        for _ in range(2)
    )
    found = metrics.mutual_information(X, Y, subjects)
    assert found.floor == pytest.approx(found.value, rel=0.1)
    assert metrics.mutual_information(X, Y).floor < found.value / 3


def test_mutual_information_says_why_it_is_missing():
    X = np.random.default_rng(3).normal(size=(500, 128))
    with pytest.raises(NotAvailable, match="too few samples"):
        metrics.mutual_information(X[:250], X[:250] > 0)
    repeated = np.tile(X[:125], (4, 1))
    with pytest.raises(NotAvailable, match="there are 125"):
        metrics.mutual_information(repeated, repeated > 0)
    with pytest.raises(NotAvailable, match="unbounded"):
        metrics.mutual_information(X, X / np.linalg.norm(X, axis=1, keepdims=True))
    assert metrics.mutual_information(X, np.ones((500, 8))).value == 0
