"""The figures of the per-sample scenario, in which every template has a key of its own."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..comparators import Cosine
from ..embeddings import Embeddings
from ..metrics import Estimate
from ..metrics.estimate import NotAvailable, or_reason
from ..protocol import Pairs
from ..schemes import Scheme
from ..system import System
from .adversary import Adversary, title
from .assessment import assessed, not_assessed, reproduced
from .base import Attack
from .climbing import repeatably
from .costs import Cost
from .keyless import keyless_scores
from .knowledge import VICTIMS_SECRETS, Knowledge, Leak
from .victims import MIN_PERSONS, Cast
from .worst_link import worst_d_sys

_FEWEST_ROWS, _FEWEST_INVERTED_ROWS = 24, 48
_INVERTED_ROWS, _INVERTED_SAMPLES = 128, 4
_KEYLESS_ROWS, _KEYLESS_ROWS_OF_DECISIONS, _KEYLESS_SAMPLES = 720, 240, 6
_BLACK_BOX_SHARE = 0.75  # Of those rows: under its own key, each costs a whole search.
_CHECKED_ROWS = 24
_KEYS_IN_THREADS = 16  # If fewer keys' matrices fit in memory, they are attacked in turn.
_WORK = 2**39  # Multiply-adds for each figure.


class _Guesses(NamedTuple):
    """A guess for each side of a pair, and the share of the templates that they reproduce."""

    references: np.ndarray
    probes: np.ndarray
    reproduced: float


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

    The arguments are those of :func:`inversion_figures`.

    Returns
    -------
    ``d_sys_known_keys``, for inverting each template with its key and comparing the results;
    ``d_sys_keyless``, the worst of the linkage functions that need no key; and
    ``linkage_assessed``.
    """
    keyless = or_reason(partial(_keyless, scheme, data, seed, background))
    try:
        cast = Cast(data, seed, background)
        population = cast.population(cast.victims(_INVERTED_SAMPLES, _INVERTED_ROWS))
        adversary = Adversary(scheme, population, seed, effort=effort, own=own)
        known, verdict = _with_known_keys(adversary, cast, data)
    except NotAvailable as reason:
        known, verdict = Estimate(None, note=str(reason)), not_assessed(str(reason))
    if verdict.value and keyless.value is None:
        verdict = not_assessed(keyless.note)
    return {"d_sys_known_keys": known, "d_sys_keyless": keyless, "linkage_assessed": verdict}


