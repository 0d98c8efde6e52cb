"""How strong the attacks must be on real embeddings, with the same settings for every file."""

import numpy as np
import pytest

from bob.bio.cancelable import BioHash, BloomFilter, IoMGRP, IoMURP, Key, MLPHash, RandHash
from bob.bio.cancelable.attacks import Adversary, Leak, inversion_figures, linkage_figures
from bob.bio.cancelable.attacks.search import Search
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.schemes.inputs import unit_rows
from bob.bio.cancelable.synthetic import population

KEY = Key.from_seed(0)
TARGETS = {
    "lfw-facenet512": {BioHash: 0.96, IoMGRP: 0.985, IoMURP: 0.97, RandHash: 0.95, MLPHash: 0.85},
    "librispeech-campp192": {BioHash: 0.83, IoMGRP: 0.94, IoMURP: 0.91, MLPHash: 0.36},
}


@pytest.fixture
def load(shared):
    def load(name):
        with np.load(shared / "embeddings" / f"{name}.npz") as file:
            return Embeddings.create(name, file["embeddings"], file["subjects"])

    return load


@pytest.mark.parametrize(("name", "kind"), [(n, kind) for n in TARGETS for kind in TARGETS[n]])
def test_inversion_reaches_its_target(load, name, kind):
    found = inversion_figures(kind(KEY), load(name), 0)
    assert found["inversion_cosine"].value >= TARGETS[name][kind]


def test_bloom_filters_are_inverted_far_above_the_floor(load):
    found = inversion_figures(BloomFilter(KEY), load("lfw-facenet512"), 0)["inversion_cosine"]
    assert found.low > found.floor + 0.3


@pytest.mark.parametrize("name", [*TARGETS, "lfw-arcface128", "orl-dlib128", "orl-densenet1920"])
def test_posterior_beats_back_projection(load, name):
    found = inversion_figures(BioHash(KEY), load(name), 0)
    back_projection = found["inversion_cosine_back_projection"].value
    assert back_projection == pytest.approx(0.8, abs=0.02)
    assert found["inversion_cosine_posterior"].value > back_projection


def test_learned_attack_copes_with_non_negative_features(load):
    found = inversion_figures(RandHash(KEY), load("orl-densenet1920"), 0)
    assert found["inversion_cosine_learned"].low > found["inversion_cosine_learned"].floor


def test_known_keys_link_biohash(load):
    found = linkage_figures(BioHash(KEY), load("lfw-arcface128"), 0)
    assert found["d_sys_known_keys"].value >= 0.9
    assert found["d_sys_keyless"].low <= found["d_sys_keyless"].floor


def test_xor_only_bloom_filters_are_linked_without_a_key(load):
    found = linkage_figures(BloomFilter(KEY, permute=False), load("lfw-facenet512"), 0)
    assert found["d_sys_keyless"].value >= 0.4


# The manual's row for synthetic-small.
STATED = {
    BioHash: 0.830,
    MLPHash: 0.567,
    BloomFilter: 0.502,
    IoMGRP: 0.942,
    IoMURP: 0.949,
    RandHash: 0.812,
}


@pytest.mark.parametrize("kind", STATED)
def test_inversion_reaches_the_manuals_figures_on_synthetic_data(kind):
    found = inversion_figures(kind(KEY), population(), 0)
    assert found["inversion_cosine"].value == pytest.approx(STATED[kind], abs=0.005)
    assert found["inversion_assessed"].value == 1


@pytest.mark.parametrize("kind", STATED)
def test_search_comes_near_the_white_box_attack_on_synthetic_data(kind):
    data = population()
    X, others = unit_rows(data.vectors[:96:6]), data.take(slice(96, None))
    adversary, leaks = Adversary(kind(KEY), others), [Leak(kind(KEY).transform(X))]
    queries = None if kind is BloomFilter else 3072  # The others need less than the usual effort.
    searched = next(Search().stages(adversary.knowledge, leaks, [1], queries)).guesses
    guesses = adversary.invert(leaks, "posterior"), searched
    white, black = ((adversary.knowledge.twins(G) * X).sum(axis=2).max(axis=0) for G in guesses)
    assert black.mean() > white.mean() - 0.05
