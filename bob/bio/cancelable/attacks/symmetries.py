"""Changes of sign that a scheme cannot see, found by trying."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..schemes.inputs import unit_rows
from .readings import Reading

_UNSEEN = 0.9  # Of the way from an unrelated embedding's closeness to the enrolled one's.


class Symmetry(NamedTuple):
    """Turns the signs of some features, as seen from a centre."""

    centre: np.ndarray
    signs: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return uncentred(centred(X, self.centre) * self.signs, self.centre)


def symmetries(reading: Reading, X: np.ndarray, centres: Sequence[np.ndarray]) -> list[Symmetry]:
    """The turns of all signs, or of half of them, that leave the templates of ``X`` alone."""
    if not reading.responds:
        return []
    places = np.arange(d := X.shape[1])
    halves = [places < d // 2, places < (d + 1) // 2, places % 2 == 0]
    turned = np.unique([places >= 0, *halves, *np.logical_not(halves)], axis=0)
    targets = reading.values(reading.oracle.enrol(X))

    def is_unseen(turn: Symmetry) -> bool:
        return reading.scaled(reading.pairwise(reading.observe(turn(X)), targets)).mean() > _UNSEEN

    for centre in centres:
        tried = [Symmetry(centre, 1 - 2 * own.astype(np.float32)) for own in turned if own.any()]
        if found := list(filter(is_unseen, tried)):
            return found
    return []


def centred(X: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The directions of embeddings, as seen from a point inside the unit sphere."""
    return directions(unit_rows(X) - centre)


def uncentred(rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Undo :func:`centred`. A row shorter than 1, an unsure one, stays nearer the centre."""
    if centre.any():
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1)
        along = rows @ centre
        radius = np.sqrt((along**2 + 1 - centre @ centre).clip(0)) - along
        rows = centre + radius[:, None] * rows
    return directions(rows)


def directions(estimates: np.ndarray) -> np.ndarray:
    """The rows at length 1. An estimate without a direction is still an attempt."""
    empty = ~estimates.any(axis=1, keepdims=True)
    return unit_rows(np.where(empty, 1, estimates) if empty.any() else estimates)
