"""Whether an embedding gets the adversary in."""

from typing import NamedTuple, Self

import numpy as np

from ..embeddings import Embeddings
from ..metrics import Estimate, fmr_threshold
from ..metrics.estimate import NotAvailable
from ..protocol import codes
from .intervals import mean_estimate
from .oracle import Oracle, paired

_FMR = 1e-3
_MIN_PAIRS = 20


class Gate(NamedTuple):
    """A system under one key, with the least score that it accepts."""

    oracle: Oracle
    threshold: float
    note: str

    @classmethod
    def of(cls, oracle: Oracle, impostors: Embeddings) -> Self:
        """Pairs of impostors set the threshold, unless the scheme decides."""
        if oracle.system.info.decides:
            return cls(oracle, 1.0, "by the scheme's own decision")
        persons, X = codes(impostors.persons), impostors.vectors
        non_mated = oracle.scores(oracle.enrol(X), X)[np.triu(persons[:, None] != persons)]
        if len(non_mated) < _MIN_PAIRS:
            raise NotAvailable(
                f"too few pairs: a threshold needs {_MIN_PAIRS} non-mated pairs, "
                f"and there are {len(non_mated)}"
            )
        fmr = max(_FMR, 1 / len(non_mated))
        note = f"at FMR {100 * fmr:.2g}%"
        if fmr > _FMR:
            note += f", the tightest that {len(non_mated):,} non-mated pairs resolve"
        return cls(oracle, fmr_threshold(non_mated, [non_mated.max()], fmr), note)

    def accepts(self, templates: np.ndarray, attempts: np.ndarray) -> np.ndarray:
        """Whether each template accepts any attempt, of shape (attempts, templates or 1, d)."""
        rows = np.broadcast_to(attempts, (len(attempts), len(templates), attempts.shape[2]))
        probes = self.oracle.query(np.vstack(list(rows.swapaxes(0, 1))))
        return (paired(self.oracle.compare, templates, probes) >= self.threshold).any(axis=1)


class Attempts(NamedTuple):
    """For each victim the true embedding, and another sample to be matched.

    ``guesses`` and ``blind`` have a first axis for the twins that the adversary may try.
    """

    guesses: np.ndarray
    blind: np.ndarray
    truth: np.ndarray
    enrolled: Embeddings


def success_rate(oracle: Oracle, attempts: Attempts, impostors: Embeddings) -> Estimate:
    """The share of victims whose guess is accepted."""
    guesses, blind, truth, enrolled = attempts
    if not len(enrolled):
        raise NotAvailable("no victim has a second sample to be compared with")
    gate, templates = Gate.of(oracle, impostors), oracle.enrol(enrolled.vectors)
    guessed, lucky, genuine = (gate.accepts(templates, X) for X in (guesses, blind, truth[None]))
    note = f"{gate.note}; the true embeddings score {genuine.mean():.0%}"
    return mean_estimate(guessed, lucky, enrolled.persons, note)
