"""A Bloom filter tells which words its block holds, but not in which places."""

from typing import Any

import numpy as np
from scipy.special import log_ndtr, softmax

from ..beliefs import Belief, given_signs
from .base import Channel

_MATCHING_ROUNDS = 4


def marked_words(filters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The set positions along the last axis, padded to one count, and which are no padding."""
    counts = filters.sum(axis=-1, dtype=np.int64)
    real = np.arange(max(counts.max(), 1)) < counts[..., None]
    words = np.zeros(real.shape, np.int64)
    words[real] = np.nonzero(filters)[-1]
    return words, real


class BloomChannel(Channel):
    """Weighs each way to give the marked words to a block's places, so that all are used."""

    rounds = 20

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        blocks, _, word_size = parameters.features.shape
        words, real = marked_words(templates.reshape(len(templates), blocks, -1))
        words ^= parameters.masks[:, None]
        self._bits = ((words[..., None] >> np.arange(word_size)[::-1]) & 1).astype(np.float32)
        self._padding = np.where(real, 0, -np.inf).astype(np.float32)[:, :, None]

    def _revised(self, posterior: Belief) -> Belief:
        x = posterior.without(self.message)
        mean, variance, features = x.mean, x.variance, self.parameters.features
        cut, doubt = mean.mean(axis=1, keepdims=True), variance / mean.shape[1]
        t = (mean - cut) / np.sqrt(variance + doubt)
        log_odds = log_ndtr(t) - log_ndtr(-t)
        fits = log_odds[:, features] @ self._bits.swapaxes(2, 3) + self._padding
        ones = np.exp(log_ndtr(t))
        ones[:, features] = assignments(fits) @ self._bits
        (high, above), (low, below) = (
            given_signs(mean, variance, np.float32(sign), cut, doubt) for sign in (1, -1)
        )
        spread = below + ones * (above - below + (1 - ones) * (high - low) ** 2)
        return Belief.of(low + ones * (high - low), spread).without(x)


def assignments(fits: np.ndarray) -> np.ndarray:
    """The chance of each word (last axis) at each place (the one before), if every word occurs.

    ``fits`` are log-likelihoods. By belief propagation, a word counts for more at a place the
    less the other places want it.
    """
    likelihoods = softmax(fits.astype(np.float64), axis=-1)
    weights = likelihoods
    for _ in range(_MATCHING_ROUNDS):
        rivals = (weights.sum(axis=-1, keepdims=True) - weights).clip(0)
        absent = np.log((rivals + 1e-12) / (rivals + likelihoods + 1e-12))
        elsewhere = -np.expm1(absent.sum(axis=-2, keepdims=True) - absent)
        weights = likelihoods / np.maximum(elsewhere, 1e-9)
    return weights / weights.sum(axis=-1, keepdims=True)
