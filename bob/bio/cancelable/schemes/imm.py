"""Indexing-min-max hashing."""

from typing import Any

import numpy as np

from .._runtime.compute import kernel
from ..errors import MAX_TEMPLATE_LENGTH
from ..keys import Key
from .base import Scheme
from .batches import SideBySide
from .hadamard import hadamard, padded_size
from .inputs import whole
from .quantised import MAX_CHOICES
from .stream import Stream


class IMM(SideBySide, Scheme):
    """Project on keyed rows of the Hadamard matrix; keep the largest and the smallest one's index.

    Li, Pang, Zhao, Cao, Liu and Tian, "Indexing-min-max hashing: relaxing the security-performance
    tradeoff for cancelable fingerprint templates", IEEE Trans. SMC: Systems, 2022.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    rounds
        How often that is done. Each round gives two symbols.
    projections
        Rows in each round.

    Examples
    --------
    >>> IMM(Key.generate()).transform(np.ones((2, 16))).shape
    (2, 600)
    """

    name = "imm"
    title = "IMM"

    def __init__(
        self, key: Key, rounds: int = 300, projections: int = 16, *, centre: bool = False
    ) -> None:
        super().__init__(key, centre=centre)
        self.rounds = rounds
        self.projections = projections

    def settings(self, n_features: int) -> dict[str, Any]:
        name, rows = f"For {n_features} feature(s), projections", padded_size(n_features)
        return {
            "rounds": whole("rounds", self.rounds, 1, MAX_TEMPLATE_LENGTH // 2),
            "projections": whole(name, self.projections, 2, min(rows, MAX_CHOICES)),
        }

    def for_bits(self, bits: int, n_features: int) -> dict[str, int]:
        """The number of rounds that gives about so many bits."""
        index = (self.settings(n_features)["projections"] - 1).bit_length()
        return {"rounds": max(round(bits / (2 * index)), 1)}

    def draw(self, stream: Stream, n_features: int) -> np.ndarray:
        """The rows' numbers, of shape (rounds, projections)."""
        return stream.permutations(int(self.rounds), padded_size(n_features), int(self.projections))

    def apply(self, parameters: np.ndarray, X: np.ndarray) -> np.ndarray:
        Y = hadamard(X, padded_size(X.shape[1]))
        return _extremes(Y, parameters.reshape(-1, *parameters.shape[-2:]))


@kernel
def _extremes(Y: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    keys, rounds, projections = chosen.shape
    indices = np.empty((len(Y), 2 * rounds), np.uint8)
    for row in range(len(Y)):
        y, own = Y[row], chosen[row * keys // len(Y)]
        for i in range(rounds):
            high = low = y[own[i, 0]]
            largest = smallest = 0
            for j in range(1, projections):
                value = y[own[i, j]]
                largest, high = j if value > high else largest, max(value, high)
                smallest, low = j if value < low else smallest, min(value, low)
            indices[row, 2 * i], indices[row, 2 * i + 1] = largest, smallest
    return indices
