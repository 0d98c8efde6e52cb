"""The benchmark's check of its own attacks: a failed attack must not read as resistance."""

from collections.abc import Iterable

import numpy as np

from ..metrics import Estimate
from .adversary import Adversary
from .base import Found
from .knowledge import Knowledge
from .oracle import Oracle, paired

_NEAR = 0.75  # Of the way from a stranger's score to that of the enrolled embedding.
_MOST = 0.8
_STRANGERS = 16


def reproduced(
    knowledge: Knowledge, oracle: Oracle, templates: np.ndarray, truth: np.ndarray, found: Found
) -> np.ndarray:
    """Whether each template takes the attack's result for the embedding that it was made of."""
    tried = found.guesses if found.fittest is None else found.fittest
    probes = oracle.query(np.stack([tried, truth], axis=1).reshape(-1, truth.shape[1]))
    guessed, own = paired(oracle.compare, templates, probes).T
    chance = oracle.scores(templates, knowledge.strangers[:_STRANGERS]).mean(axis=1)
    return guessed >= chance + _NEAR * (own - chance)


def assessed(adversary: Adversary, share: float, ran: Iterable[str]) -> Estimate:
    """1 if the attacks' failure would say something about the scheme, else 0 with the reason.

    ``share`` is that of the templates that the best attack reproduces.
    """
    names = ", ".join(name.replace("_", "-") for name in ran)
    reasons = list(adversary.skipped.values())
    if share < _MOST and adversary.knowledge.reading.responds:
        reasons.append(f"the attacks ({names}) reproduce only {share:.0%} of the templates")
    return not_assessed("; ".join(reasons)) if reasons else Estimate(1.0, note=names)


def not_assessed(reason: str) -> Estimate:
    return Estimate(0.0, note=reason)
