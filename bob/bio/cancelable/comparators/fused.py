"""Scores between sets of templates, fused from those of their members."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from .base import Comparator, Scorer, Sides

FUSIONS = ("max", "mean")


class FusedSets(Comparator):
    """Scores sets, given by their numbers, by the ``"max"`` or ``"mean"`` of their members' scores.

    ``members`` lists the rows of each set, for the references and for the probes. A set without a
    member scores NaN.
    """

    def __init__(
        self, sides: Sides, members: Sequence[Sequence[Sequence[int]]], fusion: str
    ) -> None:
        self._sides, self._members, self._fusion = sides, members, checked_fusion(fusion)

    def sides(self) -> Sides:
        """This comparator, with the numbers of all sets."""
        return Sides(self, *(np.arange(len(sets))[:, None] for sets in self._members))

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        comparator, *arrays = self._sides
        edges, chosen = [], []
        for sets, numbers, array in zip(self._members, (references, probes), arrays, strict=True):
            own = [sets[number] for number in numbers[:, 0].tolist()]
            edges.append(np.cumsum([0, *map(len, own)]))
            chosen.append(array[[row for rows in own for row in rows]])
        score = comparator.scorer(*comparator.checked(*chosen)) if all(map(len, chosen)) else None

        def fused(rows: slice, columns: slice) -> np.ndarray:
            a, b = edges[0][rows.start : rows.stop + 1], edges[1][columns.start : columns.stop + 1]
            out = np.full((len(a) - 1, len(b) - 1), np.nan)
            if score is None or a[0] == a[-1] or b[0] == b[-1]:
                return out
            scores = score(slice(int(a[0]), int(a[-1])), slice(int(b[0]), int(b[-1])))
            sizes = np.diff(a), np.diff(b)
            scores = self._reduced(self._reduced(scores, sizes[0]).T, sizes[1]).T
            if scores.shape == out.shape:
                return scores
            out[np.ix_(sizes[0] > 0, sizes[1] > 0)] = scores
            return out

        return fused

    def _reduced(self, scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        sizes = sizes[sizes > 0]
        if len(sizes) == len(scores):
            return scores
        starts = np.cumsum(sizes) - sizes
        if self._fusion == "max":
            return np.maximum.reduceat(scores, starts)
        return np.add.reduceat(scores, starts) / sizes[:, None]


def checked_fusion(fusion: str) -> str:
    """The name of a fusion, if it is one."""
    if fusion not in FUSIONS:
        raise InputError(f"fusion must be 'max' or 'mean', not {fusion!r}.")
    return fusion
