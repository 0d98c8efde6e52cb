import numpy as np
import pytest
from reference import similarity, usual
from scipy.stats import multivariate_normal

from bob.bio.cancelable import BioHash, BloomFilter, IoMGRP, IoMURP, Key, MLPHash, RandHash
from bob.bio.cancelable.schemes import PAPER_SCHEMES, KeyOnly

KEY = Key.from_seed(0)


def at_angle(angle, d=256, n=200):
    rng = np.random.default_rng(0)
    x, other = rng.normal(size=(2, n, d))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    other -= x * (x * other).sum(axis=1, keepdims=True)
    other /= np.linalg.norm(other, axis=1, keepdims=True)
    return x, np.cos(angle) * x + np.sin(angle) * other


def mean_score(scheme, x, y):
    labels = range(len(x))
    return np.diag(scheme.compare(scheme.transform(x, labels), scheme.transform(y, labels))).mean()


@pytest.mark.parametrize("angle", [0.3, 1.0, np.pi / 2, 2.5])
@pytest.mark.parametrize(
    "scheme", [BioHash(KEY), BioHash(KEY, 100), BioHash(KEY, 600), RandHash(KEY)]
)
def test_bits_agree_by_the_angle(scheme, angle):
    assert mean_score(scheme, *at_angle(angle)) == pytest.approx(1 - angle / np.pi, abs=0.008)


@pytest.mark.parametrize("angle", [0.4, 1.2])
def test_iom_grp_collides_by_the_orthant_probability(angle):
    among = np.eye(2) + 1  # The covariance of the winner's lead over its two rivals.
    covariance = np.kron([[1, np.cos(angle)], [np.cos(angle), 1]], among)
    expected = 3 * multivariate_normal(cov=covariance, seed=0).cdf(np.zeros(4))
    assert mean_score(IoMGRP(KEY, projections=3), *at_angle(angle)) == pytest.approx(
        expected, abs=0.008
    )


@pytest.mark.parametrize("cls", PAPER_SCHEMES)
def test_scores_agree_with_the_usual_code(cls):
    x, y = at_angle(0.7, d=64, n=400)
    pairs = [
        usual(cls.name, np.array(pair), seed) for seed, pair in enumerate(zip(x, y, strict=True))
    ]
    expected = similarity(cls.name, *np.swapaxes(pairs, 0, 1))
    assert mean_score(cls(KEY), x, y) == pytest.approx(expected.mean(), abs=expected.std() / 5)


@pytest.mark.parametrize("cls", [*PAPER_SCHEMES, KeyOnly])
def test_unrelated_keys_agree_by_chance(cls):
    x = np.tile(np.random.default_rng(1).normal(size=128), (600, 1))
    templates = cls(KEY).transform(x, range(600))
    strangers = cls(KEY).transform(np.random.default_rng(2).normal(size=x.shape), range(600, 1200))
    scores = cls(KEY).compare(templates[:300], templates[300:])
    assert scores.mean() == pytest.approx(cls(KEY).compare(templates, strangers).mean(), abs=0.002)
    if cls not in (MLPHash, BloomFilter):
        assert scores.mean() == pytest.approx(1 / 16 if cls in (IoMGRP, IoMURP) else 0.5, abs=0.002)


def test_no_biohash_bit_is_biased_for_non_negative_features():
    x = np.tile(np.random.default_rng(0).random(32), (4000, 1))
    assert np.abs(BioHash(KEY).transform(x, range(4000)).mean(axis=0) - 0.5).max() < 0.03


def test_the_xor_key_alone_only_renames_words():
    X = np.random.default_rng(0).normal(size=(5, 64))
    a, b = (
        BloomFilter(Key.from_seed(s), permute=False).transform(X).reshape(5, 4, 16) for s in (0, 1)
    )
    for block in range(4):
        renamings = [b[:, block, np.arange(16) ^ word] for word in range(16)]
        assert any(np.array_equal(a[:, block], renamed) for renamed in renamings)


def test_iom_urp_sign_and_ties():
    x = np.random.default_rng(0).normal(size=(1, 32))
    assert np.array_equal(*IoMURP(KEY).transform(np.r_[x, -x]))
    assert not np.array_equal(*IoMURP(KEY, order=3).transform(np.r_[x, -x]))
    assert not IoMURP(KEY).transform(np.ones((1, 32))).any()


@pytest.mark.parametrize("cls", PAPER_SCHEMES)
def test_centring_subtracts_the_fitted_mean(cls):
    others, X = 3 + np.random.default_rng(0).normal(size=(2, 50, 32))

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    expected = cls(KEY).transform(unit(X) - unit(others).mean(axis=0))
    assert np.mean(cls(KEY, centre=True).fit(others).transform(X) != expected) < 1e-3


@pytest.mark.parametrize("cls", [BioHash, MLPHash, IoMGRP, IoMURP, RandHash])
def test_asymmetric_comparison_stores_the_same_template(cls):
    X = np.random.default_rng(0).normal(size=(20, 48))
    scheme = cls(KEY, asymmetric=True)
    assert np.array_equal(scheme.transform(X), cls(KEY).transform(X))
    scores = scheme.compare(scheme.transform(X), scheme.probe(X))
    assert np.array_equal(scores.argmax(axis=0), np.arange(20))
