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


def success_rate(
    system: System,
    guesses: np.ndarray,
    blind_guess: np.ndarray,
    enrolled: Embeddings,
    impostors: Embeddings,
) -> Estimate:
    """The share of victims for whom one attempt is accepted.

    ``enrolled`` has a row for each guess. The pairs of ``impostors`` set the threshold.
    """
    if not len(enrolled):
        raise NotAvailable("no victim has a second sample to be compared with")
    n, compare = len(enrolled), system.comparator.compare
    references = system.enrol(np.vstack([enrolled.vectors, impostors.vectors]))
    probes = system.probe(np.vstack([guesses, blind_guess, impostors.vectors]))
    persons = codes(impostors.persons)
    non_mated = compare(references[n:], probes[n + 1 :])[np.triu(persons[:, None] != persons)]
    if len(non_mated) < _MIN_PAIRS:
        raise NotAvailable(
            f"too few pairs: a threshold needs {_MIN_PAIRS} non-mated pairs, "
            f"and there are {len(non_mated)}"
        )
    scores = compare(references[:n], probes[: n + 1])
    fmr = max(_FMR, 1 / len(non_mated))
    accepted = scores >= fmr_threshold(non_mated, scores.diagonal(), fmr)
    note = f"at FMR {100 * fmr:.2g}%"
    if fmr > _FMR:
        note += f", the tightest that {len(non_mated):,} non-mated pairs resolve"
    return mean_estimate(accepted.diagonal(), accepted[:, n], enrolled.persons, note)
