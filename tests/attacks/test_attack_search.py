"""The black-box attacks on synthetic data: any kind of scheme, controls, and users' attacks."""

from functools import cache
from pathlib import Path

import attack_examples as examples
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from bob.bio.cancelable import BioHash, IoMURP, Key
from bob.bio.cancelable.attacks import (
    Adversary,
    Attack,
    Leak,
    inversion,
    inversion_figures,
    linkage,
    linkage_figures,
    own_attacks,
    search,
)
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.schemes.inputs import unit_rows
from bob.bio.cancelable.synthetic import Recipe, generate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KEY = Key.from_seed(0)
DATA = generate("synthetic", Recipe([4] * 120, 32, 40, 0.4))
OTHERS, VICTIMS = DATA.take(slice(32, None)), unit_rows(DATA.vectors[:32:4])
MY_ATTACK = Path(__file__).parents[2] / "config" / "my_attack.py"


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(search, "_MOST_QUERIES", 2560)
    monkeypatch.setattr(inversion, "VICTIMS", 16)
    monkeypatch.setattr(linkage, "_INVERTED_ROWS", 48)


def searched(scheme, X=VICTIMS, others=OTHERS, **options):
    """The adversary, and its guesses."""
    adversary = Adversary(scheme, others, **options)
    templates = adversary.knowledge.system.enrol(X, seed=1).values
    return adversary, adversary.invert([Leak(templates)], "search")


@cache
def stolen(kind, **options):
    return inversion_figures(kind(KEY), DATA, 0, **options)


@pytest.mark.parametrize(
    ("name", "least", "twins"),
    [
        *[("Packed", 0.95, 1), ("Bands", 0.95, 2), ("Residues", 0.95, 1), ("Fourier", 0.99, 1)],
        *[("Cubics", 0.99, 1), ("Winners", 0.85, 1), ("Halves", 0.95, 2), ("Trained", 0.8, 2)],
        *[("Noisy", 0.9, 1), ("Shifted", 0.9, 1), ("Confident", 0.9, 1)],
    ],
)
def test_search_inverts_every_kind_of_scheme(name, least, twins):
    adversary, guesses = searched(getattr(examples, name)(KEY))
    cosines = (adversary.knowledge.twins(guesses) * VICTIMS).sum(axis=2)
    assert len(cosines) == twins and cosines.max(axis=0).mean() > least


def test_a_black_box_that_is_blind_to_the_sign_is_inverted_and_linked():
    found = stolen(examples.Bands) | linkage_figures(examples.Bands(KEY), DATA, 0)
    one, four = found["inversion_cosine"], found["inversion_cosine_4_templates"]
    assert four.value > one.value > 0.95 and one.note.startswith("search")
    assert found["inversion_cosine_learned"].high < 0.7
    for metric in ("inversion_success", "renewal_success", "d_sys_known_keys", "attack_reproduces"):
        assert found[metric].value > 0.85, metric
    assert found["inversion_assessed"][::4] == (1, "search, learned, guessing")
    assert found["linkage_assessed"][::4] == (1, "search, keyless")


def test_a_centred_black_box_is_mirrored_about_its_mean():
    shifted = Embeddings.create("synthetic", unit_rows(DATA.vectors) + 0.2, DATA.subjects)
    X = unit_rows(shifted.vectors[:32:4])
    scheme = examples.disguised(IoMURP)(KEY, 128, centre=True)
    adversary, guesses = searched(scheme, X, shifted.take(slice(32, None)))
    guesses, mirrored = adversary.knowledge.twins(guesses)
    protect = adversary.knowledge.scheme.transform
    assert (protect(guesses) == protect(mirrored)).mean() > 0.99
    assert np.maximum((guesses * X).sum(axis=1), (mirrored * X).sum(axis=1)).mean() > 0.97


def test_search_stays_under_the_bound_for_signs_of_isotropic_data():
    X = unit_rows(np.random.default_rng(0).normal(size=(640, 64)))
    others = Embeddings.create("synthetic", X[40:], range(600))
    guesses = searched(examples.disguised(BioHash)(KEY), X[:40], others)[1]
    assert 0.75 < (guesses * X[:40]).sum(axis=1).mean() < np.sqrt(2 / np.pi) + 0.005


def test_a_hash_of_the_bytes_is_not_inverted():
    found = stolen(examples.Hashed)
    cosine = found["inversion_cosine"]
    assert cosine.low < cosine.floor and cosine.value < cosine.floor + 0.03
    assert found["inversion_assessed"].value == 1


def test_a_failed_search_is_not_assessed(monkeypatch):
    monkeypatch.setattr("bob.bio.cancelable.attacks.hunt.climb", lambda s, c, z, *_: (z, z))
    found = inversion_figures(examples.Bands(KEY), DATA, 0)
    assert found["attack_reproduces"].value < 0.5
    assert (
        found["inversion_assessed"].value == 0
        and "reproduce only" in found["inversion_assessed"].note
    )


