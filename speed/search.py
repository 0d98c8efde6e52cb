"""The black-box search, beside CMA-ES (the package `cma`).

Both get the key, the templates and the same prior, and may only call the scheme. CMA-ES maximises
the scheme's own score in the prior's whitened coordinates, a generation of queries at a time.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import cma
import numpy as np

from bob.bio.cancelable import Key, Scheme
from bob.bio.cancelable.attacks import Adversary, Leak
from bob.bio.cancelable.comparators import Cosine
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.schemes.inputs import unit_rows
from bob.bio.cancelable.schemes.stream import Stream
from bob.bio.cancelable.synthetic import RECIPES, generate

from .timing import Row

_FEATURES, _VICTIMS, _OTHERS = 128, 64, 1000
_PEER_VICTIMS, _PEER_QUERIES = 4, 15_360
_POPULATIONS, _TUNING_VICTIMS = (32, 128), 1
_NEAR = 0.001
_QUERIES = (1024, 2048, 4096, 10_240)


class Magnitudes(Scheme):
    """Which of two projections is larger in magnitude."""

    def draw(self, stream: Stream, n_features: int) -> np.ndarray:
        return stream.normal((n_features, 2048))

    def apply(self, parameters: np.ndarray, X: np.ndarray) -> np.ndarray:
        return np.greater(*np.split(abs(X @ parameters), 2, axis=1))


class Fourier(Scheme):
    """Random Fourier features, kept as real numbers."""

    comparator = Cosine()

    def draw(self, stream: Stream, n_features: int) -> np.ndarray:
        return stream.normal((n_features + 1, 512))

    def apply(self, parameters: np.ndarray, X: np.ndarray) -> np.ndarray:
        return np.cos(1.5 * X @ parameters[1:] + 9 * parameters[0])


class TwoLayers(Scheme):
    """The signs after a hidden layer of rectifiers."""

    def draw(self, stream: Stream, n_features: int) -> tuple[np.ndarray, np.ndarray]:
        return stream.normal((n_features, 256)), stream.normal((256, 512))

    def apply(self, parameters: tuple[np.ndarray, np.ndarray], X: np.ndarray) -> np.ndarray:
        return ((X @ parameters[0]).clip(0) - 0.4) @ parameters[1] > 0


_SCHEMES = (TwoLayers, Fourier, Magnitudes)


def measure() -> Iterator[Row]:
    """The black-box search, to within 0.001 of CMA-ES's cosine, in CPU time for each victim.

    Ours attacks 64 victims, and its time includes learning the prior and attacking the decoys.
    CMA-ES attacks the first 4, one at a time, with the better of two population sizes.
    """
    recipe = RECIPES["synthetic-small"]._replace(sizes=[1] * (_VICTIMS + _OTHERS))
    data = generate("synthetic", recipe._replace(features=_FEATURES))
    X, others = unit_rows(data.vectors[:_VICTIMS]), data.take(slice(_VICTIMS, None))
    for kind in _SCHEMES:
        scheme = kind(Key.from_seed(0))
        adversary, templates = Adversary(scheme, others), scheme.transform(X)
        cosine, peer = partial(_cosine, adversary, X), partial(_cma, adversary)
        size = max(_POPULATIONS, key=lambda n: cosine(peer(templates[:_TUNING_VICTIMS], n)))
        target, theirs = _timed(partial(peer, templates[:_PEER_VICTIMS], size), cosine)
        for queries in _QUERIES:
            reached, ours = _timed(partial(_search, scheme, others, templates, queries), cosine)
            if reached >= target - _NEAR:
                break
        yield f"{scheme.name}: cosine {reached:.3f} against {target:.3f}", ours, theirs


def _timed(attack: Callable[[], np.ndarray], cosine: Callable) -> tuple[float, float]:
    """The cosine on the victims that both sides attack, and the seconds for each victim."""
    start = time.process_time()
    guesses = attack()
    seconds = (time.process_time() - start) / len(guesses)
    return cosine(guesses[:_PEER_VICTIMS]), seconds


def _cosine(adversary: Adversary, X: np.ndarray, guesses: np.ndarray) -> float:
    twins = adversary.knowledge.twins(unit_rows(guesses))
    return float((twins * X[: len(guesses)]).sum(axis=2).max(axis=0).mean())


def _search(scheme: Scheme, others: Embeddings, templates: np.ndarray, queries: int) -> np.ndarray:
    return Adversary(scheme, others).invert([Leak(templates)], "search", queries)


def _cma(adversary: Adversary, templates: np.ndarray, size: int) -> np.ndarray:
    scheme, prior = adversary.knowledge.scheme, adversary.knowledge.prior
    axes, guesses = prior.axes * np.sqrt(prior.variances)[:, None], []

    def embeddings(Z: np.ndarray) -> np.ndarray:
        return prior.mean + unit_rows(np.atleast_2d(Z)) * len(axes) ** 0.5 @ axes

    for template in templates:
        options = {"popsize": size, "seed": 1, "verbose": -9}
        strategy = cma.CMAEvolutionStrategy(np.zeros(len(axes)), 1.0, options)
        for _ in range(_PEER_QUERIES // size):
            Z = strategy.ask()
            scores = scheme.compare(template[None], scheme.transform(embeddings(np.array(Z))))
            strategy.tell(Z, (-scores[0]).tolist())
        guesses.append(embeddings(strategy.mean))
    return np.vstack(guesses)
