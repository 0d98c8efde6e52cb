"""The figures of the per-sample scenario, in which every template has a key of its own."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..comparators import Cosine
from ..embeddings import Embeddings
from ..metrics import Estimate
from ..metrics.estimate import or_reason
from ..protocol import Pairs
from ..schemes import Scheme
from .adversary import Adversary, title
from .base import Attack
from .costs import Cost
from .keyless import keyless_scores
from .knowledge import Knowledge, Leak
from .victims import MIN_PERSONS, Cast
from .worst_link import worst_d_sys

_DRAWS = 1024  # For the learned attack, when it starts afresh at every template.
_FEWEST_ROWS = 24
_INVERTED_ROWS, _INVERTED_SAMPLES = 128, 4
_KEYLESS_ROWS, _KEYLESS_SAMPLES = 720, 6
_WORK = 2**39  # Multiply-adds for each figure.


def linkage_figures(
    scheme: Scheme,
    data: Embeddings,
    seed: int,
    background: Embeddings | None = None,
    *,
    effort: int = 1,
    own: Sequence[type[Attack]] = (),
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
    rows = min(_INVERTED_ROWS, cost.rows_at_once // 2)
    victims, population = _chosen(Cast(data, seed, background), data, _INVERTED_SAMPLES, rows)
    adversary = Adversary(scheme, population, seed)
    notes = list(adversary.skipped.values())
    if cost.inversion * _INVERTED_ROWS <= _WORK:
        effort = _DRAWS if adversary.attacks[0] == "learned" else None
        references = probes = np.vstack(
            [_recovered(adversary, x[None], str(i), effort) for i, x in enumerate(victims.vectors)]
        )
    else:
        references, probes = (_recovered(adversary, victims.vectors, k, None) for k in "ab")
        notes.append("to save time, two keys in all, one for each side of every pair")
    centre = references.mean(axis=0)
    # If all guesses are alike, rounding errors that follow the rows' order must not count.
    scores = Cosine().compare(references - centre, probes - centre).round(4)
    if adversary.knowledge.sign_blind:
        scores = abs(scores - 0.5)
    return _worst({title(adversary.attacks[0]): scores}, victims, notes)


def _keyless(
    scheme: Scheme, data: Embeddings, seed: int, background: Embeddings | None
) -> Estimate:
    affordable = _WORK // Cost.of(scheme, data.vectors.shape[1]).fresh_key
    rows = min(max(affordable, _FEWEST_ROWS), _KEYLESS_ROWS)
    victims, population = _chosen(Cast(data, seed, background), data, _KEYLESS_SAMPLES, rows)
    fitted = Knowledge(scheme, population, seed).scheme
    templates = fitted.transform(victims.vectors, range(len(victims)))
    return _worst(keyless_scores(fitted, templates), victims, [])


def _chosen(cast: Cast, data: Embeddings, samples: int, rows: int) -> tuple[Embeddings, Embeddings]:
    """The victims' rows, and the adversary's."""
    victims = cast.victims(min(samples, rows // MIN_PERSONS), rows)
    population = cast.population(victims)
    return data.take(np.concatenate(victims)), population


def _recovered(adversary: Adversary, X: np.ndarray, key_id: str, effort: int | None) -> np.ndarray:
    """Protect the rows, and hand the adversary the templates alone."""
    return adversary.invert([Leak(adversary.knowledge.protect(X, key_id), key_id)], effort=effort)


def _worst(scores: dict[str, np.ndarray], victims: Embeddings, notes: list[str]) -> Estimate:
    name, estimate = worst_d_sys(scores, Pairs(victims.subjects, victims.persons, "all"))
    among = f", the worst of {len(scores)} functions," if len(scores) > 1 else ""
    return estimate._replace(note="; ".join([f"{name}{among} on {len(victims)} templates", *notes]))
