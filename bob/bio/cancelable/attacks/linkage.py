"""The figures of the per-sample scenario, in which every template has a key of its own."""

from copy import copy
from functools import partial

import numpy as np

from ..comparators import Comparator, Cosine, FunctionComparator
from ..embeddings import Embeddings
from ..metrics import Estimate, Tally
from ..metrics.estimate import NotAvailable
from ..metrics.unlinkability import d_sys_by_chance, d_sys_of
from ..protocol import Pairs
from ..schemes import Scheme
from ..scoring import tally
from .adversary import Adversary, title
from .costs import Cost
from .keyless import linkers
from .knowledge import Leak
from .outcomes import or_reason
from .victims import Cast

_DRAWS = 1024  # For the learned attack, which starts afresh at every key.
_FEWEST_KEYS = 24
_INVERTED_KEYS, _INVERTED_SAMPLES = 128, 4
_KEYLESS_KEYS, _KEYLESS_SAMPLES = 720, 6
_WORK, _MAX_WORK = 2**39, 2**42


def linkage_figures(
    scheme: Scheme, data: Embeddings, seed: int, background: Embeddings | None = None
) -> dict[str, Estimate]:
    """How well an adversary links the templates of a seeded set of victims.

    Returns
    -------
    ``d_sys_known_keys``, for inverting each template with its key and comparing the results, and
    ``d_sys_keyless``, the worst of the linkage functions that need no key.
    """
    measures = {"d_sys_known_keys": _with_known_keys, "d_sys_keyless": _keyless}
    return {
        metric: or_reason(partial(measure, scheme, data, seed, background))
        for metric, measure in measures.items()
    }


def _with_known_keys(
    scheme: Scheme, data: Embeddings, seed: int, background: Embeddings | None
) -> Estimate:
    cost = Cost.of(scheme, data.vectors.shape[1])
    keys = _affordable(max(cost.building, cost.fresh_key), _INVERTED_KEYS)
    victims, population = _chosen(Cast(data, seed, background), data, _INVERTED_SAMPLES, keys)
    adversary = Adversary(scheme, population, seed)
    attack = adversary.attacks[0]
    templates, key_ids = _protected(adversary.knowledge.scheme, victims)
    guesses = np.vstack(
        [
            adversary.invert([Leak(template[None], key_id)], attack, _DRAWS)
            for template, key_id in zip(templates, key_ids, strict=True)
        ]
    )
    comparator = FunctionComparator(_unsigned) if adversary.knowledge.sign_blind else Cosine()
    scores = _tally(comparator, guesses - guesses.mean(axis=0), victims)
    return _worst({title(attack): scores}, victims)


def _keyless(
    scheme: Scheme, data: Embeddings, seed: int, background: Embeddings | None
) -> Estimate:
    keys = _affordable(Cost.of(scheme, data.vectors.shape[1]).fresh_key, _KEYLESS_KEYS)
    victims, population = _chosen(Cast(data, seed, background), data, _KEYLESS_SAMPLES, keys)
    templates = _protected(copy(scheme).fit(population.vectors), victims)[0]
    tallies = {
        name: _tally(linker.comparator, linker.summarise(templates), victims)
        for name, linker in linkers(scheme, templates).items()
    }
    return _worst(tallies, victims)


def _affordable(work_per_key: int, wanted: int) -> int:
    if work_per_key * _FEWEST_KEYS > _MAX_WORK:
        raise NotAvailable("the scheme is too large to attack under a new key for each template")
    return min(max(_WORK // work_per_key, _FEWEST_KEYS), wanted)


def _chosen(cast: Cast, data: Embeddings, samples: int, keys: int) -> tuple[Embeddings, Embeddings]:
    """The victims' rows, and the adversary's."""
    rows = cast.victims(min(samples, keys // 6), keys)
    population = cast.population(rows)
    return data.take(np.concatenate(rows)), population


def _protected(scheme: Scheme, victims: Embeddings) -> tuple[np.ndarray, list[str]]:
    key_ids = [str(row) for row in range(len(victims))]
    return scheme.transform(victims.vectors, key_ids), key_ids


def _unsigned(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return abs(2 * Cosine().compare(a, b) - 1)


def _tally(comparator: Comparator, rows: np.ndarray, victims: Embeddings) -> Tally:
    return tally(comparator, rows, rows, Pairs(victims.subjects, victims.persons, "all"))


def _worst(tallies: dict[str, Tally], victims: Embeddings) -> Estimate:
    """The largest D_sys. Its floor is the largest of as many that arise by chance."""
    name = max(tallies, key=lambda name: d_sys_of(tallies[name].counts).value or 0)
    chance = [d_sys_by_chance(scores.counts, seed) for seed, scores in enumerate(tallies.values())]
    among = f", the worst of {len(tallies)} functions," if len(tallies) > 1 else ""
    return d_sys_of(tallies[name])._replace(
        floor=float(np.max(chance, axis=0).mean()),
        note=f"{name}{among} on {len(victims)} templates",
    )
