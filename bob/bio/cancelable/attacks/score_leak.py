"""What scores alone give away, to someone who submits embeddings under a claimed identity."""

from dataclasses import dataclass

import numpy as np

from .._runtime.compute import one_thread_each
from ..metrics.estimate import NotAvailable
from ..schemes.inputs import unit_rows
from .climbing import Clues, best_start, climb, repeatably, starts
from .knowledge import Knowledge
from .oracle import Oracle
from .readings import ByComparator
from .space import MAX_FEATURES, Space, unit
from .symmetries import directions

_DRAWS, _CLIMB, _CHOICES = 2048, 4608, 258
_RIDGE = 1e-9


def queries(effort: int) -> int:
    """The most embeddings that are submitted for each victim."""
    return effort * (2 * _DRAWS + _CLIMB) + _CHOICES


@dataclass(frozen=True)
class _Answers(ByComparator):
    """Only what the system answers; a scheme's confidence stays within it."""

    def closeness(self, observed: np.ndarray, target: np.ndarray) -> np.ndarray:
        return self.oracle.compare(target, observed)[0]


def from_scores(knowledge: Knowledge, server: Oracle, templates: np.ndarray) -> np.ndarray:
    """A guess for each template, which reaches the guess through the server's answers alone.

    It is the better scoring of a linear fit, which is exact for cosines, and of a climb.
    """
    if knowledge.d > MAX_FEATURES:
        raise NotAvailable(f"the score-leak attack takes up to {MAX_FEATURES:,} features")
    count = knowledge.effort * _DRAWS
    with one_thread_each():
        space = Space(knowledge)
        noise = unit(knowledge.rng(11).standard_normal((count, knowledge.d), np.float32))
        X = unit_rows(knowledge.samples(count, 5) + 0.1 * noise)
        linear = _fitted(X, server.scores(templates, X))
    victims = [Clues([_Answers(server)], [templates[i : i + 1]]) for i in range(len(templates))]
    found = starts(space, victims, count)

    def guess(i: int) -> np.ndarray:
        start = best_start(space, victims[i], found[i])
        end = climb(space, victims[i], start, knowledge.effort * _CLIMB, knowledge.rng(12, i))[0]
        both = np.vstack([linear[i], space.along(end[None])])
        return both[victims[i].fit(both).argmax()]

    return np.array(repeatably(guess, range(len(victims))))


def _fitted(X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The direction in which each row of scores rises, by least squares."""
    rows = X - X.mean(axis=0, dtype=float)
    gram = rows.T @ rows
    gram.flat[:: len(gram) + 1] += _RIDGE * gram.trace()
    return directions(np.linalg.solve(gram, rows.T @ scores.T).T)
