"""Indices that tell which of several values is the largest.

There are many more values than features, and each says little, so the messages are those of
Rangan, "Generalized approximate message passing", 2011.
"""

from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from ..beliefs import Belief
from .base import Channel

_MAX_LOG_ODDS = 30


class IndexChannel(Channel):
    """The likelihood of an index is a softmax, as sharp as the values are certain.

    Attributes
    ----------
    sharpness
        The log odds that a lead of one standard deviation gives.
    """

    sharpness: ClassVar[float]

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        self._slopes: Any = 0

    def _winners(self, values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(values, self.templates[..., None], axis=2)

    def _derivatives(
        self, values: np.ndarray, variances: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood's slope and curvature at each value, as two matrices.

        ``noise`` is the one variance by which the values that compete for an index are judged.
        """
        scale = self.sharpness / np.sqrt(noise)
        values -= variances * self._slopes  # Takes out what this index itself put in.
        values -= self._winners(values)
        values *= scale
        shares = np.exp(values.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS, out=values), out=values)
        shares /= _summed(shares)
        slopes = shares * -scale
        curvatures = (slopes + scale) * -slopes
        np.put_along_axis(slopes, self.templates[..., None], self._winners(slopes) + scale, axis=2)
        self._slopes = slopes
        return slopes.reshape(len(values), -1), curvatures.reshape(len(values), -1)


class GRPChannel(IndexChannel):
    """The values are projections on standard normal vectors."""

    sharpness = 1.6

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        self._matrix = parameters.matrix

    def _revised(self, posterior: Belief) -> Belief:
        mean, variance = _on_sphere(posterior)
        variances = mean.shape[1] * variance[..., None]
        values = self.scheme.project(self.parameters, mean)
        slopes, curvatures = self._derivatives(values, variances, variances)
        precision = curvatures.sum(axis=1, keepdims=True)
        return Belief(precision * mean + slopes @ self._matrix.T, precision)


class URPChannel(IndexChannel):
    """The values are products of features, so each one's derivative is a shorter product."""

    rounds = 24
    sharpness = 1.3

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        n = parameters[0].size
        self._scatters = [
            csr_array((np.ones(n, np.float32), factor.ravel(), np.arange(n + 1)), shape=(n, d))
            for factor in parameters
        ]

    def _revised(self, posterior: Belief) -> Belief:
        d = posterior.shift.shape[1]
        mean, variance = _on_sphere(posterior)
        mean, variance = mean * d**0.5, variance * d  # Keeps long products in float32's range.
        values = self.scheme.project(self.parameters, mean)
        variances = self.scheme.project(self.parameters, mean**2 + variance) - values**2
        noise = (self._winners(variances) + _summed(variances) / variances.shape[2]) / 2
        slopes, curvatures = self._derivatives(values, variances, np.maximum(noise, 1e-9))
        gradient, precision = np.zeros_like(mean), np.zeros_like(variance)
        for factor, scatter in enumerate(self._scatters):
            rest = self._product_without(factor, mean)
            gradient += (slopes * rest) @ scatter
            precision += np.einsum("ij,ij,ij->i", curvatures, rest, rest)[:, None] / d
        return Belief((precision * mean + gradient) * d**0.5, precision * d)

    def _product_without(self, factor: int, X: np.ndarray) -> np.ndarray:
        others = np.delete(self.parameters, factor, axis=0)
        if not len(others):
            return np.ones((len(X), self.parameters.size), np.float32)
        return self.scheme.project(others, X).reshape(len(X), -1)


def _on_sphere(belief: Belief) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance, scaled to the known length of 1, which no index can tell."""
    mean, variance = belief.mean, belief.variance
    square = np.square(mean).sum(axis=1, keepdims=True) + mean.shape[1] * variance
    return mean / np.sqrt(square), variance / square


def _summed(values: np.ndarray) -> np.ndarray:
    """The sum over a short last axis, which BLAS does several times as fast as ``sum``."""
    choices = values.shape[2]
    sums = values.reshape(-1, choices) @ np.ones(choices, np.float32)
    return sums.reshape(*values.shape[:2], 1)
