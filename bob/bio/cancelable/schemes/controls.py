"""Two schemes whose verdict is known beforehand, as checks on the benchmark itself."""

from hashlib import shake_128

import numpy as np

from ..comparators import Cosine
from .base import Scheme
from .maps import OrthogonalMap
from .stream import Stream

_FLIPS_IN_256 = 16


class KeyOnly(Scheme):
    """Keyed constant bits, a sixteenth of them flipped at random: no trace of the person.

    A hash of the row stands in for the noise source, so that results do not depend on batching.
    """

    name = "key-only"

    def draw(self, stream: Stream, n_features: int) -> tuple[np.ndarray, bytes]:
        return stream.read(n_features) & 1, stream.read(32).tobytes()

    def apply(self, parameters: tuple[np.ndarray, bytes], X: np.ndarray) -> np.ndarray:
        constant, salt = parameters
        noise = b"".join(shake_128(salt + row.tobytes()).digest(len(constant)) for row in X)
        return constant ^ (np.frombuffer(noise, np.uint8).reshape(X.shape) < _FLIPS_IN_256)


class Reversible(Scheme):
    """A keyed rotation, which anyone who has the key can undo."""

    name = "reversible"
    _side_by_side = True
    comparator = Cosine()

    def draw(self, stream: Stream, n_features: int) -> OrthogonalMap:
        return OrthogonalMap(stream, n_features, n_features)

    def apply(self, parameters: OrthogonalMap, X: np.ndarray) -> np.ndarray:
        return parameters(X)
