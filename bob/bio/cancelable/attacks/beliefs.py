"""Gaussian beliefs about vectors, which the posterior attack passes around as messages."""

from typing import NamedTuple

import numpy as np
from scipy.special import erfcx

_LEAST_SHARE = 1e-4  # Of its precision, a belief keeps this much when a message is taken out.
_DAMPING = 0.3


class Belief(NamedTuple):
    """For each row x, the density exp(shift . x - precision |x|^2 / 2).

    ``shift`` has shape (rows, n), and ``precision`` (rows, 1).
    """

    shift: np.ndarray
    precision: np.ndarray

    @classmethod
    def of(cls, mean: np.ndarray, variances: np.ndarray) -> Belief:
        """The belief with this mean, and the average of each row's variances."""
        precision = variances.shape[1] / np.maximum(variances.sum(axis=1, keepdims=True), 1e-12)
        return cls(mean * precision, precision)

    @classmethod
    def flat(cls, rows: int, n: int) -> Belief:
        """No knowledge at all."""
        return cls(np.zeros((rows, n), np.float32), np.zeros((rows, 1), np.float32))

    @property
    def mean(self) -> np.ndarray:
        return self.shift / self.precision

    @property
    def variance(self) -> np.ndarray:
        return 1 / self.precision

    def times(self, other: Belief) -> Belief:
        """Both beliefs together."""
        return Belief(self.shift + other.shift, self.precision + other.precision)

    def without(self, other: Belief) -> Belief:
        """What must be joined to ``other`` to give this belief, or at least its mean."""
        precision = np.maximum(self.precision - other.precision, _LEAST_SHARE * self.precision)
        scale = (precision + other.precision) / self.precision
        return Belief(self.shift * scale - other.shift, precision)

    def signed(self, signs: np.ndarray) -> Belief:
        """The belief about each row times its sign."""
        return Belief(self.shift * signs, self.precision)

    def towards(self, new: Belief) -> Belief:
        """Most of the way to ``new``. Whole steps would oscillate."""
        return Belief(*(b + _DAMPING * (a - b) for a, b in zip(self, new, strict=True)))


def hazard(t: np.ndarray) -> np.ndarray:
    """The standard normal density at ``t``, over the mass below ``t``."""
    return np.sqrt(2 / np.pi) / erfcx(np.minimum(t, 12) * -np.sqrt(0.5))


def positive_part(t: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For z normal with mean ``t`` and variance 1: the hazard, and E z and E z^2 given z > 0."""
    ratio = hazard(t)
    mean = t + ratio
    return ratio, mean, np.maximum(1 + t * mean, mean * mean)


def given_signs(
    mean: np.ndarray, variance: np.ndarray, signs: np.ndarray, cut: np.ndarray, doubt: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of normal values, once it is known on which side of a cut each lies.

    ``doubt`` is the variance of the cut itself.
    """
    spread = np.sqrt(variance + doubt)
    t = signs * (mean - cut) / spread
    ratio, gain = hazard(t), variance / spread
    narrowing = np.minimum(ratio * (ratio + t), 1)
    return mean + signs * gain * ratio, variance - gain * gain * narrowing
