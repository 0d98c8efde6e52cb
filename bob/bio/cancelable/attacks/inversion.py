"""The figures of the stolen scenario. The victims' embeddings stay here, with the referee."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..comparators import Cosine
from ..embeddings import Embeddings
from ..metrics import Estimate
from ..metrics.estimate import NotAvailable, or_reason
from ..schemes import Scheme
from ..schemes.inputs import unit_rows
from .acceptance import Attempts, System, success_rate
from .adversary import Adversary, title
from .base import Attack
from .costs import Cost
from .intervals import mean_estimate
from .knowledge import Leak
from .victims import Cast

Measure = Callable[[np.ndarray], np.ndarray]

VICTIMS = 64

_IMPOSTORS = 512
_KEY_IDS = (None, "second", "third", "fourth")
_MULTIPLES = {2: "inversion_cosine_2_templates", 4: "inversion_cosine_4_templates"}
_UP_TO_SIGN = "inversion_cosine_up_to_sign"
_METRICS = ("inversion_cosine", "inversion_success", "renewal_success", *_MULTIPLES.values())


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

    The adversary learns from ``background``, or else from the other persons of ``data``.

    Returns
    -------
    An estimate for each metric. Where the data cannot support one, its note says why.
    """
    if scheme is None:
        return {}
    try:
        trial = _Trial(scheme, data, seed, background)
    except NotAvailable as reason:
        return dict.fromkeys(_METRICS, Estimate(None, note=str(reason)))
    return trial.figures()


class _Trial:
    def __init__(
        self, scheme: Scheme, data: Embeddings, seed: int, background: Embeddings | None
    ) -> None:
        cast = Cast(data, seed, background)
        affordable = Cost.of(scheme, data.vectors.shape[1]).rows_at_once
        victims = cast.subjects(min(VICTIMS, affordable // len(_KEY_IDS)))
        self.adversary = Adversary(scheme, cast.population(victims), seed)
        self.knowledge = self.adversary.knowledge
        self.victims = data.take([rows[0] for rows in victims])
        self.truth = unit_rows(self.victims.vectors)
        self.has_second = np.array([len(rows) > 1 for rows in victims])
        self.seconds = data.take([rows[1] for rows in victims if len(rows) > 1])
        self.impostors = data.take(np.sort(cast.firsts[: min(_IMPOSTORS, 2 * affordable)]))
        self.blind_guess = self.adversary.blind_guess()
        self.leaks = [Leak(self.knowledge.protect(self.victims.vectors, k), k) for k in _KEY_IDS]
        # Each attack waits after one template, so the one that holds matrices starts last.
        self.stages = {
            name: self.adversary.stages(self.leaks, [1, *_MULTIPLES], name)
            for name in reversed(self.adversary.attacks)
        }
        self.guesses = {name: next(stages) for name, stages in self.stages.items()}

    def figures(self) -> dict[str, Estimate]:
        each = {name: self._mean(self._cosines, guesses) for name, guesses in self.guesses.items()}
        each |= {name: Estimate(None, note=why) for name, why in self.adversary.skipped.items()}
        best, nearest = self._strongest(self._cosines), self._strongest(self._either_sign)
        notes = [f"{title(best)} on {len(self.truth)} victims", *self.adversary.skipped.values()]
        notes += self._sign_notes(self.guesses[nearest])
        figures = {"inversion_cosine": each[best]._replace(note="; ".join(notes))}
        figures |= {f"inversion_cosine_{name}": estimate for name, estimate in each.items()}
        if self.knowledge.sign_blind:
            note = f"{title(nearest)}; the better of the two guesses that give the same template"
            figures[_UP_TO_SIGN] = self._mean(self._either_sign, self.guesses[nearest], note)
        return figures | self._successes(self.guesses[nearest]) | self._multiples(nearest)

    def _strongest(self, measure: Measure) -> str:
        return max(self.guesses, key=lambda name: measure(self.guesses[name]).mean())

    def _cosines(self, guesses: np.ndarray) -> np.ndarray:
        return (guesses * self.truth).sum(axis=1).clip(-1, 1)

    def _either_sign(self, guesses: np.ndarray) -> np.ndarray:
        if not self.knowledge.sign_blind:
            return self._cosines(guesses)
        return np.maximum(self._cosines(guesses), self._cosines(self.adversary.mirrored(guesses)))

    def _sign_notes(self, guesses: np.ndarray) -> list[str]:
        if not self.knowledge.sign_blind:
            return []
        return [f"sign guessed from the prior, {self._either_sign(guesses).mean():.3f} up to sign"]

    def _mean(self, measure: Measure, guesses: np.ndarray, note: str = "") -> Estimate:
        values, blind = measure(guesses), measure(self.blind_guess)
        return mean_estimate(values, blind, self.victims.persons, note)

    def _successes(self, guesses: np.ndarray) -> dict[str, Estimate]:
        renew = partial(self.knowledge.protect, key_id="renewed")
        comparator = self.knowledge.scheme.bulk_comparator()
        systems = {
            "inversion_success": System(np.asarray, np.asarray, Cosine()),
            "renewal_success": System(renew, partial(renew, probes=True), comparator),
        }
        rows = self.has_second
        attempts = Attempts(guesses[rows], self.truth[rows], self.seconds, self.blind_guess)
        return {
            metric: or_reason(partial(success_rate, system, attempts, self.impostors))
            for metric, system in systems.items()
        }

    def _multiples(self, attack: str) -> dict[str, Estimate]:
        figures = {}
        for (count, metric), guesses in zip(_MULTIPLES.items(), self.stages[attack], strict=True):
            notes = [f"{title(attack)} on one embedding under {count} keys"]
            note = "; ".join(notes + self._sign_notes(guesses))
            figures[metric] = self._mean(self._cosines, guesses, note)
        return figures
