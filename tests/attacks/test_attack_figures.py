"""The figures on synthetic data: controls, users' schemes, fairness and awkward input."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from bob.bio.cancelable import BioHash, BloomFilter, IoMGRP, IoMURP, Key, MLPHash
from bob.bio.cancelable.attacks import (
    Adversary,
    Knowledge,
    Leak,
    costs,
    inversion_figures,
    linkage,
    linkage_figures,
)
from bob.bio.cancelable.attacks.victims import Cast
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.schemes import PAPER_SCHEMES, KeyOnly, Reversible, Scheme
from bob.bio.cancelable.synthetic import Recipe, generate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KEY = Key.from_seed(0)
DATA = generate("synthetic", Recipe([4] * 60, 48, 10, 0.4))
SMALL = DATA.take(slice(0, 60))


def figures(scheme, data=DATA, seed=0, background=None):
    arguments = scheme, data, seed, background
    return inversion_figures(*arguments) | linkage_figures(*arguments)


def with_floors(found):
    others = ("guess_bits", "attack_reproduces", "inversion_assessed", "linkage_assessed")
    return {metric: estimate for metric, estimate in found.items() if metric not in others}


class Squashed(Scheme):
    """Real-valued templates with a comparison of their own."""

    def draw(self, stream, n_features):
        return stream.normal((n_features, 2 * n_features))

    def apply(self, parameters, X):
        return np.tanh(X @ parameters)

    def compare(self, references, probes):
        return -np.linalg.norm(references[:, None] - probes, axis=2)


class Shuffled(Squashed):
    """Linkable by its sorted values."""

    def draw(self, stream, n_features):
        return stream.permutation(n_features)

    def apply(self, parameters, X):
        return X[:, parameters]


class Backwards(BioHash):
    def project(self, parameters, X):
        return super().project(parameters, X)[:, ::-1].copy()


class Wrapped(IoMURP):
    def draw(self, stream, n_features):
        return super().draw(stream, n_features)

    def project(self, parameters, X):
        return super().project(parameters, X)


@pytest.mark.parametrize("centre", [False, True])
def test_reversible_control_is_broken(centre):
    found = figures(Reversible(KEY, centre=centre))
    for attack in ("learned", "back_projection"):
        assert found[f"inversion_cosine_{attack}"].value > 0.999
    for metric in ("inversion_success", "renewal_success", "d_sys_known_keys"):
        assert found[metric].value > 0.9 and found[metric].floor < 0.1


def test_key_only_control_is_at_the_floor():
    runs = [figures(KeyOnly(Key.from_seed(seed)), seed=seed) for seed in range(3)]
    for metric in with_floors(runs[0]):
        value, low, high, floor = np.array([run[metric][:4] for run in runs]).T
        assert ((low <= floor) & (floor <= high)).all(), metric
        assert abs(np.mean(value - floor)) < 0.02, metric


@pytest.mark.parametrize("kind", PAPER_SCHEMES)
def test_every_scheme_leaks_and_more_templates_leak_more(kind):
    found = figures(kind(KEY))
    assert found["inversion_cosine"].low > found["inversion_cosine"].floor + 0.2
    assert found["inversion_assessed"].value == found["linkage_assessed"].value == 1
    assert found["d_sys_known_keys"].low > found["d_sys_known_keys"].floor + 0.1
    assert found["inversion_cosine_4_templates"].value > found["inversion_cosine"].value
    for metric, estimate in with_floors(found).items():
        assert estimate.low <= estimate.value <= estimate.high, metric
        assert estimate.floor is not None, metric


@pytest.mark.parametrize(
    "scheme",
    [
        BioHash(KEY, 16),
        BioHash(KEY, 130),
        MLPHash(KEY, hidden=[]),
        MLPHash(KEY, 100, [32, 70]),
        BloomFilter(KEY, 6, 3),
        IoMGRP(KEY, projections=2),
    ],
)
def test_posterior_attack_follows_the_schemes_settings(scheme):
    found = inversion_figures(scheme, DATA, 0)
    posterior = found["inversion_cosine_posterior"]
    assert posterior.low > posterior.floor + 0.1
    assert posterior.high > found["inversion_cosine_learned"].value


def test_ranks_of_single_features_are_inverted_too():
    """Message passing suits ``order=1`` poorly, and the learned attack makes up for it."""
    found = inversion_figures(IoMURP(KEY, order=1), DATA, 0)
    for metric in ("inversion_cosine_posterior", "inversion_cosine_learned"):
        assert found[metric].floor + 0.2 < found[metric].low <= found["inversion_cosine"].value


def test_headline_is_the_strongest_attack_and_names_it():
    found = inversion_figures(BioHash(KEY), DATA, 0)
    each = {a: found[f"inversion_cosine_{a}"] for a in ("back_projection", "learned", "posterior")}
    best = max(each, key=lambda attack: each[attack].value)
    assert found["inversion_cosine"][:4] == each[best][:4]
    assert found["inversion_cosine"].note.startswith(best)


def test_a_subclass_that_computes_the_same_keeps_the_white_box_attack():
    assert Adversary(Wrapped(KEY, centre=True), DATA).attacks[0] == "posterior"
    wrapped, plain = (inversion_figures(kind(KEY), DATA, 0) for kind in (Wrapped, IoMURP))
    assert wrapped["inversion_cosine"].low < plain["inversion_cosine"].high
    assert wrapped["inversion_cosine"].high > plain["inversion_cosine"].low
    assert Adversary(Backwards(KEY), DATA).attacks == ["search", "learned"]


def test_keyless_linkage_finds_what_a_key_leaves_unchanged():
    found = linkage_figures(Shuffled(KEY), DATA, 0)["d_sys_keyless"]
    assert found.low > 2 * found.floor
    assert found.note.startswith(("sorted values", "weights"))


def test_xor_words_are_linkable_and_permuted_filters_are_not():
    data = generate("synthetic", Recipe([4] * 60, 256, 50, 0.3))
    xor, permuted = (
        linkage_figures(BloomFilter(KEY, permute=permute), data, 0)["d_sys_keyless"]
        for permute in (False, True)
    )
    assert xor.value > 0.5 and xor.note.startswith("best XOR word")
    assert permuted.low <= permuted.floor


def test_xor_keys_add_nothing_to_the_first_template():
    found = inversion_figures(BloomFilter(KEY, permute=False), DATA, 0)
    one, four = found["inversion_cosine_posterior"], found["inversion_cosine_4_templates"]
    assert four.value == pytest.approx(one.value, abs=0.005)


def test_the_adversary_tries_both_signs_where_the_scheme_cannot_tell():
    X = np.random.default_rng(0).normal(size=(150, 48))
    data = Embeddings.create("synthetic", np.repeat(X, 2, axis=0), np.arange(300) // 2)
    found = inversion_figures(IoMURP(KEY, 200), data, 0)
    assert found["inversion_cosine"].value > 0.9 and "2 guesses" in found["inversion_cosine"].note
    # The floor has both guesses too: the mean size of a cosine between unrelated directions.
    assert found["inversion_cosine"].floor == pytest.approx(np.sqrt(2 / np.pi / 48), abs=0.03)
    assert found["inversion_success"].value > 0.9
    assert found["renewal_success"].value > 0.9


def test_asymmetric_comparison_stores_and_leaks_the_same():
    plain, asymmetric = (figures(IoMGRP(KEY, asymmetric=flag)) for flag in (False, True))
    assert asymmetric.pop("renewal_success").value >= plain.pop("renewal_success").value > 0.5
    assert with_floors(asymmetric) == with_floors(plain)


def test_results_repeat_whatever_the_labels_spelling():
    names = np.array([f"{-int(label[1:]) % 97}é" for label in SMALL.subjects])
    renamed = Embeddings.create("other", SMALL.vectors, names)
    scheme = MLPHash(KEY, centre=True)
    assert figures(scheme, SMALL) == figures(scheme, renamed) != figures(scheme, SMALL, seed=1)
    assert not hasattr(scheme, "mean_")


@pytest.mark.parametrize("background", [None, DATA], ids=["split", "overlapping background"])
def test_adversary_learns_from_no_victims_person(background):
    data = generate("synthetic", Recipe([3] * 80, 16, 10, 0.4, paired=30))
    if background is not None:
        background = replace(data, persons=np.char.add("alias", data.persons))
    cast = Cast(data, 0, background)
    victims = cast.subjects(20)
    theirs = data.vectors[np.isin(data.persons, data.persons[np.concatenate(victims)])]
    population = cast.population(victims).vectors
    assert len(population) == len(data) - len(theirs)
    assert not (population[:, None] == theirs).all(axis=2).any()


def test_guesses_depend_on_the_victims_through_their_templates_alone(monkeypatch):
    """Under IoM-URP, negated victims have the same templates, so each cosine must be negated."""
    monkeypatch.setattr(Knowledge, "twins", lambda self, X: X[None])
    victims = np.concatenate(Cast(DATA, 0).subjects(64))
    negated = DATA.vectors.copy()
    negated[victims] *= -1
    first, second = (
        inversion_figures(IoMURP(KEY), data, 0) for data in (DATA, replace(DATA, vectors=negated))
    )
    for metric in ("inversion_cosine_posterior", "inversion_cosine_learned"):
        assert first[metric].value == -second[metric].value != 0


def test_background_frees_every_subject_to_be_a_victim():
    found = inversion_figures(BioHash(KEY), DATA.take(slice(0, 40)), 0, DATA.take(slice(40, None)))
    assert "on 10 victims" in found["inversion_cosine"].note
    assert "FMR 2.2%, the tightest that 45 " in found["inversion_success"].note


@pytest.mark.parametrize(
    ("data", "background", "reason"),
    [
        (DATA.take(slice(0, 1)), None, "too few persons"),
        (DATA.take(slice(0, 24)), None, "too few persons"),
        (SMALL, SMALL, "too few persons"),
        (SMALL, replace(DATA, vectors=DATA.vectors[:, :8]), "number of features"),
    ],
)
def test_unusable_data_gives_reasons(data, background, reason):
    for metric, estimate in figures(BioHash(KEY), data, 0, background).items():
        assert estimate.value == (0 if metric.endswith("assessed") else None)
        assert reason in estimate.note


def test_single_samples_are_inverted_but_not_matched():
    found = figures(BioHash(KEY), DATA.take(slice(0, None, 4)))
    assert found["inversion_cosine"].value > 0.7
    missing = {metric for metric, estimate in found.items() if estimate.value is None}
    assert missing == {"inversion_success", "renewal_success", "d_sys_known_keys", "d_sys_keyless"}


AWKWARD = {
    "identical": np.ones((60, 16)),
    "constant features": np.c_[SMALL.vectors[:, :2], np.zeros((60, 14))],
    "signs": np.sign(SMALL.vectors[:, :16]),
    "one-hot": np.eye(16)[np.arange(60) // 4],
    "nearly identical": 1 + 1e-5 * SMALL.vectors[:, :16],
    "huge": 1e30 * SMALL.vectors[:, :16],
}


@pytest.mark.parametrize("kind", [*PAPER_SCHEMES, Reversible])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_embeddings_give_finite_figures(kind, name):
    found = figures(kind(KEY), Embeddings.create(name, AWKWARD[name], SMALL.subjects))
    assert np.isfinite([estimate[:4] for estimate in with_floors(found).values()]).all()
    cosine = found["inversion_cosine"]
    assert cosine.value >= cosine.floor - 0.05


def test_matrices_that_do_not_fit_are_a_stated_reason(monkeypatch):
    monkeypatch.setattr(costs, "MAX_WEIGHTS", 0)
    found = figures(BioHash(KEY))
    assert found["inversion_cosine_posterior"].value is None
    for metric in ("inversion_cosine", "d_sys_known_keys"):
        assert found[metric].value > 0.6 and "too large for the posterior" in found[metric].note
    for metric in ("inversion_assessed", "linkage_assessed"):
        assert found[metric].value == 0 and "too large for the posterior" in found[metric].note


def test_keys_that_fit_only_in_turn_still_add_up(monkeypatch):
    together = inversion_figures(IoMGRP(KEY), DATA, 0)["inversion_cosine_4_templates"].value
    monkeypatch.setattr(costs, "MAX_WEIGHTS", 48 * 48 * 16)
    in_turn = inversion_figures(IoMGRP(KEY), DATA, 0)
    assert in_turn["inversion_cosine_2_templates"].value + 0.005 < together
    assert together - 0.005 < in_turn["inversion_cosine_4_templates"].value < together


def test_two_keys_link_as_a_key_for_each_template_does(monkeypatch):
    each = linkage_figures(BioHash(KEY), DATA, 0)["d_sys_known_keys"]
    monkeypatch.setattr(linkage, "_WORK", 0)
    two = linkage_figures(BioHash(KEY), DATA, 0)["d_sys_known_keys"]
    assert "two keys" in two.note and "two keys" not in each.note
    assert max(each.low, two.low) < min(each.high, two.high)


def test_an_enormous_scheme_is_a_stated_reason():
    for metric, estimate in figures(IoMGRP(KEY, 65_536, 32)).items():
        assert estimate.value == (0 if metric.endswith("assessed") else None)
        assert "too large" in estimate.note


@pytest.mark.parametrize(
    ("leaks", "attack", "message"),
    [
        ([], None, "48 symbols"),
        ([Leak(np.zeros((2, 47), np.uint8))], None, "48 symbols"),
        ([Leak(np.zeros((n, 48), np.uint8)) for n in (1, 2)], None, "48 symbols"),
        ([Leak(np.zeros((2, 48), np.uint8))], "guess", "one of posterior"),
    ],
)
def test_adversary_refuses_bad_input(leaks, attack, message):
    with pytest.raises(InputError, match=message):
        Adversary(BioHash(KEY), DATA).invert(leaks, attack)


def test_attacks_load_neither_bob_nor_dask_nor_torch():
    code = "import sys, bob.bio.cancelable.attacks; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    assert not {"bob.bio.base", "dask", "torch"} & set(loaded.stdout.split())
