"""The baseline, and two schemes whose verdict is known beforehand, as checks on the benchmark."""

from collections.abc import Iterable
from hashlib import shake_128
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..comparators import Cosine
from .base import Scheme
from .batches import SideBySide
from .inputs import as_matrix
from .maps import OrthogonalMap
from .stream import Stream

_FLIPS_IN_256 = 16


class Unprotected(Scheme):
    """The embeddings as they are."""

    comparator = Cosine()

    def transform(self, X: ArrayLike, key_ids: Iterable[Any] | None = None) -> np.ndarray:
        return as_matrix(X)


class KeyOnly(SideBySide, Scheme):
    """Keyed constant bits, a sixteenth of them flipped at random: no trace of the person.

    A hash of the row stands in for the noise source, so that results do not depend on batching.
    """

    name = "key-only"

    def draw(self, stream: Stream, n_features: int) -> tuple[np.ndarray, np.ndarray]:
        return stream.read(n_features) & 1, stream.read(32)

    def apply(self, parameters: tuple[np.ndarray, np.ndarray], X: np.ndarray) -> np.ndarray:
        constants, salts = np.atleast_2d(*parameters)
        rows = np.hstack(
            [salts.repeat(len(X) // len(salts), axis=0), np.ascontiguousarray(X).view(np.uint8)]
        )
        noise = b"".join(shake_128(row).digest(X.shape[1]) for row in rows)
        flips = np.frombuffer(noise, np.uint8).reshape(len(salts), -1, X.shape[1]) < _FLIPS_IN_256
        return (constants[:, None] ^ flips).reshape(X.shape)


class Reversible(SideBySide, Scheme):
    """A keyed rotation, which anyone who has the key can undo."""

    name = "reversible"
    comparator = Cosine()

    def draw(self, stream: Stream, n_features: int) -> OrthogonalMap:
        return OrthogonalMap(stream, n_features, n_features)

    def apply(self, parameters: OrthogonalMap, X: np.ndarray) -> np.ndarray:
        return parameters(X)