def _with_known_keys(
    adversary: Adversary, cast: Cast, data: Embeddings
) -> tuple[Estimate, Estimate]:
    knowledge = adversary.knowledge
    share = adversary.share() * (_BLACK_BOX_SHARE if knowledge.design is None else 1)
    rows = max(int(share * _INVERTED_ROWS), _FEWEST_INVERTED_ROWS)
    victims = _rows(cast, data, _INVERTED_SAMPLES, min(rows, knowledge.cost.rows_at_once // 2))
    each_key = knowledge.cost.inversion * _INVERTED_ROWS <= _WORK * knowledge.effort
    recover = _under_own_keys if each_key else _under_two_keys
    scores: dict[str, np.ndarray] = {}
    shares: dict[str, float] = {}
    for name in adversary.attacks:
        if name in adversary.own or not shares:  # Of the built-in attacks, the strongest.
            with adversary.trying(name):
                references, probes, shares[name] = recover(adversary, name, victims.vectors)
                scores |= _links(knowledge, title(name), references, probes)
    notes = list(adversary.skipped.values())
    if not scores:
        raise NotAvailable("; ".join(notes) or "no attack suits the scheme")
    notes += [] if each_key else ["to save time, two keys in all, one for each side of every pair"]
    verdict = assessed(adversary, max(shares.values()), [*shares, "keyless"])
    return _worst(scores, victims, notes), verdict


def _under_two_keys(adversary: Adversary, name: str, X: np.ndarray) -> _Guesses:
    (references, checks), (probes, _) = (_recovered(adversary, name, X, k, None) for k in "ab")
    return _Guesses(references, probes, float(checks.mean()))


def _under_own_keys(adversary: Adversary, name: str, X: np.ndarray) -> _Guesses:
    threads = (
        name not in adversary.own and adversary.knowledge.cost.keys_at_once >= _KEYS_IN_THREADS
    )
    steps = adversary.arsenal[name].brief_steps(adversary.knowledge)
    checked = max(len(X) // _CHECKED_ROWS, 1)

    def recover(i: int) -> tuple[np.ndarray, np.ndarray]:
        return _recovered(adversary, name, X[i : i + 1], str(i), steps, check=i % checked == 0)

    # The first row has the attack prepare what all share, which it spreads over threads itself.
    first, rest = recover(0), range(1, len(X))
    guesses, checks = zip(first, *(repeatably if threads else map)(recover, rest), strict=True)
    rows = np.vstack(guesses)
    return _Guesses(rows, rows, float(np.concatenate(checks).mean()))


def _recovered(
    adversary: Adversary,
    name: str,
    X: np.ndarray,
    key_id: str,
    steps: int | None,
    check: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Protect the rows, and hand the adversary the templates alone."""
    knowledge = adversary.knowledge
    oracle = knowledge.under(key_id, VICTIMS_SECRETS)
    templates = oracle.enrol(X)
    found = next(adversary.stages([Leak(templates, key_id)], [1], name, steps))
    checks = reproduced(knowledge, oracle, templates, X, found) if check else np.empty(0, bool)
    return found.guesses, checks


def _links(
    knowledge: Knowledge, name: str, references: np.ndarray, probes: np.ndarray
) -> dict[str, np.ndarray]:
    """How alike the guesses are, as embeddings and as the scheme sees them."""
    centre = references.mean(axis=0)
    twins = [Cosine().compare(references - centre, X - centre) for X in knowledge.twins(probes)]
    # If all guesses are alike, rounding errors that follow the rows' order must not count.
    scores = {name: np.max(twins, axis=0).round(4)}
    # A scheme may ignore more than signs, and then guesses of one subject differ in the rest.
    if knowledge.design is None and knowledge.reading.responds:
        oracle = knowledge.under("common")
        scores[f"{name} and one key"] = oracle.scores(oracle.enrol(references), probes).round(6)
    return scores


def _keyless(
    scheme: Scheme, data: Embeddings, seed: int, background: Embeddings | None
) -> Estimate:
    cast = Cast(data, seed, background)
    population = cast.population(cast.victims(_KEYLESS_SAMPLES, _KEYLESS_ROWS))
    system = System.fit(scheme, population, data.vectors.shape[1])
    cost = Cost.of(system)
    most = _KEYLESS_ROWS_OF_DECISIONS if system.info.decides else _KEYLESS_ROWS
    affordable = min(_WORK // cost.fresh_key, int((_WORK / cost.pair) ** 0.5))
    victims = _rows(cast, data, _KEYLESS_SAMPLES, min(max(affordable, _FEWEST_ROWS), most))
    records = system.enrol(victims.vectors, range(len(victims)), [seed, VICTIMS_SECRETS])
    return _worst(keyless_scores(system, records.values), victims, [])


def _rows(cast: Cast, data: Embeddings, samples: int, rows: int) -> Embeddings:
    return data.take(np.concatenate(cast.victims(min(samples, rows // MIN_PERSONS), rows)))


def _worst(scores: dict[str, np.ndarray], victims: Embeddings, notes: list[str]) -> Estimate:
    name, estimate = worst_d_sys(scores, Pairs(victims.subjects, victims.persons, "all"))
    among = f", the worst of {len(scores)} functions," if len(scores) > 1 else ""
    note = f"{name}{among} on {len(victims)} templates"
    return estimate._replace(note=note).noting(*notes)
