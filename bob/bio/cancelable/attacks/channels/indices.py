"""Indices that tell which of several values is the largest.

Each value depends on the embedding through many others' features too, so the messages are those
of Rangan, "Generalized approximate message passing", 2011.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ..beliefs import Belief
from .base import Channel

_SHARPNESS = 1.6


class IndexChannel(Channel):
    """The likelihood of an index is a softmax, as sharp as the values are certain."""

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        self._slopes: Any = 0

    def _derivatives(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood's slope at each value, and its curvature summed over each row."""
        values = self.scheme.project(self.parameters, mean)
        rows, _, choices = values.shape
        winners = np.arange(self.templates.size) * choices + self.templates.ravel()
        sharpness = _SHARPNESS / np.sqrt(variance)
        values = values.reshape(rows, -1)
        values -= variance * self._slopes
        values *= sharpness
        odds = values.reshape(-1, choices)
        odds -= odds.ravel()[winners, None]
        np.exp(odds.clip(-30, 30, out=odds), out=odds)
        odds /= (odds @ np.ones(choices, np.float32))[:, None]
        shares = odds.reshape(rows, -1)
        spread = self.templates.shape[1] - np.einsum("ij,ij->i", shares, shares)[:, None]
        odds.ravel()[winners] -= 1
        self._slopes = shares * -sharpness
        return self._slopes, np.maximum(spread, 1e-3) * sharpness**2


class GRPChannel(IndexChannel):
    """The values are projections on standard normal vectors."""

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        self._matrix = parameters.matrix

    def _revised(self, posterior: Belief) -> Belief:
        mean = posterior.mean
        slopes, precision = self._derivatives(mean, mean.shape[1] * posterior.variance)
        return Belief(precision * mean + slopes @ self._matrix.T, precision)


class URPChannel(IndexChannel):
    """The values are products of features, so each one's derivative is a shorter product."""

    rounds = 30

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        n = parameters[0].size
        self._scatters = [
            csr_array((np.ones(n, np.float32), factor.ravel(), np.arange(n + 1)), shape=(n, d))
            for factor in parameters
        ]

    def _revised(self, posterior: Belief) -> Belief:
        mean, order = posterior.mean, len(self.parameters)
        d = mean.shape[1]
        square = np.square(mean).mean(axis=1, keepdims=True)
        variance = (square + posterior.variance) ** order - square**order
        slopes, curvature = self._derivatives(mean, variance)
        precision = curvature * order * square ** (order - 1) / d
        return Belief(precision * mean + self._gradient(mean, slopes), precision)

    def _gradient(self, mean: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        gradient = np.zeros_like(mean)
        for i, scatter in enumerate(self._scatters):
            others = np.delete(self.parameters, i, axis=0)
            rest = self.scheme.project(others, mean).reshape(slopes.shape) if len(others) else 1
            gradient += (slopes * rest) @ scatter
        return gradient
