"""The worst D_sys of several linkage functions, and what chance alone would make of them."""

import numpy as np

from ..comparators import FunctionComparator
from ..metrics import Counts, Estimate, Tally
from ..metrics.outliers import usual_range
from ..metrics.unlinkability import d_sys_of, distributions
from ..metrics.verdicts import with_chance
from ..protocol import Pairs
from ..scoring import BINS, tally

_SHUFFLES = 100


def worst_d_sys(scores: dict[str, np.ndarray], pairs: Pairs) -> tuple[str, Estimate]:
    """The name and the D_sys of the square matrix of scores that links best.

    The floor is the mean result when the templates are dealt out to the subjects at random. That
    allows for taking the worst, and for pairs that depend on each other by sharing a template.
    """
    tallies = {name: _tally(matrix, pairs) for name, matrix in scores.items()}
    name = max(tallies, key=lambda name: _d_sys(tallies[name].counts))
    chance = np.max([_shuffled(matrix, pairs.subjects) for matrix in scores.values()], axis=0)
    return name, with_chance(d_sys_of(tallies[name]), chance)


def _tally(matrix: np.ndarray, pairs: Pairs) -> Tally:
    rows = np.arange(len(matrix))[:, None]
    return tally(FunctionComparator(lambda a, b: matrix[a, b.T]), rows, rows, pairs)


def _d_sys(counts: Counts) -> float:
    shares = distributions(counts)
    return float(shares.mated @ shares.d)


def _shuffled(matrix: np.ndarray, subjects: np.ndarray) -> list[float]:
    """D_sys for each of a series of shuffles, which is the same for every matrix."""
    upper = np.triu_indices(len(matrix), 1)
    scores, mates = matrix[upper], np.array(np.nonzero(np.triu(subjects[:, None] == subjects, 1)))
    low, high = usual_range(scores, matrix[*mates])
    scores = scores.clip(low - (high - low) / 8, high + (high - low) / 8)
    levels = np.zeros(matrix.shape, int)
    levels[upper] = np.rint((scores - scores.min()) / (np.ptp(scores) or 1) * (BINS - 1))
    everything = np.bincount(levels[upper], minlength=BINS)
    rng, results = np.random.default_rng(0), []
    for _ in range(_SHUFFLES):
        earlier, later = np.sort(rng.permutation(len(matrix))[mates], axis=0)
        mated = np.bincount(levels[earlier, later], minlength=BINS)
        results.append(_d_sys(Counts(np.arange(BINS), everything - mated, mated)))
    return results
