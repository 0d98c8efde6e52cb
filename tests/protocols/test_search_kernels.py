import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob.bio.cancelable.comparators import (
    Asymmetric,
    BloomDistance,
    Cosine,
    EqualSymbols,
    FunctionComparator,
    listed,
    search,
)
from bob.bio.cancelable.errors import InputError


class Reversed(EqualSymbols):
    def scorer(self, references, probes):
        score = super().scorer(references, probes)
        return lambda rows, columns: 1 - score(rows, columns)


def shares(a, b):
    return (a[:, None] == b).mean(axis=2)


def bloom(a, b):
    a, b = a.reshape(len(a), 1, -1, 16).astype(int), b.reshape(len(b), -1, 16)
    return 1 - ((a != b).sum(3) / np.maximum(a.sum(3) + b.sum(2), 1)).mean(axis=2)


KINDS = {
    "bits": (EqualSymbols(), 2, shares),
    "indices": (EqualSymbols(), 16, shares),
    "large symbols": (EqualSymbols(), 300, shares),
    "subclass": (Reversed(), 2, lambda a, b: 1 - shares(a, b)),
    "function": (FunctionComparator(shares), 3, shares),
}


@st.composite
def galleries(draw):
    """Few different templates, so that scores tie."""
    comparator, symbols, plain = KINDS[draw(st.sampled_from(list(KINDS)))]
    length, entries = draw(st.sampled_from([1, 7, 64, 130, 512])), draw(st.integers(1, 600))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    pool = rng.integers(0, symbols, (40, length)).astype(np.min_scalar_type(symbols))
    gallery, probes = rng.choice(pool, entries), rng.choice(pool, draw(st.integers(1, 12)))
    return comparator, gallery, probes, plain(gallery, probes), rng


@pytest.fixture(autouse=True, scope="module")
def small_blocks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_SCORES_AT_ONCE", 500)
        patch.setattr(search, "_PACKED_PROBES", 5)
        patch.setattr(search, "_PAIRS_WORTH_THREADS", 100)
        patch.setattr(listed, "_PROBES_AT_ONCE", 7)
        yield


@given(galleries(), st.integers(1, 20))
def test_best_entries_are_those_of_a_stable_sort(case, k):
    comparator, gallery, probes, matrix, _ = case
    scores, rows = search.best(comparator, gallery, probes, k)
    assert np.array_equal(rows, np.argsort(-matrix.T, kind="stable")[:, :k])
    assert np.array_equal(scores, -np.sort(-matrix.T)[:, :k])


@given(st.sampled_from([1, 5, 8, 17, 64, 128]), st.integers(0, 700), st.integers(0, 7))
def test_nearest_takes_packed_rows_as_they_are(size, entries, n):
    rng = np.random.default_rng(entries)
    gallery, probes = (rng.integers(0, 256, (rows, size), np.uint8) for rows in (entries, n))
    gallery.flags.writeable = False
    matrix = np.unpackbits(probes[:, None] ^ gallery, axis=2).sum(axis=2)
    distances, rows = search.nearest(gallery, probes, 10)
    assert np.array_equal(rows, np.argsort(matrix, kind="stable")[:, :10])
    assert np.array_equal(distances, np.sort(matrix)[:, :10])


def test_nearest_refuses_rows_of_two_lengths():
    with pytest.raises(InputError, match="one length"):
        search.nearest(np.zeros((3, 8), np.uint8), np.zeros((1, 9), np.uint8), 1)


@given(galleries(), st.integers(1, 4))
def test_standings_count_the_rivals(case, per_person):
    comparator, gallery, probes, matrix, rng = case
    own = np.sort(rng.integers(0, len(gallery), len(probes)))
    first = own // per_person * per_person
    skipped = np.c_[first, np.minimum(first + per_person, len(gallery))]
    found = search.standings(comparator, gallery, probes, own, skipped)
    for p, scores in enumerate(matrix.T):
        mine, rivals = scores[own[p]], np.delete(scores, slice(*skipped[p]))
        expected = mine, (rivals > mine).sum(), (rivals == mine).sum(), rivals.max(initial=-np.inf)
        assert tuple(field[p] for field in found) == expected


@given(galleries(), st.integers(1, 200))
def test_listed_pairs_are_cells_of_the_matrix(case, n):
    comparator, references, probes, matrix, rng = case
    rows, columns = rng.integers(0, len(references), n), rng.integers(0, len(probes), n)
    found = listed.pair_scorer(comparator, references, probes)(rows, columns)
    assert np.array_equal(found, matrix[rows, columns])


@settings(max_examples=10)
@given(st.integers(1, 9))
def test_listed_pairs_of_the_other_comparators(filters):
    rng = np.random.default_rng(filters)
    real = rng.normal(size=(30, 16 * filters)).astype(np.float32)
    bits, unit = (real > 0.8).astype(np.uint8), real / np.linalg.norm(real, axis=1)[:, None]
    signs, centred = (2.0 * bits - 1) / np.sqrt(16 * filters), real - real.mean(1)[:, None]
    centred /= np.linalg.norm(centred, axis=1)[:, None]
    rows, columns = rng.integers(0, 30, (2, 100))
    for comparator, references, probes, matrix in [
        (Cosine(), real, real, (1 + unit @ unit.T) / 2),
        (Cosine(), real * np.float32(1e30), real.astype(float), (1 + unit @ unit.T) / 2),
        (BloomDistance(16), bits, bits, bloom(bits, bits)),
        (Asymmetric(), bits, real, (1 + signs @ centred.T) / 2),
    ]:
        found = listed.pair_scorer(comparator, references, probes)(rows, columns)
        assert found == pytest.approx(matrix[rows, columns], abs=1e-6)
