"""Bits that tell which linear functions of the embedding exceed their mean."""

from functools import reduce
from typing import Any

import numpy as np

from ..beliefs import Belief, given_signs
from .base import Channel, signs_of
from .layers import OrthogonalLayer


def from_bits(values: Belief, signs: np.ndarray, cut: np.ndarray, length: int) -> Belief:
    """What bits add to a belief about values, where ``cut`` is a mean of ``length`` of them."""
    moments = given_signs(values.mean, values.variance, signs, cut, values.variance / length)
    return Belief.of(*moments).without(values)


class BioHashChannel(Channel):
    """Each orthonormal block is a layer of its own; the blocks share the cut."""

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        self._layers = [OrthogonalLayer(block.matrix, len(templates)) for block in parameters]
        self._signs = np.split(signs_of(templates), range(d, templates.shape[1], d), axis=1)
        self._messages = [self.message] * len(parameters)

    def update(self, posterior: Belief) -> None:
        length = self.templates.shape[1]
        values = [
            layer.forward(posterior.without(message))
            for layer, message in zip(self._layers, self._messages, strict=True)
        ]
        cut = np.hstack([block.mean for block in values]).mean(axis=1, keepdims=True)
        for i, layer in enumerate(self._layers):
            revised = layer.backward(from_bits(values[i], self._signs[i], cut, length))
            self._messages[i] = self._messages[i].towards(revised)
        self.message = reduce(Belief.times, self._messages)


class RandHashChannel(Channel):
    """Each bit bounds one feature. The smaller its scale, the less sure the bound."""

    def _revised(self, posterior: Belief) -> Belief:
        x = posterior.without(self.message)
        place = np.argsort(self.parameters.features)
        weights = self.parameters.weights[place]
        signs = signs_of(self.templates[:, place]) * np.sign(weights)
        cut = self.scheme.project(self.parameters, x.mean).mean(axis=1, keepdims=True)
        doubt = x.variance * np.square(weights).mean() / len(weights)
        moments = given_signs(x.mean, x.variance, signs, cut / weights, doubt / weights**2)
        return Belief.of(*moments).without(x)
