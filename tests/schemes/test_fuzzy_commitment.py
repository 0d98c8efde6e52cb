import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import reference_beyond as plain
from hypothesis import given, settings
from hypothesis import strategies as st
from llvmlite.binding import get_host_cpu_features
from reference import Bytes, secret_of

from bob.bio.cancelable import Key
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.schemes import FuzzyCommitment, commitments, polar
from bob.bio.cancelable.system import System
from bob.bio.cancelable.testing import check_scheme

VECTORS = json.loads(Path(__file__).with_name("vectors_beyond.json").read_text())
SECRET, EMBEDDING = bytes.fromhex(VECTORS["key"]), np.array([VECTORS["embedding"]])
KEY = Key(SECRET)


def stream_of(scheme, d, key_id=None):
    return Bytes(secret_of(scheme.name, d, scheme.settings(d), SECRET, key_id))


def pairs(n, d, cosines):
    x, noise = np.random.default_rng(0).normal(size=(2, n, d))
    cosines = np.reshape(cosines, (-1, 1))
    return x, cosines * x + np.sqrt(1 - cosines**2) * noise


def enrolled(scheme, X, key_ids=None):
    return System(scheme, X.shape[1]).enrol(X, key_ids, seed=0).values


@settings(max_examples=25)
@given(st.integers(6, 9), st.floats(0, 1), st.integers(0, 1000))
def test_the_decoder_lists_what_a_plain_one_does(levels, rate, seed):
    length, rng = 2**levels, np.random.default_rng(seed)
    bits = max(round(rate * length), 16)
    code, soft = polar.polar_code(length, bits), rng.normal(size=length).astype(np.float32)
    assert code.free.tolist() == plain.free_places(length, bits)
    words = np.empty((code.words, polar.PATHS), np.uint32)
    cost = polar.decode(soft, code.steps, code.workspace(), words)
    messages = np.unpackbits(words.T.copy().view(np.uint8), axis=1, count=bits, bitorder="little")
    codewords = messages @ plain.generator(length)[code.free] % 2
    assert np.array_equal(polar.encode(messages, code.free, length), codewords)
    costs = np.sort((codewords != (soft < 0)) @ abs(soft))
    assert cost == pytest.approx(costs[0], rel=1e-3, abs=1e-6)
    assert costs == pytest.approx(plain.list_decode(soft, code.free)[1], rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("case", VECTORS["commitments"])
def test_frozen_records_open(case):
    scheme = FuzzyCommitment(KEY, **(case["settings"] if case["key_id"] else {}))
    record = np.frombuffer(bytes.fromhex(case["record"]), scheme.transform(EMBEDDING).dtype)
    X = np.vstack([EMBEDDING, EMBEDDING + 0.1, EMBEDDING[:, ::-1]])
    probes = scheme.probe(X, case["key_id"] and [case["key_id"]] * 3)
    assert scheme.compare(record, probes).tolist() == [[True, True, False]]


@pytest.mark.parametrize("features", ["", "+avx2"])
def test_on_a_generic_processor(tmp_path, features):
    if features not in get_host_cpu_features().flatten():
        pytest.skip(f"this processor lacks {features}")
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    generic["NUMBA_CPU_FEATURES"] = features
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "frozen"]
    subprocess.run(command, env=os.environ | generic, check=True)


