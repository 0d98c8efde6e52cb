"""Schemes that override the public methods, and the state that a fitted one leaves."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bob.bio.cancelable import BioHash, Key, Scheme
from bob.bio.cancelable.benchmark import Options, run_benchmark
from bob.bio.cancelable.comparators import FunctionComparator
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.schemes.catalogue import Variant, one_variant
from bob.bio.cancelable.synthetic import population
from bob.bio.cancelable.system import System
from bob.bio.cancelable.template_files import TemplateFile
from bob.bio.cancelable.testing import check_scheme

DATA, OTHERS = population().take(slice(120)), population().take(slice(360, None))
KEY = Key.from_seed(0)
MATED = np.triu(DATA.subjects[:, None] == DATA.subjects, 1)
NETWORK = """
import torch
from bob.bio.cancelable import Scheme

class Net(torch.nn.Module):
    def __init__(self, d):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(d, 48), torch.nn.BatchNorm1d(48), torch.nn.Tanh()
        )

    def forward(self, x):
        return self.layers(x)

class Learned(Scheme):
    def fit(self, X, y):
        classes = torch.tensor([sorted(set(y)).index(label) for label in y])
        self.net = Net(X.shape[1])
        head = torch.nn.Linear(48, len(set(y)))
        optimiser = torch.optim.Adam([*self.net.parameters(), *head.parameters()], 0.01)
        for _ in range(20):
            optimiser.zero_grad()
            logits = head(self.net(torch.tensor(self.prepare(X))))
            torch.nn.functional.cross_entropy(logits, classes).backward()
            optimiser.step()
        self.net.eval()
        return self

    def draw(self, stream, n_features):
        return stream.normal((48, 200))

    def apply(self, matrix, X):
        with torch.no_grad():
            return self.net(torch.tensor(X)).numpy() @ matrix > 0
