"""Schemes that compute real values, and keep a bit or an index of them."""

from typing import Any

import numpy as np

from .._runtime.compute import kernel
from .._runtime.simd import first_largest
from ..comparators import Asymmetric, Comparator, EqualSymbols
from ..errors import MAX_TEMPLATE_LENGTH
from .base import Scheme
from .batches import Step
from .inputs import whole

MAX_CHOICES = 256
"""Most values that one index chooses among, so that it fits a byte."""


class QuantisedScheme(Scheme):
    """A scheme in two steps, of which subclasses write the first, :meth:`project`."""

    length: int | None = None

    def project(self, parameters: Any, X: np.ndarray) -> np.ndarray:
        """The real values before quantisation.

        Shape (rows, length) gives bits, which are 1 above the row's mean. Shape (rows, length,
        choices) gives the index of each largest value; the first wins a tie.
        """
        raise NotImplementedError(f"{type(self).__name__} must define project(parameters, X).")

    def apply(self, parameters: Any, X: np.ndarray) -> np.ndarray:
        values = self.project(parameters, X)
        return above_mean(values) if values.ndim == 2 else _index_of_max(values)

    def _probe_step(self) -> Step | None:
        return self.project if self.asymmetric else super()._probe_step()

    @property
    def comparator(self) -> Comparator:  # type: ignore[override]
        return Asymmetric() if self.asymmetric else EqualSymbols()

    def _length(self, n_features: int) -> int:
        if self.length is None:
            return n_features
        return whole("length", self.length, 2, MAX_TEMPLATE_LENGTH)


@kernel
def above_mean(values: np.ndarray) -> np.ndarray:
    """1 where a value exceeds the mean of its row, else 0."""
    bits = np.empty(values.shape, np.uint8)
    for i in range(len(values)):
        row, out = values[i], bits[i]
        total = 0.0
        for j in range(len(row)):
            total += row[j]
        mean = np.float32(total / len(row))
        for j in range(len(row)):
            out[j] = row[j] > mean
    return bits


def _index_of_max(values: np.ndarray) -> np.ndarray:
    choices = values.shape[2]
    if values.dtype != np.float32 or not 1 < choices <= MAX_CHOICES:
        return values.argmax(axis=2).astype(np.uint8)
    return _first_largest(np.ascontiguousarray(values), (0,) * choices)


@kernel
def _first_largest(values: np.ndarray, choices: tuple[int, ...]) -> np.ndarray:
    """The length of ``choices`` is part of its type, so the compiler knows the vectors' size."""
    indices = np.empty(values.shape[0] * values.shape[1], np.uint8)
    for i in range(len(indices)):
        indices[i] = first_largest(values, i * len(choices), choices)
    return indices.reshape(values.shape[:2])