@pytest.mark.parametrize(("d", "length", "bits"), [(128, 1024, 88), (40, 128, 33), (300, 256, 24)])
def test_records_and_decisions_are_those_of_plain_numpy(d, length, bits):
    scheme = FuzzyCommitment(KEY, length, bits)
    X, near = pairs(16, d, np.linspace(0.2, 0.95, 16))
    records = scheme.enrolled(X, None, bytes(32))
    drawn = Bytes(bytes(32)).take(16 * (16 + -(-bits // 32) * 4), "u1").reshape(16, -1)
    decisions = scheme.compare(records, scheme.probe(near)).diagonal()
    assert 3 < decisions.sum() < 14
    for x, y, record, fresh, decision in zip(X, near, records, drawn, decisions, strict=True):
        message, stored = np.unpackbits(fresh[16:], bitorder="little")[:bits], record.tobytes()
        own = scheme.settings(d)
        assert stored == plain.sealed(own, stream_of(scheme, d), x, fresh[:16].tobytes(), message)
        assert decision == plain.opens(own, stream_of(scheme, d), y, stored)


def test_the_contract():
    check_scheme(FuzzyCommitment(KEY, 256))


def test_only_a_seed_repeats_a_record():
    scheme, X = FuzzyCommitment(KEY), EMBEDDING.repeat(50, axis=0)
    records = np.concatenate([scheme.transform(X), scheme.transform(X, range(50))])
    for name in records.dtype.names:
        assert len(np.unique(records[name], axis=0)) == 100
    assert enrolled(scheme, X).tobytes() == enrolled(scheme, X).tobytes()


def test_a_probe_under_another_key_is_rejected():
    scheme, X, key_ids = FuzzyCommitment(KEY), EMBEDDING.repeat(600, axis=0), np.arange(600) % 7
    records = scheme.transform(X[:7], range(7))
    expected = key_ids == np.arange(7)[:, None]
    assert np.array_equal(scheme.compare(records, scheme.probe(X, key_ids)), expected)
    stranger = FuzzyCommitment(Key.from_seed(1)).probe(X[:7], range(7))
    assert not scheme.compare(records, stranger).any()


@pytest.mark.parametrize("name", ["nonce", "helper", "hash"])
def test_an_altered_record_never_opens(name):
    scheme = FuzzyCommitment(KEY)
    records = scheme.transform(EMBEDDING.repeat(2, axis=0))
    records[name][1, -1] ^= 1
    assert scheme.compare(records, scheme.probe(EMBEDDING)).tolist() == [[True], [False]]


def test_more_secret_bits_accept_fewer_probes():
    X, near = pairs(300, 128, np.linspace(0, 1, 300))
    accepted = []
    for bits in (16, 88, 300, 700, 1024):
        scheme = FuzzyCommitment(KEY, secret_bits=bits)
        both = zip(enrolled(scheme, X), scheme.probe(near), strict=True)
        accepted.append(sum(scheme.compare(*pair).item() for pair in both))
    assert accepted == sorted(set(accepted), reverse=True) and accepted[-1] >= 1


def test_confidence_is_the_agreement_with_the_enrolled_bits_once_a_record_opens():
    scheme, (X, near) = FuzzyCommitment(KEY), pairs(40, 128, 0.8)
    confidence = scheme.confidence(enrolled(scheme, X), scheme.probe(near))
    assert confidence.diagonal().mean() == pytest.approx(1 + 0.8, abs=0.02)
    assert confidence[~np.eye(40, dtype=bool)].max() < 0.5
    assert not scheme.compare(enrolled(scheme, X), scheme.probe(-X)).any()


def test_the_xor_of_two_records_links_them_only_without_nonces(monkeypatch):
    X = np.vstack(pairs(30, 128, 0.95))

    def lead_of_mated_pairs():
        scheme = FuzzyCommitment(KEY).fit(X)
        scores = scheme.linkage_scores(enrolled(scheme, X))["decoded XOR"][:30, 30:]
        others = scores[~np.eye(30, dtype=bool)]
        return (scores.diagonal().mean() - others.mean()) / others.std()

    assert abs(lead_of_mated_pairs()) < 0.6
    flips = np.random.default_rng(0).bytes(128)
    monkeypatch.setattr(commitments, "_flips", lambda token, nonce, length: flips)
    assert lead_of_mated_pairs() > 10


@pytest.mark.parametrize(("d", "bits"), [(16, 704), (64, 176), (128, 88), (512, 176), (8192, 704)])
def test_the_defaults_are_frozen(d, bits):
    scheme, X = FuzzyCommitment(KEY), np.eye(2, d)
    assert scheme.settings(d) == {"length": 1024, "secret_bits": bits}
    assert np.array_equal(scheme.compare(enrolled(scheme, X), scheme.probe(X)), np.eye(2))


@pytest.mark.parametrize(
    "given", [{"length": 1000}, {"length": 32}, {"secret_bits": 15}, {"secret_bits": 1025}]
)
def test_an_impossible_parameter_is_named(given):
    with pytest.raises(InputError, match=next(iter(given))):
        FuzzyCommitment(KEY, **given).transform(EMBEDDING)


def test_only_its_own_records_and_probes_are_compared():
    scheme, shorter = FuzzyCommitment(KEY), FuzzyCommitment(KEY, 512)
    records, probes = scheme.transform(EMBEDDING), scheme.probe(EMBEDDING)
    for pair in [(records, records), (records, EMBEDDING), (shorter.transform(EMBEDDING), probes)]:
        with pytest.raises(InputError, match="probe"):
            scheme.compare(*pair)
    assert scheme.compare(records[:0], probes).shape == (0, 1)
    assert scheme.compare(records, probes[:0]).shape == (1, 0)
    probes["secret_bits"] = 0
    with pytest.raises(InputError, match="damaged"):
        scheme.compare(records, probes)
