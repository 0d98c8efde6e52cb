from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bob.bio.cancelable import Key
from bob.bio.cancelable.schemes import GaussianMap, OrthogonalMap, Stream, maps
from bob.bio.cancelable.schemes.stream import fill_normal


def stream(number=0):
    return Stream(Key.from_seed(number).derive(b"test"))


def test_the_normal_rule_over_all_its_inputs():
    values = np.empty(2**16, np.float32)
    fill_normal(np.arange(-(2**15), 2**15).astype(np.int16), values)
    assert np.array_equal(values, -values[::-1]) and (np.diff(values) > 0).all()
    assert np.abs(stats.norm.cdf(values) - (np.arange(2**16) + 0.5) / 2**16).max() < 7e-4
    assert np.mean(values**2) == pytest.approx(1, abs=5e-4)
    assert np.mean(values**4) == pytest.approx(3, abs=2e-3)


def test_permutations_are_uniform_and_independent():
    rows = stream().permutations(36_000, 4, 2) @ [4, 1]
    counts = np.unique(rows[::2] * 16 + rows[1::2], return_counts=True)[1]
    assert len(counts) == 12 * 12 and stats.chisquare(counts).pvalue > 0.01


def test_other_draws():
    source = stream()
    assert stats.kstest(source.uniform(10_000), "uniform").pvalue > 0.01
    assert stats.chisquare(np.bincount(source.integers(7, 10_000))).pvalue > 0.01
    assert set(source.signs((4, 25)).ravel()) == {-1, 1}
    assert not np.array_equal(source.split().read(16), source.split().read(16))
    whole = stream().read(5_000_000)
    pieces = stream()
    assert np.array_equal(np.r_[pieces.read(7), pieces.read(4_999_993)], whole)


@given(st.integers(1, 150), st.integers(1, 150))
def test_the_map_is_semi_orthogonal(n_in, n_out):
    Q = OrthogonalMap(stream(), n_in, n_out).matrix
    gram = Q.T @ Q if n_in >= n_out else Q @ Q.T
    assert Q.shape == (n_in, n_out) and np.abs(gram - np.eye(len(gram))).max() < 1e-5


def test_haar_moments():
    n = 6
    Q = np.array([OrthogonalMap(stream(i), n, n).matrix for i in range(8000)], float)
    assert np.abs(Q.mean(axis=0)).max() < 0.02
    assert (Q**2).mean(axis=0) == pytest.approx(np.full((n, n), 1 / n), rel=0.06)
    assert (Q**4).mean() == pytest.approx(3 / (n * (n + 2)), rel=0.01)
    traces = np.trace(Q, axis1=1, axis2=2)
    assert (traces**2).mean() == pytest.approx(1, rel=0.05)
    assert (traces**4).mean() == pytest.approx(3, rel=0.1)
    assert abs(np.linalg.det(Q).mean()) < 0.04


@pytest.mark.parametrize("kind", [OrthogonalMap, GaussianMap])
@pytest.mark.parametrize("shape", [(1700, 1450), (37, 601)])
@pytest.mark.parametrize("rows", [1, 3, 30])
def test_every_route_is_the_same_map(kind, shape, rows):
    X = np.random.default_rng(0).normal(size=(rows, shape[0])).astype(np.float32)
    expected = X @ kind(stream(), *shape).matrix
    assert np.abs(kind(stream(), *shape)(X) - expected).max() < 1e-5 * np.abs(expected).max()


@given(st.integers(1, 150), st.integers(1, 150))
def test_the_transposed_map(n_in, n_out):
    Y = np.random.default_rng(0).normal(size=(3, n_out)).astype(np.float32)
    expected = Y @ OrthogonalMap(stream(), n_in, n_out).matrix.T
    assert OrthogonalMap(stream(), n_in, n_out).transposed(Y) == pytest.approx(expected, abs=1e-4)


def test_a_matrix_over_the_limit_is_never_kept(monkeypatch):
    monkeypatch.setattr(maps, "MAX_MATRIX_BYTES", 100)
    keyed = GaussianMap(stream(), 20, 20)
    keyed(np.ones((500, 20), np.float32))
    assert keyed._matrix is None


@pytest.mark.parametrize("kind", [OrthogonalMap, GaussianMap])
def test_rows_of_another_length_are_refused(kind):
    with pytest.raises(ValueError, match="rows of 20 values"):
        kind(stream(), 20, 20)(np.ones((2, 10), np.float32))


@pytest.mark.parametrize("count", [100, 10_000_000])
def test_lent_draws_outlast_those_of_other_threads(count):
    expected, lent = stream().read(count), stream().lend(count, np.uint8)
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(stream().split().lend, count, np.uint8).result()
    assert np.array_equal(lent, expected)
    assert not np.array_equal(other, expected)


def test_a_scheme_may_keep_whatever_it_draws():
    def draws(source):
        yield source.read(50)
        yield from (rule(50) for rule in (source.normal, source.uniform, source.signs))
        yield from (source.integers(9, 50), source.permutation(50), source.read(50))

    at_once = [drawn.tolist() for drawn in draws(stream())]
    assert [drawn.tolist() for drawn in list(draws(stream()))] == at_once