def test_a_search_that_costs_too_much_is_not_assessed_until_the_effort_is_raised():
    class Slow(examples.Confident):
        pair_cost = 10**8

    found = stolen(Slow)
    assert found["inversion_cosine_search"].value is None
    assert found["inversion_assessed"].value == 0 and "too slow" in found["inversion_assessed"].note
    assert "search" in Adversary(Slow(KEY), OTHERS, effort=8).attacks


def test_python_loops_count_as_cost():
    class Looping(examples.Projected):
        def apply(self, matrix, X):
            return np.array([[row @ column > 0 for column in matrix.T] for row in X])

    slow, quick = (Adversary(kind(KEY), OTHERS).share() for kind in (Looping, examples.Projected))
    assert slow < 0.5 and quick == 1


def test_guesses_are_the_same_on_any_number_of_threads():
    guesses = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            guesses.append(searched(examples.Noisy(KEY))[1])
    assert np.array_equal(*guesses)


class Choosy(examples.Deciding):
    least = 0.33


def test_blind_guessing_takes_as_many_tries_as_the_false_match_rate_implies():
    adversary = Adversary(Choosy(KEY), OTHERS)
    oracle = adversary.knowledge.under(None)
    rate = oracle.scores(oracle.enrol(DATA.vectors), adversary.knowledge.samples(4000)).mean()
    found = stolen(Choosy)["guess_bits"]
    assert found.note.startswith("blind guessing")
    assert found.low < np.log2(np.log(2) / rate) < found.high


def test_confidence_guides_the_guesses_where_blind_ones_give_only_a_bound():
    class Silent(examples.Deciding):
        least, pair_cost = 0.7, 10**8

    class Telling(examples.Confident):
        least = Silent.least

    bound, guided = stolen(Silent)["guess_bits"], stolen(Telling)["guess_bits"]
    assert bound.note.startswith("at least") and bound.high is None
    assert guided.high < bound.value and "guided" in guided.note


def test_scores_alone_give_the_embedding_away():
    assert inversion_figures(None, DATA, 0) == {}
    (baseline,) = inversion_figures(None, DATA, 0, score_leak=True).values()
    assert baseline.value > 0.9999 and "after 8,962 queries" in baseline.note
    found = stolen(BioHash, score_leak=True)
    assert 0.65 < found["score_leak_cosine"].value < found["inversion_cosine"].high


def test_a_schemes_own_linkage_function_counts():
    class Tagged(examples.Projected):
        def apply(self, matrix, X):
            return np.c_[np.zeros(X.shape, bool), X > 0] ^ np.tile(matrix[:, 0] > 0, 2)

        def linkage_scores(self, records):
            signs = 2.0 * np.bitwise_xor(*np.split(records, 2, axis=1)) - 1
            return {"unmasked": signs @ signs.T}

    found = linkage_figures(Tagged(KEY), DATA, 0)["d_sys_keyless"]
    assert found.note.startswith("unmasked") and found.value > 0.8


def test_the_example_attack_enters_the_figures():
    own = own_attacks([MY_ATTACK])
    found = inversion_figures(BioHash(KEY), DATA, 0, own=own)
    found |= linkage_figures(BioHash(KEY), DATA, 0, own=own)
    assert found["inversion_cosine_lookalikes"].value > 0.7
    assert "lookalikes" in found["inversion_assessed"].note
    assert "lookalikes" in found["linkage_assessed"].note


def test_a_stronger_own_attack_sets_the_headline():
    class Unmask(Attack):
        def invert(self, knowledge, leaks):
            mask = knowledge.scheme.parameters(knowledge.d, leaks[0].key_id)
            return (leaks[0].templates ^ mask).view(np.float32)

    class Masked(examples.Projected):
        def draw(self, stream, n_features):
            return stream.read(4 * n_features)

        def apply(self, mask, X):
            return X.view(np.uint8) ^ mask

    found = inversion_figures(Masked(KEY), DATA, 0, own=[Unmask])["inversion_cosine"]
    assert found.value > 0.9999 and found.note.startswith("unmask attack")


@pytest.mark.parametrize("body", ["leaks[0].templates[:, :2]", "1 / 0", "None"])
def test_a_broken_own_attack_is_named_and_the_others_still_count(body):
    broken = type("Broken", (Attack,), {"invert": eval(f"lambda self, knowledge, leaks: {body}")})
    found = inversion_figures(BioHash(KEY), DATA, 0, own=[broken])
    assert found["inversion_cosine"].value > 0.7 and found["inversion_cosine_broken"].value is None
    assert found["inversion_assessed"].value == 0
    assert "broken attack failed" in found["inversion_assessed"].note


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nothing"], "no attack 'nothing'"),
        (["missing.py"], "no file"),
        ([examples.__file__], "defines no subclass"),
        ([BioHash], "An attack is"),
        ([type("Search", (Attack,), {"invert": print})], "is taken"),
        ([type("Odd", (Attack,), {"invert": print, "name": "2 templates"})], "a word such as"),
    ],
)
def test_bad_attacks_are_refused(words, message):
    with pytest.raises(InputError, match=message):
        own_attacks(words)
