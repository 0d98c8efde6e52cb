"""C-IoM: the index of the minimum in a sliding window."""

from typing import Any

import numpy as np

from .._runtime.compute import kernel
from ..keys import Key
from .base import Scheme
from .batches import SideBySide
from .inputs import whole
from .quantised import MAX_CHOICES
from .stream import Stream


class CIoM(SideBySide, Scheme):
    """Permute the features by the key, and keep the index of the smallest in each sliding window.

    Dai et al., DOI 10.1109/TIFS.2024.3455109. It follows the public code of ``cbef``, but draws
    the permutation from the key's stream, not from a chaotic map.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    window
        Features in a window. A template has a symbol for each place where the window fits.

    Examples
    --------
    >>> CIoM(Key.generate()).transform(np.ones((2, 16))).shape
    (2, 14)
    """

    name = "c-iom"
    title = "C-IoM"

    def __init__(self, key: Key, window: int = 3, *, centre: bool = False) -> None:
        super().__init__(key, centre=centre)
        self.window = window

    def settings(self, n_features: int) -> dict[str, Any]:
        name = f"For {n_features} feature(s), window"
        return {"window": whole(name, self.window, 2, min(n_features, MAX_CHOICES))}

    def draw(self, stream: Stream, n_features: int) -> np.ndarray:
        return stream.permutation(n_features)

    def apply(self, parameters: np.ndarray, X: np.ndarray) -> np.ndarray:
        return _smallest(X, np.atleast_2d(parameters), int(self.window))


@kernel
def _smallest(X: np.ndarray, orders: np.ndarray, window: int) -> np.ndarray:
    d = X.shape[1]
    indices, shuffled = np.zeros((len(X), d - window + 1), np.uint8), np.empty(d, np.float32)
    least = np.empty(d, np.float32)
    for row in range(len(X)):
        order, out = orders[row * len(orders) // len(X)], indices[row]
        for j in range(d):
            least[j] = shuffled[j] = X[row, order[j]]
        for place in range(1, window):
            later = shuffled[place:]
            for t in range(len(out)):
                out[t] = max(out[t], np.uint8(place * (later[t] < least[t])))
                least[t] = min(least[t], later[t])
    return indices
