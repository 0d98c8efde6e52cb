"""The range of scores that bins should span, which a few far scores must not stretch."""

import numpy as np
from numpy.typing import ArrayLike

from .counts import Counts

_TAIL = 0.1  # Of each kind of pair, at each end: the most that can be outliers.
_GAP = 0.5  # Of the range so far: an empty stretch that sets outliers apart.


def usual_range(*sides: ArrayLike) -> tuple[float, float]:
    """The lowest and highest score that is no outlier. Each side holds one kind of pair.

    >>> usual_range([-100, *range(20)], range(30, 50))
    (0.0, 49.0)
    """
    arrays = [array for side in sides if (array := np.ravel(side)).size]
    ends = [np.partition(array, at := _core(len(array)))[at] for array in arrays]
    low, high = np.min(ends), np.max(ends)
    tails = [array[(array < low) | (array > high)] for array in arrays]
    return _extended(np.unique(np.concatenate([*tails, [low, high]])), low, high)


def usual_range_of(counts: Counts) -> tuple[float, float]:
    """:func:`usual_range` of counted scores."""
    sums = [side.cumsum() for side in (counts.non_mated, counts.mated)]
    ends = counts.scores[np.array([s.searchsorted(_core(s[-1]), "right") for s in sums])]
    return _extended(counts.scores, ends.min(), ends.max())


def _core(count: int) -> list[int]:
    """The first and last rank between the tails."""
    tail = int(_TAIL * count)
    return [tail, count - 1 - tail]


def _extended(scores: np.ndarray, low: float, high: float) -> tuple[float, float]:
    """Widen the range over the ascending scores, up to the first wide gap on either side."""
    above, below = scores[scores >= high], scores[scores <= low][::-1]
    return _last_near(below, high), _last_near(above, low)


def _last_near(outwards: np.ndarray, other_end: float) -> float:
    wide = abs(np.diff(outwards)) > _GAP * abs(outwards[:-1] - other_end)
    return float(outwards[wide.argmax() if wide.any() else -1])
