"""Comparators of real values."""

import numpy as np

from .._runtime.compute import kernel
from ..errors import InputError
from .base import Comparator, Scorer, largest_symbol


class Cosine(Comparator):
    """The cosine of the angle, moved to [0, 1] as (1 + cosine) / 2."""

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        a = _unit(references)
        b = a if probes is references else _unit(probes)
        return lambda rows, columns: _similarity(a[rows] @ b[columns].T)


class Asymmetric(Comparator):
    """Stored symbols against a probe's values from before quantisation.

    The score is (1 + r) / 2, where r is the cosine between the probe's values, less their mean,
    and the template as signs or as one-hot indices.
    """

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        if probes.dtype.kind != "f":
            raise InputError("An asymmetric scheme takes probes from probe(), not transform().")
        choices = probes.shape[2] if probes.ndim == 3 else 2
        if largest_symbol(references) >= choices:
            raise InputError("The references are not templates of the scheme that made the probes.")
        means = probes.mean(axis=-1, keepdims=True)
        if probes.ndim == 2:
            codes, b, excess = np.array([[-1.0], [1.0]]), probes - means, np.zeros(1)
        else:
            # These codes sum to zero, so the large probes need no centred copy.
            codes, b = np.eye(choices) - 1 / choices, probes.reshape(len(probes), -1)
            excess = choices * _squares(means[..., 0])
        codes = _unit(codes) / np.float32(np.sqrt(references.shape[1]))
        lengths = _lengths(_squares(b) - excess).astype(np.float32)

        def score(rows: slice, columns: slice) -> np.ndarray:
            symbols = references[rows]
            a = codes.take(symbols, axis=0).reshape(len(symbols), -1)
            return _similarity(a @ b[columns].T / lengths[columns])

        return score


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows, dtype=np.float64, casting="unsafe")


def _lengths(squares: np.ndarray) -> np.ndarray:
    """Divisors that bring rows to length 1, and leave a zero row as it is."""
    if not np.isfinite(squares).all():
        raise InputError(f"Row {np.isfinite(squares).argmin()} holds NaN or infinity.")
    return np.sqrt(np.where(squares > 0, squares, 1))


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.divide(rows, _lengths(_squares(rows))[:, None], out=np.empty(rows.shape, np.float32))


@kernel
def _similarity(cosines: np.ndarray) -> np.ndarray:
    scores = np.empty(cosines.shape)
    source, target = cosines.reshape(-1), scores.reshape(-1)
    for i in range(len(source)):
        target[i] = (1.0 + min(max(source[i], -1.0), 1.0)) / 2
    return scores
