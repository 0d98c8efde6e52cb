"""Messages through the layers of MLP-Hash.

Fletcher, Rangan and Schniter, "Inference in deep networks in high dimensions", 2018.
"""

from typing import Any

import numpy as np

from ..beliefs import Belief, positive_part
from .base import Channel, signs_of
from .bits import from_bits
from .layers import OrthogonalLayer


class MLPChannel(Channel):
    """One update is a pass up the layers and a pass down."""

    rounds = 12

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        super().__init__(scheme, parameters, templates, d)
        self._layers = [OrthogonalLayer(layer.matrix, len(templates)) for layer in parameters]
        self._signs = signs_of(templates)

    def update(self, posterior: Belief) -> None:
        first, *others = self._layers
        z = first.forward(posterior.without(self.message))
        for layer in others:
            z = layer.forward(rectified(z, layer.returned)[1].without(layer.returned))
        cut = rectified(z, Belief.flat(*z.shift.shape))[1].mean.mean(axis=1, keepdims=True)
        behind = from_bits(z, self._signs, cut, self._signs.shape[1])
        for layer, before in zip(others[::-1], self._layers[-2::-1], strict=True):
            returned = layer.backward(layer.behind.towards(behind))
            behind = rectified(before.passed, returned)[0].without(before.passed)
        self.message = first.backward(first.behind.towards(behind))


def rectified(z: Belief, a: Belief) -> tuple[Belief, Belief]:
    """The posteriors of z and of a = max(z, 0), from a separate belief about each."""
    both = z.times(a)
    off_scale, on_scale = np.sqrt(z.variance), np.sqrt(both.variance)
    off_hazard, off_mean, off_square = positive_part(z.shift * -off_scale)
    on_hazard, on_mean, on_square = positive_part(both.shift * on_scale)
    on = off_hazard / (off_hazard + on_hazard * (off_scale / on_scale))
    off = 1 - on
    a_mean, a_square = on * on_mean * on_scale, on * on_square * both.variance
    z_mean = a_mean - off * off_mean * off_scale
    z_square = a_square + off * off_square * z.variance
    return Belief.of(z_mean, z_square - z_mean**2), Belief.of(a_mean, a_square - a_mean**2)