"""


class Signs(Scheme):
    def draw(self, stream, n_features):
        return stream.normal((n_features, 128))

    def apply(self, matrix, X):
        return X @ matrix > 0


class Inverted(Signs):
    """Only its own probe matches it."""

    def probe(self, X, key_ids=None):
        return np.hstack([1 - self.transform(X, key_ids), np.ones((len(X), 3))])

    def compare(self, references, probes):
        return (references[:, None] != probes[:, :-3]).mean(axis=2)


class Masked(Signs):
    """Randomised in apply(), with decisions as numbers."""

    def apply(self, matrix, X):
        mask = np.random.default_rng().integers(2, size=(len(X), 128))
        return np.hstack([(X @ matrix > 0) ^ mask, mask])

    def probe(self, X, key_ids=None):
        templates = self.transform(X, key_ids)
        return templates[:, :128] ^ templates[:, 128:]

    def compare(self, references, probes):
        bits = references[:, :128] ^ references[:, 128:]
        return ((bits[:, None] == probes).mean(axis=2) > 0.7).astype(float)


class Late(Signs):
    """The probe is the embedding, which the comparison protects."""

    def query(self, matrix, X):
        return X

    def compare(self, references, probes):
        return (references[:, None] == self.transform(probes)).mean(axis=2)


def figures(cls, scenario="stolen"):
    results = run_benchmark(DATA, [cls], Options(attacks=False, scenarios=(scenario,)))
    error = next(info.error for info in results.schemes if info.scheme == cls.name)
    return error, {f.metric: f.value for f in results.figures if f.scheme == cls.name}


def plain_scores(cls):
    bits = DATA.vectors @ cls(KEY).parameters(128) > 0
    return (bits[:, None] == bits).mean(axis=2)


def test_an_own_probe_is_used():
    system = System.fit(Inverted(KEY), None, 128)
    scores = system.match(system.enrol(DATA.vectors), system.query(DATA.vectors))
    assert np.array_equal(scores, plain_scores(Inverted))
    assert figures(Inverted)[1]["eer"] < 0.05


def test_decisions_as_numbers_and_randomness_of_its_own():
    check_scheme(Masked)
    error, found = figures(Masked)
    assert not error and found["eer"] is None
    assert found["fnmr"] == pytest.approx(np.mean(plain_scores(Masked)[MATED] <= 0.7))


def test_decisions_from_a_comparator():
    class Gate(Signs):
        comparator = FunctionComparator(lambda a, b: (a[:, None] == b).mean(axis=2) > 0.7)

    error, found = figures(Gate)
    assert not error and found["eer"] is None
    assert found["fnmr"] == pytest.approx(np.mean(plain_scores(Gate)[MATED] <= 0.7))


def test_a_comparison_that_protects_the_probe_uses_the_references_key():
    system = System.fit(Late(KEY), None, 128)
    scores = system.match(system.enrol(DATA.vectors, DATA.subjects), system.query(DATA.vectors))
    assert system.info.keyed and (scores.diagonal() == 1).all()


@pytest.mark.parametrize(
    ("methods", "promise"),
    [
        ({"apply": lambda self, m, X: np.random.default_rng().random(X.shape) > X}, "enrol("),
        ({"apply": lambda self, m, X: X @ m > (X @ m).mean(axis=0)}, "its own row"),
        ({"compare": lambda self, a, b: (a[:, None] != b).mean(axis=2)}, "higher scores"),
        ({"query": lambda self, m, X: (X @ m > 0)[:, :50]}, "its own compare"),
        ({"enrol": lambda self, m, X, fresh: X @ m > 0}, "draws from `fresh`"),
    ],
)
def test_a_broken_contract_gets_a_message_and_no_figures(methods, promise):
    error, found = figures(type("Broken", (Signs,), methods))
    assert promise in error and not found


def test_stored_randomness_never_repeats_and_a_seed_repeats_it(bob, examples):
    system = System.fit(one_variant("my_randomised.py").build(KEY), None, 128)
    X = DATA.vectors[[0] * 40]
    one, other, seeded, again = (system.enrol(X, seed=s).values["hash"] for s in (None, None, 1, 1))
    assert len(set(one)) > 25 and (one != other).any() and (seeded == again).all()
    assert (system.enrol(X, ["b"] * 40, seed=1).values["hash"] != seeded).any()


def test_a_network_is_stored_without_pickles(bob):
    pytest.importorskip("torch")
    Path("net.py").write_text(NETWORK)
    DATA.save("data.npz")
    OTHERS.save("others.npz")
    bob("bio cancelable keygen k")
    for name in "ab":
        bob(f"bio cancelable protect data.npz -s net.py -k k --background others.npz -o {name}.npz")
    with np.load("a.npz", allow_pickle=False) as stored:
        assert (48, 128) in [stored[name].shape for name in stored]
    bob("bio cancelable compare a.npz data.npz -s net.py -k k -o s.csv")
    table = pd.read_csv("s.csv")
    assert table.score[table.probe_template_id == table.bio_ref_template_id].min() > 0.99
    bob("bio cancelable compare a.npz b.npz -s net.py --own-keys -o s.csv", fails="do not belong")
    bob("bio cancelable benchmark -s net.py --no-attacks --scenario stolen")
    results = pd.read_csv("results/results.csv").query("scheme == 'learned' and metric == 'eer'")
    assert results.value.item() < 0.15


@pytest.mark.parametrize(
    ("learned", "message"),
    [(lambda self: self.parameters(128), "uses its key"), (lambda self: len, "cannot be stored")],
)
def test_a_state_that_must_not_or_cannot_be_stored(learned, message):
    class Fitted(Signs):
        def fit(self, X, y):
            self.state_ = learned(self)

    with pytest.raises(InputError, match=message):
        TemplateFile.protect(DATA, Variant(Fitted), KEY, background=OTHERS)


@pytest.mark.parametrize("module", ["os", "subprocess", "sklearn.base", "sklearn.nothing"])
def test_a_state_names_no_code_to_run(module):
    state = {"tree": np.array(json.dumps({"x_": ["model", module, "Popen", ["dict", []]]}))}
    with pytest.raises(InputError, match="damaged"):
        System.restore(Signs(KEY), 128, state)


class Gain(BioHash):
    def __init__(self, key, length=None, gain=1):
        super().__init__(key, length)
        self.gain = gain


class Weighted(Signs):
    def __init__(self, key, weights="w.npy"):
        self.key, self.weights = key, weights


def test_a_parameter_outside_the_key_is_not_stored():
    TemplateFile.protect(DATA, Variant(Gain), KEY)
    with pytest.raises(InputError, match="gain does not"):
        TemplateFile.protect(DATA, Variant(Gain, {"gain": 2}), KEY)

    class Keyed(Gain):
        def settings(self, n_features):
            return super().settings(n_features) | {"gain": self.gain}

    one, other = (TemplateFile.protect(DATA, Variant(Keyed, {"gain": g}), KEY) for g in (2, 3))
    assert np.mean(one.templates == other.templates) == pytest.approx(0.5, abs=0.05)


def test_a_file_enters_the_key_by_its_content(bob):
    np.save("w.npy", [1])
    with pytest.raises(InputError, match=r"Path\(self.weights\)"):
        TemplateFile.protect(DATA, Variant(Weighted), KEY)

    def templates(path):
        return Weighted(KEY, path).transform(DATA.vectors)

    before = templates(Path("w.npy"))
    assert np.array_equal(before, templates(Path("w.npy").absolute()))
    np.save("w.npy", [2])
    assert not np.array_equal(before, templates(Path("w.npy")))
