import numpy as np
import pytest

from bob.bio.cancelable import Key
from bob.bio.cancelable.attacks import Adversary, Leak
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.schemes import BioHash, FuzzyCommitment

KEY = Key.from_seed(0)
X = np.random.default_rng(0).normal(size=(812, 128))
VICTIMS = X[:12] / np.linalg.norm(X[:12], axis=1, keepdims=True)
OTHERS = Embeddings.create("synthetic", X[12:], range(800))


def attacked(scheme, key_ids=(None,), victims=VICTIMS):
    adversary = Adversary(scheme, OTHERS)
    return adversary, [Leak(adversary.knowledge.under(k).enrol(victims), k) for k in key_ids]


def cosines(guesses):
    return (guesses * VICTIMS[: len(guesses)]).sum(axis=1)


@pytest.mark.parametrize("centre", [False, True])
def test_default_records_open_in_a_few_dozen_tries(centre):
    adversary, leaks = attacked(FuzzyCommitment(KEY, centre=centre), ["ann"])
    tries = adversary.arsenal["parity_checks"].tries(adversary.knowledge, leaks[0])
    assert np.median(tries) < 64 and adversary.share() == 1
    guesses = adversary.invert(leaks)
    assert cosines(guesses).min() > 0.975
    assert adversary.knowledge.under("ann").scores(leaks[0].templates, guesses).diagonal().all()


def test_more_records_give_more():
    adversary, leaks = attacked(FuzzyCommitment(KEY), "abcd")
    assert 1 - cosines(adversary.invert(leaks)).mean() < 0.002


def test_a_record_that_stays_closed_gives_nothing():
    adversary, leaks = attacked(FuzzyCommitment(KEY, 256, 200), victims=VICTIMS[:2])
    assert np.isinf(adversary.arsenal["parity_checks"].tries(adversary.knowledge, leaks[0])).all()
    assert np.allclose(adversary.invert(leaks), adversary.blind_guess(), atol=1e-6)
    assert adversary.share() < 1


def test_it_serves_only_schemes_that_compute_the_same():
    class Renamed(FuzzyCommitment):
        pass

    class Folded(FuzzyCommitment):
        def enrol(self, parameters, X, fresh):
            return super().enrol(parameters, abs(X), fresh)

        def query(self, parameters, X):
            return super().query(parameters, abs(X))

    served = [
        "parity_checks" in Adversary(c(KEY), OTHERS).attacks for c in (Renamed, Folded, BioHash)
    ]
    assert served == [True, False, False]
