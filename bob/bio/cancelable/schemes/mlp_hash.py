"""MLP-Hash."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .._runtime.compute import kernel
from ..errors import MAX_FEATURES, InputError
from ..keys import Key
from .batches import SideBySide
from .inputs import whole
from .maps import OrthogonalMap
from .quantised import QuantisedScheme
from .stream import Stream

_MAX_LAYERS = 16


class MLPHash(SideBySide, QuantisedScheme):
    """Run a keyed perceptron, and keep which outputs exceed their mean.

    Its weights are semi-orthogonal, it has no biases, and every layer ends in a ReLU.
    Otroshi Shahreza, Krivokuća Hahn and Marcel, "MLP-Hash", arXiv:2204.11054, 2022.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    length
        Bits in a template; by default the number of features.
    hidden
        The hidden layers' sizes; by default three of twice the number of features.
    asymmetric
        Score the stored bits against the real values that :meth:`probe` returns.

    Examples
    --------
    >>> MLPHash(Key.generate(), length=32, hidden=[48, 48]).transform(np.eye(16)).shape
    (16, 32)
    """

    name = "mlp-hash"
    title = "MLP-Hash"

    def __init__(
        self,
        key: Key,
        length: int | None = None,
        hidden: Sequence[int] | None = None,
        *,
        centre: bool = False,
        asymmetric: bool = False,
    ) -> None:
        super().__init__(key, centre=centre)
        self.length = length
        self.hidden = hidden
        self.asymmetric = asymmetric

    def settings(self, n_features: int) -> dict[str, Any]:
        hidden = [2 * n_features] * 3 if self.hidden is None else self.hidden
        if not isinstance(hidden, list | tuple | np.ndarray) or len(hidden) > _MAX_LAYERS:
            raise InputError(
                f"hidden must be a list of up to {_MAX_LAYERS} layer sizes, such as [256, 256]."
            )
        sizes = [whole("each size in hidden", size, 1, 2 * MAX_FEATURES) for size in hidden]
        return {"length": self._length(n_features), "hidden": sizes}

    def draw(self, stream: Stream, n_features: int) -> list[OrthogonalMap]:
        settings = self.settings(n_features)
        sizes = [n_features, *settings["hidden"], settings["length"]]
        return [OrthogonalMap(stream, n_in, n_out) for n_in, n_out in pairwise(sizes)]

    def project(self, parameters: list[OrthogonalMap], X: np.ndarray) -> np.ndarray:
        for layer in parameters:
            X = layer(X)
            _relu(X.reshape(-1))
        return X


@kernel
def _relu(values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = values[i] if values[i] > 0 else 0
