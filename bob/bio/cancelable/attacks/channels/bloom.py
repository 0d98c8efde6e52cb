"""A Bloom filter tells which words its block holds, but not in which places."""

from typing import Any

import numpy as np
from scipy.special import expit, log_ndtr, softmax

from ...schemes.bloom_filter import BloomKey
from ..beliefs import Belief, given_signs
from .base import Channel

_MATCHING_ROUNDS = 4
_MAX_LOG_ODDS = 12
_TINY = 1e-12


def marked_words(filters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The set positions along the last axis, padded to one count, and which are no padding."""
    counts = filters.sum(axis=-1, dtype=np.int64)
    real = np.arange(counts.max(initial=1)) < counts[..., None]
    words = np.zeros(real.shape, np.int64)
    words[real] = np.nonzero(filters)[-1]
    return words, real


class BloomChannel(Channel):
    """The filters of every key speak of the same bits, so one channel holds them all."""

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        self._filters = [_Filters(parameters, templates, d)]

    def absorb(self, parameters: Any, templates: np.ndarray) -> bool:
        if self.scheme.permute:  # Otherwise every key gives the same words.
            self._filters.append(_Filters(parameters, templates, self.message.shift.shape[1]))
        return True

    def preimages(self) -> np.ndarray:
        return self._filters[0].in_any_order()

    def _revised(self, posterior: Belief) -> Belief:
        x = posterior.without(self.message)
        mean, variance = x.mean, x.variance
        cut, doubt = mean.mean(axis=1, keepdims=True), variance / mean.shape[1]
        t = (mean - cut) / np.sqrt(variance + doubt)
        log_odds = log_ndtr(t) - log_ndtr(-t) + sum(filters.log_odds for filters in self._filters)
        for filters in self._filters:
            log_odds = filters.revised(log_odds)
        ones = expit(log_odds)
        (high, above), (low, below) = (
            given_signs(mean, variance, np.array(sign, np.float32), cut, doubt) for sign in (1, -1)
        )
        spread = below + ones * (above - below + (1 - ones) * (high - low) ** 2)
        return Belief.of(low + ones * (high - low), spread).without(x)


class _Filters:
    """The filters under one key, and the log odds that they add to each bit."""

    def __init__(self, key: BloomKey, templates: np.ndarray, d: int) -> None:
        self._features = key.features
        blocks, _, word_size = key.features.shape
        words, real = marked_words(templates.reshape(len(templates), blocks, -1))
        words ^= key.masks[:, None]
        self._bits = ((words[..., None] >> np.arange(word_size)[::-1]) & 1).astype(np.float32)
        self._padding = np.where(real, 0, -np.inf).astype(np.float32)[:, :, None]
        self.log_odds = np.zeros((len(templates), d), np.float32)

    def in_any_order(self) -> np.ndarray:
        """Signs that spell each block's words, the first of them as often as there is room."""
        places = np.arange(self._features.shape[1])
        words = np.where(places < np.isfinite(self._padding).sum(axis=3), places, 0)
        signs = np.zeros_like(self.log_odds)
        signs[:, self._features] = 2 * np.take_along_axis(self._bits, words[..., None], 2) - 1
        return signs

    def revised(self, log_odds: np.ndarray) -> np.ndarray:
        """The bits' log odds, with these filters' part in them brought up to date."""
        others = log_odds - self.log_odds
        own = others[:, self._features].clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        chances = assignments(own @ self._bits.swapaxes(2, 3) + self._padding)
        ones, zeros = chances @ self._bits + _TINY, chances @ (1 - self._bits) + _TINY
        added = np.log(ones / zeros) - own
        self.log_odds[:, self._features] = added.clip(-2 * _MAX_LOG_ODDS, 2 * _MAX_LOG_ODDS)
        return others + self.log_odds


def assignments(fits: np.ndarray) -> np.ndarray:
    """The chance of each word (last axis) at each place (the one before), if every word occurs.

    ``fits`` are log-likelihoods. By belief propagation, a word counts for more at a place the
    less the other places want it.
    """
    likelihoods = softmax(fits.astype(np.float64), axis=-1)
    weights = likelihoods
    for _ in range(_MATCHING_ROUNDS):
        rivals = (weights.sum(axis=-1, keepdims=True) - weights).clip(0)
        absent = np.log((rivals + _TINY) / (rivals + likelihoods + _TINY))
        elsewhere = -np.expm1(absent.sum(axis=-2, keepdims=True) - absent)
        weights = likelihoods / np.maximum(elsewhere, 1e-9)
    return weights / weights.sum(axis=-1, keepdims=True)
