"""Whether a recovered embedding gets the adversary in."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..comparators import Comparator
from ..embeddings import Embeddings
from ..metrics import Estimate, fmr_threshold
from ..metrics.estimate import NotAvailable
from ..protocol import codes
from .intervals import mean_estimate

_FMR = 1e-3
_MIN_PAIRS = 20


class System(NamedTuple):
    """A verification system: how it turns embeddings into references and probes, and scores."""

    enrol: Callable[[np.ndarray], np.ndarray]
    probe: Callable[[np.ndarray], np.ndarray]
    comparator: Comparator


class Attempts(NamedTuple):
    """For each victim a guess, the true embedding behind it, and another sample to be matched."""

    guesses: np.ndarray
    truth: np.ndarray
    enrolled: Embeddings
    blind_guess: np.ndarray


def success_rate(system: System, attempts: Attempts, impostors: Embeddings) -> Estimate:
    """The share of victims whose one guess is accepted. Pairs of impostors set the threshold."""
    guesses, truth, enrolled, blind_guess = attempts
    if not (n := len(enrolled)):
        raise NotAvailable("no victim has a second sample to be compared with")
    compare = system.comparator.compare
    references = system.enrol(np.vstack([enrolled.vectors, impostors.vectors]))
    probes = system.probe(np.vstack([guesses, truth, blind_guess, impostors.vectors]))
    *tried, others = np.split(probes, [n, 2 * n, 2 * n + 1])
    persons = codes(impostors.persons)
    non_mated = compare(references[n:], others)[np.triu(persons[:, None] != persons)]
    if len(non_mated) < _MIN_PAIRS:
        raise NotAvailable(
            f"too few pairs: a threshold needs {_MIN_PAIRS} non-mated pairs, "
            f"and there are {len(non_mated)}"
        )
    guessed, genuine, blind = (compare(references[:n], rows) for rows in tried)
    fmr = max(_FMR, 1 / len(non_mated))
    threshold = fmr_threshold(non_mated, genuine.diagonal(), fmr)
    note = f"at FMR {100 * fmr:.2g}%"
    if fmr > _FMR:
        note += f", the tightest that {len(non_mated):,} non-mated pairs resolve"
    note += f"; the true embeddings score {np.mean(genuine.diagonal() >= threshold):.0%}"
    return mean_estimate(
        guessed.diagonal() >= threshold, blind[:, 0] >= threshold, enrolled.persons, note
    )
