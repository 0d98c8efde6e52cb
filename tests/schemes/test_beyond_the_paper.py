"""AVET, ABH, IMM, SWG and C-IoM. Never regenerate vectors_beyond.json."""

import json
from pathlib import Path

import numpy as np
import pytest
import reference_beyond as plain
from hypothesis import given
from hypothesis import strategies as st
from reference import Bytes, secret_of
from sklearn.utils.estimator_checks import parametrize_with_checks

from bob.bio.cancelable import Key
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.schemes import ABH, AVET, IMM, SWG, CIoM, FuzzyCommitment
from bob.bio.cancelable.schemes.catalogue import one_variant, variants
from bob.bio.cancelable.system import System
from bob.bio.cancelable.testing import check_scheme

LABELS = ["avet", "avet:form=real", "avet:form=indices", "abh", "imm", "swg", "c-iom"]
VECTORS = json.loads(Path(__file__).with_name("vectors_beyond.json").read_text())
SECRET, EMBEDDING = bytes.fromhex(VECTORS["key"]), np.array([VECTORS["embedding"]])
KEY = Key(SECRET)


def from_the_manual(name, settings, key_id, X):
    secret = secret_of(name, X.shape[1], settings, SECRET, key_id)
    return plain.from_the_manual(name, settings, [Bytes(secret, lane) for lane in range(3)], X)


def differing(a, b):
    assert a.shape == b.shape
    return np.mean(abs(a.astype(float) - b) > 1e-5)


def frozen(case):
    template = case["template"]
    return np.array([template if isinstance(template, list) else list(bytes.fromhex(template))])


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["scheme"])
def test_frozen_vectors(case):
    scheme = one_variant(case["scheme"]).cls(KEY, **case["settings"])
    for rows in (1, 5, 200):
        labels = None if case["key_id"] is None else [case["key_id"]] * rows
        templates = scheme.transform(EMBEDDING.repeat(rows, axis=0), labels)
        assert not differing(templates, frozen(case).repeat(rows, axis=0))
    again = from_the_manual(case["scheme"], case["settings"], case["key_id"], EMBEDDING)
    assert not differing(again, frozen(case))


def test_defaults_are_frozen_too():
    for label, case in zip(LABELS, VECTORS["cases"], strict=False):
        assert not differing(one_variant(label).build(KEY).transform(EMBEDDING), frozen(case))


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("d", [16, 17, 130])
def test_each_key_gives_what_plain_numpy_does(label, d):
    scheme, X = one_variant(label).build(KEY), np.random.default_rng(d).normal(size=(9, d))
    key_ids = np.array(list("abcabcdee"))
    templates, expected = scheme.transform(X, key_ids), {}
    for key_id in set(key_ids):
        expected[key_id] = from_the_manual(scheme.name, scheme.settings(d), key_id, X)
    assert differing(templates, np.array([expected[k][i] for i, k in enumerate(key_ids)])) <= 1e-4


@pytest.mark.parametrize("label", LABELS)
def test_scores_are_those_of_the_usual_code(label):
    x, noise = np.random.default_rng(0).normal(size=(2, 300, 64))
    X = np.vstack([x, x + 0.8 * noise])
    scheme = one_variant(label).build(KEY)

    def mean_score(templates):
        return scheme.compare(*np.split(templates, 2)).diagonal().mean()

    ours = np.mean([mean_score(scheme.transform(X, [key] * 600)) for key in range(3)])
    usual = np.mean([mean_score(plain.usual(label, X, seed)) for seed in range(3)])
    assert ours == pytest.approx(usual, abs=0.015)


@given(st.integers(1, 64), st.integers(1, 8), st.floats(0, 0.99), st.integers(1, 600))
def test_abh_counts_groups(size, bits, share, probes):
    rng, threshold = np.random.default_rng(size), int(share * size)
    a = rng.integers(0, 2**bits, (3, 5 * size), np.uint8)
    noise = rng.integers(0, 2**bits, (probes, 5 * size), np.uint8)
    b = np.where(rng.random(noise.shape) < share, a[0], noise)
    scheme, expected = ABH(KEY, 5, size, bits, threshold), plain.abh_score(a, b, size, threshold)
    assert np.array_equal(scheme.compare(a, b), expected)
    block = scheme.comparator.scorer(a, b)(slice(1, 3), slice(probes // 2, probes))
    assert np.array_equal(block, expected[1:, probes // 2 :])
    assert np.isin(expected, scheme.comparator.levels(a)).all()


@pytest.mark.parametrize("label", LABELS)
def test_the_contract(label):
    check_scheme(one_variant(label).build(KEY), n_features=32)


@parametrize_with_checks(
    [AVET(KEY), ABH(KEY, 2), IMM(KEY, 5), SWG(KEY), CIoM(KEY, 2)],
    expected_failed_checks=lambda _: {"check_estimators_dtypes": "its data has an all-zero row"},
)
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("cls", [ABH, IMM, SWG, FuzzyCommitment])
def test_sizing_by_bits(cls):
    scheme = cls(KEY, **cls(KEY).for_bits(840, 256))
    assert System(scheme, 256).info.bits == (896 if cls is FuzzyCommitment else 840)


def test_all_runs_them_and_paper_does_not():
    words = {"avet", "abh", "imm", "swg", "c-iom", "fuzzy-commitment"}
    assert {v.label for v in variants(["all"])} - {v.label for v in variants(["paper"])} == words


@pytest.mark.parametrize(
    ("scheme", "name"),
    [
        (AVET(KEY, "bits"), "form"),
        (AVET(KEY, length=0), "length"),
        (ABH(KEY, groups=10**6), "groups"),
        (ABH(KEY, group_size=65), "group_size"),
        (ABH(KEY, group_size=20), "threshold"),
        (ABH(KEY, projections=9), "projections"),
        (IMM(KEY, rounds=0), "rounds"),
        (IMM(KEY, projections=65), "projections"),
        (SWG(KEY, 65), "projections"),
        (CIoM(KEY, 41), "window"),
    ],
)
def test_an_impossible_parameter_is_named(scheme, name):
    with pytest.raises(InputError, match=name):
        scheme.transform(EMBEDDING)
