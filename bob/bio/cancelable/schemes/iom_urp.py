"""Index-of-max hashing with uniformly random permutations."""

from typing import Any

import numpy as np

from .._runtime.compute import kernel
from ..keys import Key
from .batches import SideBySide
from .inputs import whole
from .quantised import MAX_CHOICES, QuantisedScheme
from .stream import Stream

_MAX_ORDER = 8  # Longer products of a unit vector's entries leave float32's range.


class IoMURP(SideBySide, QuantisedScheme):
    """For each symbol, multiply keyed permutations and keep the index of the largest product.

    For an even ``order``, x and -x give the same template. Jin et al., 2017, as :class:`IoMGRP`.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    length
        Symbols in a template (m); by default the number of features.
    order
        Permutations in each product (p).
    window
        How many leading products compete (k).
    asymmetric
        Score the stored indices against the real values that :meth:`probe` returns.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=(1, 64))
    >>> scheme = IoMURP(Key.generate())
    >>> scheme.compare(scheme.transform(x), scheme.transform(-x))
    array([[1.]])
    """

    name = "iom-urp"
    title = "IoM-URP"
    rows_at_once = 64

    def __init__(
        self,
        key: Key,
        length: int | None = None,
        order: int = 2,
        window: int = 16,
        *,
        centre: bool = False,
        asymmetric: bool = False,
    ) -> None:
        super().__init__(key, centre=centre)
        self.length = length
        self.order = order
        self.window = window
        self.asymmetric = asymmetric

    def settings(self, n_features: int) -> dict[str, Any]:
        name = f"For {n_features} feature(s), window"
        return {
            "length": self._length(n_features),
            "order": whole("order", self.order, 1, _MAX_ORDER),
            "window": whole(name, self.window, 2, min(n_features, MAX_CHOICES)),
        }

    def draw(self, stream: Stream, n_features: int) -> np.ndarray:
        """The factors' feature numbers, of shape (order, length, window)."""
        count = int(self.order) * self._length(n_features)
        factors = stream.permutations(count, n_features, int(self.window))
        return factors.reshape(*stream.keys, self.order, -1, self.window)

    def project(self, parameters: np.ndarray, X: np.ndarray) -> np.ndarray:
        order, length, window = parameters.shape[-3:]
        products = _multiply(X, parameters.reshape(-1, order, length * window))
        return products.reshape(len(X), length, window)


@kernel
def _multiply(X: np.ndarray, factors: np.ndarray) -> np.ndarray:
    products = np.empty((len(X), factors.shape[2]), np.float32)
    for row in range(len(X)):
        x, own, out = X[row], factors[row * len(factors) // len(X)], products[row]
        for j in range(len(out)):
            out[j] = x[own[0, j]]
        for factor in range(1, len(own)):
            for j in range(len(out)):
                out[j] *= x[own[factor, j]]
    return products
