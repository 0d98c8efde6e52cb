"""Rand-Hash."""

from typing import NamedTuple

import numpy as np

from .._runtime.compute import kernel
from ..keys import Key
from .batches import SideBySide
from .quantised import QuantisedScheme
from .stream import Stream


class RandKey(NamedTuple):
    """The feature behind each bit, and its signed scale."""

    features: np.ndarray
    weights: np.ndarray


class RandHash(SideBySide, QuantisedScheme):
    """Permute, scale and flip the features by the key, and keep which exceed their mean.

    The baseline of Otroshi Shahreza et al., "Benchmarking of cancelable biometrics for deep
    templates". A template has one bit for each feature.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    asymmetric
        Score the stored bits against the real values that :meth:`probe` returns.

    Examples
    --------
    >>> RandHash(Key.generate()).transform(np.ones((2, 16))).shape
    (2, 16)
    """

    name = "rand-hash"
    title = "Rand-Hash"

    def __init__(self, key: Key, *, centre: bool = False, asymmetric: bool = False) -> None:
        super().__init__(key, centre=centre)
        self.asymmetric = asymmetric

    def settings(self, n_features: int) -> dict[str, int]:
        return {}

    def draw(self, stream: Stream, n_features: int) -> RandKey:
        features = stream.permutation(n_features)
        return RandKey(features, stream.signs(n_features) * stream.uniform(n_features))

    def project(self, parameters: RandKey, X: np.ndarray) -> np.ndarray:
        return _shuffle_and_scale(X, *parameters)


@kernel
def _shuffle_and_scale(X: np.ndarray, features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    Y, d = np.empty(X.shape, np.float32), X.shape[1]
    all_features, all_weights = features.reshape(-1, d), weights.reshape(-1, d)
    for row in range(len(X)):
        key = row * len(all_features) // len(X)
        for j in range(d):
            Y[row, j] = X[row, all_features[key, j]] * all_weights[key, j]
    return Y
