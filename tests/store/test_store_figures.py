"""A store's scores against plain NumPy, and its promises against fresh persons."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob.bio.cancelable import Key, Store
from bob.bio.cancelable.protocol import halves
from bob.bio.cancelable.readers import read_embeddings
from bob.bio.cancelable.schemes.catalogue import one_variant
from bob.bio.cancelable.store import creation, packing
from bob.bio.cancelable.synthetic import Recipe, generate

KEY = Key.from_seed(0)
EVERY_ROW = {"allow_mismatched": True, "allow_lookalikes": True}
EVERYONE = generate("synthetic", Recipe([4] * 2200, 32, 12, 0.35))
OTHERS, DATA = EVERYONE.take(slice(800)), EVERYONE.take(slice(800, None))


@given(st.integers(1, 70), st.sampled_from([2, 3, 16, 17, 256, 999]), st.sampled_from("Hqf"))
def test_packing_loses_nothing(length, alphabet, kind):
    values = np.random.default_rng(length).integers(alphabet, size=(5, length)).astype(kind)
    bits = packing.bits_for(values)
    content = packing.packed(values, bits).tobytes()
    restored = packing.unpacked(content, 5, bits, values[:0])
    assert restored.dtype == values.dtype and np.array_equal(restored, values)
    assert not bits or len(content) == 5 * -(-length * bits // 8)


@pytest.mark.parametrize("keys", ["subject", "shared"])
@pytest.mark.parametrize("word", ["biohash:length=77", "iom-grp:length=33", "bloom-filter"])
@settings(max_examples=3)
@given(st.integers(0, 1000))
def test_scores_are_the_mean_over_a_subjects_samples(tmp_path_factory, word, keys, seed):
    rng = np.random.default_rng(seed)
    data, X = DATA.take(np.flatnonzero(rng.random(160) < 0.4)), DATA.vectors[rng.choice(160, 9)]
    store = Store.create(tmp_path_factory.mktemp("s") / "s.db", KEY, OTHERS, word, 0.05, keys)
    for rows in (slice(0, None, 2), slice(1, None, 2)):
        store.enrol(data.vectors[rows], data.subjects[rows], KEY, **EVERY_ROW)
        store.search(X, KEY)
    again = data.subjects == data.subjects[0]
    store.revoke(data.subjects[0])
    store.enrol(data.vectors[again], data.subjects[again], KEY, **EVERY_ROW)
    names, expected = store.subjects(), []
    for name in names:
        shared = keys == "shared" and name != data.subjects[0]
        key = creation.derived(KEY, store._salt, b"") if shared else store.token(name, KEY)
        scheme = one_variant(word).build(key)
        references = scheme.transform(data.vectors[data.subjects == name])
        expected.append(scheme.compare(references, scheme.transform(X)).mean(axis=0))
    expected = np.transpose(expected)
    claims = rng.choice(len(names), 9)
    found = store.verify(X, np.array(names)[claims], KEY)
    assert found.scores == pytest.approx(expected[range(9), claims], abs=0.02)
    found = store.search(X, KEY, top=7)
    assert found.scores == pytest.approx(-np.sort(-expected)[:, :7], abs=0.02)
    places = np.searchsorted(names, found.subjects)
    assert found.scores == pytest.approx(np.take_along_axis(expected, places, 1), abs=0.02)
    assert np.array_equal(found.accepted, found.scores >= found.threshold)


def impostor_rate(store, enrolled, probes):
    store.enrol(enrolled.vectors, enrolled.subjects, KEY)
    names = store.subjects()
    claims, rows = np.repeat(names, len(probes)), np.tile(np.arange(len(probes)), len(names))
    accepted = store.verify(probes.vectors[rows], claims, KEY).accepted
    return accepted[claims != probes.subjects[rows]].mean()


@pytest.mark.parametrize("samples", [1, 3])
@pytest.mark.parametrize(
    "word", ["biohash:length=256", "mlp-hash:centre=true", "iom-urp:centre=true"]
)
def test_the_promise_holds_on_other_persons(tmp_path, word, samples):
    store = Store.create(tmp_path / "s.db", KEY, OTHERS, word, 1e-2)
    enrolled = DATA.take(np.flatnonzero(np.arange(1200) % 4 < samples))
    rate = impostor_rate(store, enrolled, DATA.take(slice(3, 3200, 4)))
    assert rate <= 1.1e-2 and (samples > 1 or rate > 2e-3)
    if samples == 1:
        mates = DATA.take(np.flatnonzero(np.arange(1200) % 4))
        fnmr = 1 - store.verify(mates.vectors, mates.subjects, KEY).accepted.mean()
        assert fnmr == pytest.approx(store.calibration.fnmr(), abs=0.1)


def test_the_promise_holds_on_real_faces(tmp_path, shared):
    data = read_embeddings(shared / "embeddings" / "lfw-arcface128.npz")
    half = halves(data.persons, 0) == 0
    store = Store.create(tmp_path / "s.db", KEY, data.take(half), "biohash:length=512")
    users = data.take(~half).by_subject()
    assert impostor_rate(store, users.take(slice(0, None, 6)), users) <= 1.5e-3


def test_false_alarms_do_not_grow_with_the_gallery(tmp_path):
    store = Store.create(tmp_path / "s.db", KEY, OTHERS, "biohash:length=512", 0.05, "shared")
    strangers = DATA.vectors[4000:]
    for size in (1, 30, 1000):
        store.enrol(DATA.vectors[: 4 * size : 4], DATA.subjects[: 4 * size : 4], KEY)
        assert store.search(strangers, KEY, 1).accepted.mean() <= (0.15 if size == 1 else 0.05)
        if size == 30:
            assert store.search(DATA.vectors[1:120:4], KEY, 1).accepted.mean() > 0.5


def test_the_fmr_chooses_the_secret_bits(tmp_path):
    chosen = []
    for fmr in (0.1, 0.005):
        word, background = "fuzzy-commitment:length=256", OTHERS.take(slice(0, 800, 3))
        store = Store.create(tmp_path / f"{fmr}.db", KEY, background, word, fmr)
        chosen.append(one_variant(store.label).parameters["secret_bits"])
        enrolled, probes = DATA.take(slice(0, 400, 4)), DATA.take(slice(1, 1600, 4))
        assert fmr / 30 < impostor_rate(store, enrolled, probes) <= fmr
    assert chosen[0] < chosen[1]
