"""The figures of the stolen scenario. The victims' embeddings stay here, with the referee."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from ..embeddings import Embeddings
from ..metrics import Estimate
from ..metrics.estimate import NotAvailable, or_reason
from ..schemes import Scheme
from ..schemes.inputs import unit_rows
from ..system import System
from .acceptance import Attempts, Gate, success_rate
from .adversary import Adversary, title
from .assessment import assessed, not_assessed, reproduced
from .base import Attack
from .guessing import guess_bits
from .intervals import mean_estimate
from .knowledge import VICTIMS_SECRETS, Knowledge, Leak
from .oracle import Oracle
from .score_leak import from_scores, queries
from .victims import Cast

VICTIMS = 64

_FEWEST_VICTIMS = 16
_IMPOSTORS, _IMPOSTOR_WORK = 512, 2**36
_KEY_IDS = (None, "second", "third", "fourth")
_MULTIPLES = {2: "inversion_cosine_2_templates", 4: "inversion_cosine_4_templates"}
_METRICS = (
    *("inversion_cosine", "inversion_success", "renewal_success"),
    *(*_MULTIPLES.values(), "attack_reproduces", "guess_bits"),
)
_SCORE_LEAK = "score_leak_cosine"


def inversion_figures(
    scheme: Scheme | None,
    data: Embeddings,
    seed: int,
    background: Embeddings | None = None,
    *,
    effort: int = 1,
    own: Sequence[type[Attack]] = (),
    score_leak: bool = False,
) -> dict[str, Estimate]:
    """What an adversary who has the key recovers from the templates of a seeded set of victims.

    The adversary learns from ``background``, or else from the other persons of ``data``. See
    :class:`Adversary` for ``effort`` and ``own``. ``score_leak`` adds the attack on scores alone,
    which is the only one on the unprotected system, the scheme None.

    Returns
    -------
    An estimate for each metric. Where the data cannot support one, its note says why.
    """
    asked = [*(() if scheme is None else _METRICS), *[_SCORE_LEAK] * score_leak]
    try:
        cast = Cast(data, seed, background)
        population = cast.population(cast.subjects(VICTIMS))
        if scheme is None:
            knowledge = Knowledge(
                System.unprotected(data.vectors.shape[1]), population, seed, effort
            )
            return {
                name: or_reason(_Referee(knowledge, cast, data, 1).score_leak) for name in asked
            }
        adversary = Adversary(scheme, population, seed, effort=effort, own=own)
        referee = _Referee(adversary.knowledge, cast, data, adversary.share())
        figures = referee.inversion(adversary)
    except NotAvailable as reason:
        figures = dict.fromkeys(asked, Estimate(None, note=str(reason)))
        return figures | (
            {} if scheme is None else {"inversion_assessed": not_assessed(str(reason))}
        )
    return figures | ({_SCORE_LEAK: or_reason(referee.score_leak)} if score_leak else {})


class _Referee:
    def __init__(self, knowledge: Knowledge, cast: Cast, data: Embeddings, share: float) -> None:
        self.knowledge, cost = knowledge, knowledge.cost
        count = min(max(int(share * VICTIMS), _FEWEST_VICTIMS), cost.rows_at_once // len(_KEY_IDS))
        victims = cast.subjects(count)
        self.victims = data.take([rows[0] for rows in victims])
        self.truth = unit_rows(self.victims.vectors)
        self.has_second = np.array([len(rows) > 1 for rows in victims])
        self.seconds = data.take([rows[1] for rows in victims if len(rows) > 1])
        count = min(
            _IMPOSTORS, 2 * cost.rows_at_once, int((_IMPOSTOR_WORK / cost.pair) ** 0.5) + 64
        )
        self.impostors = data.take(np.sort(cast.firsts[:count]))
        self.blind = knowledge.twins(knowledge.blind_guess())

    @cached_property
    def server(self) -> Oracle:
        return self.knowledge.under(None, VICTIMS_SECRETS)

    @cached_property
    def templates(self) -> np.ndarray:
        return self.server.enrol(self.victims.vectors)

    def inversion(self, adversary: Adversary) -> dict[str, Estimate]:
        leaks = [Leak(self.templates)] + [
            Leak(self.knowledge.under(key_id, VICTIMS_SECRETS).enrol(self.victims.vectors), key_id)
            for key_id in _KEY_IDS[1:]
        ]
        stages, found = {}, {}
        # Each attack waits after one template, so the one that holds matrices starts last.
        for name in reversed(adversary.attacks):
            with adversary.trying(name):
                stages[name] = adversary.stages(leaks, [1, *_MULTIPLES], name)
                found[name] = next(stages[name])
        figures = dict.fromkeys(
            _METRICS, Estimate(None, note="; ".join(adversary.skipped.values()))
        )
        ran = adversary.attacks
        each = {name: self._cosine(found[name].guesses) for name in ran}
        if ran:
            best = max(each, key=lambda name: each[name].value or 0)
            note = f"{title(best)} on {len(self.truth)} victims"
            headline = self._cosine(found[best].guesses, note)
            figures["inversion_cosine"] = headline.noting(*adversary.skipped.values())
            figures |= self._successes(found[best].guesses)
            with adversary.trying(best):
                for (count, metric), later in zip(_MULTIPLES.items(), stages[best], strict=True):
                    note = f"{title(best)} on one embedding under {count} keys"
                    figures[metric] = self._cosine(later.guesses, note)
            check = partial(reproduced, self.knowledge, self.server, self.templates, self.truth)
            shares = {name: float(check(found[name]).mean()) for name in ran}
            fittest = max(shares, key=shares.__getitem__)
            figures["attack_reproduces"] = Estimate(shares[fittest], note=title(fittest))
        figures["guess_bits"] = or_reason(partial(self._guess_bits, adversary))
        ran += ["guessing"] * (figures["guess_bits"].value is not None)
        share = figures["attack_reproduces"].value or 0.0
        figures["inversion_assessed"] = assessed(adversary, share, ran)
        each = {name: Estimate(None, note=why) for name, why in adversary.skipped.items()} | each
        return figures | {f"inversion_cosine_{name}": each[name] for name in each}

    def score_leak(self) -> Estimate:
        guesses = from_scores(self.knowledge, self.server, self.templates)
        count = queries(self.knowledge.effort)
        return self._cosine(guesses, f"after {count:,} queries for each of {len(guesses)} victims")

    def _cosine(self, guesses: np.ndarray, note: str = "") -> Estimate:
        """Where the scheme has symmetries, the nearest of a guess's twins counts."""
        values, blind = (
            (twins * self.truth).sum(axis=2).max(axis=0).clip(-1, 1)
            for twins in (self.knowledge.twins(guesses), self.blind)
        )
        twins = f"the best of {len(self.blind)} guesses that have one template"
        estimate = mean_estimate(values, blind, self.victims.persons, note, (-1, 1))
        return estimate.noting(twins) if len(self.blind) > 1 else estimate

    def _successes(self, guesses: np.ndarray) -> dict[str, Estimate]:
        knowledge, rows = self.knowledge, self.has_second
        oracles = {
            "inversion_success": Oracle(System.unprotected(knowledge.d), None, [0]),
            "renewal_success": knowledge.under("renewed", VICTIMS_SECRETS),
        }
        twins = knowledge.twins(guesses)[:, rows]
        attempts = Attempts(twins, self.blind, self.truth[rows], self.seconds)
        return {
            metric: or_reason(partial(success_rate, oracle, attempts, self.impostors))
            for metric, oracle in oracles.items()
        }

    def _guess_bits(self, adversary: Adversary) -> Estimate:
        gate, leak = Gate.of(self.server, self.impostors), Leak(self.templates)
        others = {}
        for name, attack in list(adversary.arsenal.items()):
            with adversary.trying(name):
                if (tries := attack.tries(self.knowledge, leak)) is not None:
                    others[title(name)] = np.asarray(tries, float).reshape(len(self.templates))
        return guess_bits(self.knowledge, gate, self.templates, self.victims.persons, others)
