"""Each step of the attacks, against an answer found another way."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from bob.bio.cancelable import BioHash, BloomFilter, IoMGRP, IoMURP, Key, MLPHash, RandHash
from bob.bio.cancelable.attacks import Adversary, Leak, costs
from bob.bio.cancelable.attacks.beliefs import Belief, given_signs
from bob.bio.cancelable.attacks.channels.bloom import assignments
from bob.bio.cancelable.attacks.channels.layers import OrthogonalLayer
from bob.bio.cancelable.attacks.channels.perceptron import rectified
from bob.bio.cancelable.attacks.intervals import mean_estimate
from bob.bio.cancelable.attacks.keyless import keyless_scores
from bob.bio.cancelable.attacks.prior import Prior
from bob.bio.cancelable.attacks.worst_link import worst_d_sys
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.metrics import d_sys
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.schemes import Reversible
from bob.bio.cancelable.system import System

KEY = Key.from_seed(0)


def unit(X):
    return (X / np.linalg.norm(X, axis=-1, keepdims=True)).astype(np.float32)


def belief(mean, variance):
    return Belief.of(np.atleast_2d(mean).astype(float), np.array([[float(variance)]]))


def adversary_of(scheme, X):
    return Adversary(scheme, Embeddings.create("synthetic", X, range(len(X))))


@pytest.mark.parametrize(("mean", "sign"), list(product([-9.0, -1.0, 0.3, 20.0], [-1, 1])))
def test_a_sign_truncates_a_normal(mean, sign):
    edge = (0.5 - mean) / 2
    exact = stats.truncnorm(*((edge, np.inf) if sign > 0 else (-np.inf, edge)), mean, 2)
    assert given_signs(np.array(mean), 4.0, sign, 0.5, 0.0) == pytest.approx(exact.stats())


@pytest.mark.parametrize(("ahead", "behind"), list(product([-2.0, 0.1, 3.0], [-1.0, 0.0, 2.0])))
def test_rectifier_matches_integration(ahead, behind):
    z = np.linspace(-15, 15, 300_001)
    weights = stats.norm.pdf(z, ahead, 1.5) * stats.norm.pdf(z.clip(0), behind, 0.5)
    found = rectified(belief(ahead, 2.25), belief(behind, 0.25))
    for values, result in zip((z, z.clip(0)), found, strict=True):
        mean = np.average(values, weights=weights)
        variance = np.average((values - mean) ** 2, weights=weights)
        assert (result.mean.item(), result.variance.item()) == pytest.approx((mean, variance), 1e-4)


@pytest.mark.parametrize("shape", [(4, 9), (9, 4), (6, 6)])
def test_layer_matches_gaussian_algebra(shape):
    rng = np.random.default_rng(0)
    matrix = stats.ortho_group.rvs(max(shape), random_state=0)[: shape[0], : shape[1]]
    ahead, behind = belief(rng.normal(size=shape[0]), 2), belief(rng.normal(size=shape[1]), 0.5)
    covariance = np.linalg.inv(np.eye(shape[0]) / 2 + 2 * matrix @ matrix.T)
    mean = (ahead.shift + behind.shift @ matrix.T) @ covariance
    layer = OrthogonalLayer(matrix, 1)
    layer.forward(ahead)
    x = layer.backward(behind).times(ahead)
    z = layer.forward(ahead).times(behind)
    assert np.allclose(x.mean, mean) and np.allclose(z.mean, mean @ matrix)
    assert x.variance.item() == pytest.approx(covariance.diagonal().mean())
    assert z.variance.item() == pytest.approx((matrix.T @ covariance @ matrix).diagonal().mean())


def test_prior_matches_a_dense_solve():
    rng = np.random.default_rng(0)
    prior = Prior.fit(unit(rng.normal(size=(12, 20)) + 1), np.arange(12))
    assert len(prior.axes) < 20
    inside = prior.axes.T * (prior.variances - prior.rest) @ prior.axes
    precision = np.linalg.inv(inside + prior.rest * np.eye(20))
    evidence = belief(rng.normal(size=20), 0.01)
    covariance = np.linalg.inv(precision + 100 * np.eye(20))
    found = prior.given(evidence)
    assert np.allclose(
        found.mean, (evidence.shift + prior.mean @ precision) @ covariance, atol=1e-4
    )
    assert found.variance.item() == pytest.approx(covariance.diagonal().mean(), 1e-3)


def test_prior_sees_no_structure_in_a_small_isotropic_sample():
    rng = np.random.default_rng(0)
    X = unit(np.repeat(rng.normal(size=(40, 200)), 3, axis=0) + 0.2 * rng.normal(size=(120, 200)))
    prior = Prior.fit(X, np.arange(120) // 3)
    assert np.linalg.eigvalsh(np.cov(X.T)).max() > 8 / 200
    assert np.allclose([*prior.variances[:60], prior.rest], 1 / 200, rtol=0.3)


@pytest.mark.parametrize("words", [1, 2, 3, 4])
def test_word_assignments_are_near_enumeration(words):
    fits = 1.5 * np.random.default_rng(0).normal(size=(200, 4, words))
    exact = np.zeros_like(fits)
    for choice in product(range(words), repeat=4):
        if len(set(choice)) == words:
            exact[:, range(4), choice] += np.exp(fits[:, range(4), choice].sum(axis=1))[:, None]
    exact /= exact.sum(axis=2, keepdims=True)
    assert abs(assignments(fits) - exact).mean() < 0.04


@pytest.mark.parametrize(
    "scheme",
    [
        BioHash(KEY, 8),
        MLPHash(KEY, 8),
        BloomFilter(KEY, 2, 4),
        IoMGRP(KEY, 4, 4),
        RandHash(KEY),
    ],
    ids=lambda scheme: scheme.name,
)
def test_posterior_is_nearly_as_good_as_the_mean_of_all_rows_with_that_template(scheme):
    rng, d = np.random.default_rng(0), 12 if isinstance(scheme, RandHash) else 24
    mixing = np.geomspace(2, 0.5, d)[:, None] * stats.ortho_group.rvs(d, random_state=0)
    X = unit(rng.normal(size=(200_000, d)) @ mixing + 0.5 * rng.normal(size=d))
    templates = scheme.transform(X)
    cells = np.unique(templates.view(f"V{templates.shape[1]}"), return_inverse=True)[1].ravel()
    sums = np.zeros((cells.max() + 1, d))
    np.add.at(sums, cells, X)
    optimal = (unit(sums[cells[:500]] - X[:500] + 1e-9) * X[:500]).sum(axis=1).mean()
    guesses = adversary_of(scheme, X[-2000:]).invert([Leak(templates[:500])], "posterior")
    floor = np.linalg.norm(X.mean(axis=0))
    assert (guesses * X[:500]).sum(axis=1).mean() - floor > 0.8 * (optimal - floor) > 0


@pytest.mark.parametrize("order", [2, 3])
def test_posterior_of_products_gives_the_template_back(order):
    X, scheme = unit(np.random.default_rng(0).normal(size=(220, 32)) + 0.5), IoMURP(KEY, 64, order)
    templates = scheme.transform(X[:20])
    guesses = adversary_of(scheme, X[20:]).invert([Leak(templates)], "posterior")
    assert (scheme.transform(guesses) == templates).mean() > 0.85


def test_back_projection_of_a_rotation_has_the_known_cosine():
    X, scheme = unit(np.random.default_rng(0).normal(size=(300, 256))), BioHash(KEY)
    guesses = adversary_of(scheme, X[200:]).invert(
        [Leak(scheme.transform(X[:200]))], "back_projection"
    )
    assert (guesses * X[:200]).sum(axis=1).mean() == pytest.approx(np.sqrt(2 / np.pi), abs=0.005)


@pytest.mark.parametrize("scheme", [BioHash(KEY, 100), IoMGRP(KEY, 10), Reversible(KEY)])
def test_back_projection_is_the_same_without_room_for_the_matrix(scheme, monkeypatch):
    X = unit(np.random.default_rng(0).normal(size=(30, 40)))
    leaks = [Leak(scheme.transform(X[:5]))]
    whole = adversary_of(scheme, X[5:]).invert(leaks, "back_projection")
    monkeypatch.setattr(costs, "MAX_WEIGHTS", 0)
    monkeypatch.setattr(costs, "MAX_VALUES", 1400)
    monkeypatch.setattr(costs, "_FEWEST_ROWS", 1)
    in_parts = adversary_of(scheme, X[5:]).invert(leaks, "back_projection")
    assert np.allclose(whole, in_parts, atol=1e-5)


def test_best_xor_word_matches_a_search_of_all_words():
    scheme = BloomFilter(KEY, 3, 5, permute=False)
    templates = scheme.transform(np.random.default_rng(0).normal(size=(9, 60)), range(9))
    filters = templates.reshape(9, 4, 8).astype(int)
    common = [np.einsum("ibk,jbk->ijb", filters, filters[..., np.arange(8) ^ w]) for w in range(8)]
    weights = filters.sum(axis=2)
    expected = (2 * np.max(common, axis=0) / (weights[:, None] + weights)).sum(axis=2)
    assert np.allclose(
        keyless_scores(System.fit(scheme, None, 60), templates)["best XOR word for each block"],
        expected,
    )


def test_worst_link_is_named_and_equals_plain_d_sys():
    rng, subjects = np.random.default_rng(0), np.arange(120) // 4
    mated, upper = subjects[:, None] == subjects, np.triu(np.ones((120, 120), bool), 1)
    scores = {"noise": rng.normal(size=mated.shape), "leak": rng.normal(size=mated.shape) + mated}
    name, found = worst_d_sys(scores, Pairs(subjects, kind="all"))
    assert name == "leak"
    assert found.value == d_sys(scores["leak"][upper & ~mated], scores["leak"][upper & mated]).value


def test_floor_allows_for_taking_the_worst():
    rng, pairs = np.random.default_rng(0), Pairs(np.arange(80) // 4, kind="all")
    trials = [{i: rng.normal(size=(80, 80)) for i in range(5)} for _ in range(12)]
    worst = [worst_d_sys(scores, pairs)[1] for scores in trials]
    floor = np.mean([estimate.floor for estimate in worst])
    assert np.mean([estimate.value for estimate in worst]) == pytest.approx(floor, rel=0.15)
    assert floor > 1.25 * worst_d_sys({0: trials[0][0]}, pairs)[1].floor


def test_interval_resamples_persons_not_rows():
    values = np.random.default_rng(0).normal(size=100)
    found = mean_estimate(np.repeat(values, 5), np.zeros(500), np.arange(500) // 5)
    assert found.high - found.low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)


def test_a_rate_of_zero_still_has_an_interval():
    never = np.zeros(60, bool)
    assert mean_estimate(never, never, np.arange(60)).high == pytest.approx(3 / 60, rel=0.05)
