"""ABH, whose score counts groups of symbols."""

from typing import Any

import numpy as np

from ..comparators import Comparator
from ..comparators.groups import MAX_GROUP_SIZE, MatchingGroups
from ..errors import MAX_TEMPLATE_LENGTH
from ..keys import Key
from .base import Scheme
from .batches import SideBySide
from .inputs import whole
from .maps import GaussianMap
from .stream import Stream


class ABH(SideBySide, Scheme):
    """Groups of symbols, each of which is the signs of a few keyed Gaussian projections.

    Lai, Jin, Wong and Tistarelli, "Efficient known-sample attack for distance-preserving hashing
    biometric template protection schemes", IEEE TIFS 16, 2021.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    groups, group_size
        How many groups there are, and the symbols in each.
    projections
        Signs in a symbol.
    threshold
        The score is the share of groups in which more symbols than this are equal.

    Examples
    --------
    >>> ABH(Key.generate()).transform(np.ones((2, 16))).shape
    (2, 3000)
    """

    name = "abh"
    title = "ABH"

    def __init__(
        self,
        key: Key,
        groups: int = 50,
        group_size: int = 60,
        projections: int = 2,
        threshold: int = 28,
        *,
        centre: bool = False,
    ) -> None:
        super().__init__(key, centre=centre)
        self.groups = groups
        self.group_size = group_size
        self.projections = projections
        self.threshold = threshold

    @property
    def comparator(self) -> Comparator:  # type: ignore[override]
        return MatchingGroups(self.group_size, self.threshold)

    def settings(self, n_features: int) -> dict[str, Any]:
        size = whole("group_size", self.group_size, 1, MAX_GROUP_SIZE)
        return {
            "groups": whole("groups", self.groups, 1, MAX_TEMPLATE_LENGTH // size),
            "group_size": size,
            "projections": whole("projections", self.projections, 1, 8),
            "threshold": whole(f"For groups of {size}, threshold", self.threshold, 0, size - 1),
        }

    def for_bits(self, bits: int, n_features: int) -> dict[str, int]:
        """The number of groups that gives about so many bits."""
        given = self.settings(n_features)
        return {"groups": max(round(bits / (given["group_size"] * given["projections"])), 1)}

    def draw(self, stream: Stream, n_features: int) -> GaussianMap:
        count = int(self.groups) * int(self.group_size) * int(self.projections)
        return GaussianMap(stream, n_features, count)

    def apply(self, parameters: GaussianMap, X: np.ndarray) -> np.ndarray:
        bits = (parameters(X) > 0).view(np.uint8).reshape(len(X), self.projections, -1)
        return sum(bits[:, i] << i for i in range(self.projections))  # type: ignore[return-value]
