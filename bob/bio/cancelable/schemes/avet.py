"""The absolute value equations transform."""

from typing import Any, NamedTuple

import numpy as np

from ..comparators import Comparator, Cosine, EqualSymbols
from ..errors import MAX_TEMPLATE_LENGTH, InputError
from ..keys import Key
from .base import Scheme
from .batches import SideBySide
from .inputs import whole
from .maps import MAX_MATRIX_BYTES, GaussianMap
from .stream import Stream

_FORMS = ("signs", "real", "indices")
_INDICES, _CHOICES = 300, 16


class Matrices(NamedTuple):
    """A, R and B of every round, with entries of variance 1."""

    linear: GaussianMap
    inner: GaussianMap
    outer: np.ndarray


class AVET(SideBySide, Scheme):
    """Of the halves u and v of x, compute y = A u + B abs(R v) with keyed Gaussian matrices.

    Dang, Nguyen, Hoang, Kim, Teoh and Choi, "AVET: a novel transform function to improve
    cancellable biometrics security", IEEE TIFS.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    form
        ``"signs"`` keeps the signs of y, and ``"real"`` y itself, which is scored by its cosine.
        ``"indices"`` keeps the index of the largest of 16 outputs, with new matrices for each.
    length
        Symbols in a template; by default half the number of features, or 300 indices.

    Examples
    --------
    >>> AVET(Key.generate(), "indices").transform(np.ones((2, 16))).shape
    (2, 300)
    """

    name = "avet"
    title = "AVET"

    def __init__(
        self, key: Key, form: str = "signs", length: int | None = None, *, centre: bool = False
    ) -> None:
        super().__init__(key, centre=centre)
        self.form = form
        self.length = length

    @property
    def comparator(self) -> Comparator:  # type: ignore[override]
        return Cosine() if self.form == "real" else EqualSymbols()

    @property
    def rows_at_once(self) -> int:  # type: ignore[override]
        return 128 if self.form == "indices" else SideBySide.rows_at_once

    def settings(self, n_features: int) -> dict[str, Any]:
        if self.form not in _FORMS:
            raise InputError(f"form must be one of {', '.join(_FORMS)}, not {self.form!r}.")
        half = -(-n_features // 2)
        length, outputs = (_INDICES, _CHOICES) if self.form == "indices" else (half, 1)
        most = min(MAX_TEMPLATE_LENGTH, MAX_MATRIX_BYTES // (4 * half * outputs))
        length = length if self.length is None else whole("length", self.length, 2, most)
        return {"form": self.form, "length": length}

    def draw(self, stream: Stream, n_features: int) -> Matrices:
        half, length = -(-n_features // 2), self.settings(n_features)["length"]
        rounds, outputs = (length, _CHOICES) if self.form == "indices" else (1, length)
        return Matrices(
            GaussianMap(stream, half, rounds * outputs),
            GaussianMap(stream, half, rounds * half),
            stream.normal((rounds, outputs, half)),
        )

    def apply(self, parameters: Matrices, X: np.ndarray) -> np.ndarray:
        rounds, outputs, half = parameters.outer.shape[-3:]
        B = parameters.outer.reshape(-1, rounds, outputs, half)
        v = np.zeros((len(X), half), np.float32)
        v[:, : X.shape[1] - half] = X[:, half:]
        hidden = np.abs(parameters.inner(v)).reshape(len(B), -1, rounds, half)
        folded = (hidden.swapaxes(1, 2) @ B.swapaxes(2, 3)).swapaxes(1, 2).reshape(len(X), -1)
        y = parameters.linear(X[:, :half]) * half**-0.5 + folded / np.float32(half)
        if self.form == "indices":
            return y.reshape(len(X), rounds, outputs).argmax(axis=2).astype(np.uint8)
        return y if self.form == "real" else y > 0
