"""Comparators of real values."""

import numpy as np

from ..errors import InputError
from .base import Comparator, Scorer
from .bits import bits_per_symbol


class Cosine(Comparator):
    """The cosine of the angle, moved to [0, 1] as (1 + cosine) / 2."""

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        a = _unit(references)
        b = a if probes is references else _unit(probes)
        return lambda rows, columns: _similarity(a[rows], b[columns])


class Asymmetric(Comparator):
    """Stored symbols against a probe's values from before quantisation.

    The score is (1 + r) / 2, where r is the cosine between the probe's values, less their mean,
    and the template as signs or as one-hot indices.
    """

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        if probes.dtype.kind != "f":
            raise InputError("An asymmetric scheme takes probes from probe(), not transform().")
        choices = probes.shape[2] if probes.ndim == 3 else 2
        if bits_per_symbol(references) and references.max() >= choices:
            raise InputError("The references are not templates of the scheme that made the probes.")
        b = _unit((probes - probes.mean(axis=-1, keepdims=True)).reshape(len(probes), -1))
        codes = np.eye(choices) - 1 / choices if probes.ndim == 3 else np.array([[-1.0], [1.0]])
        codes = (_unit(codes) / np.sqrt(references.shape[1])).astype(np.float32)

        def score(rows: slice, columns: slice) -> np.ndarray:
            symbols = references[rows]
            return _similarity(codes.take(symbols, axis=0).reshape(len(symbols), -1), b[columns])

        return score


def _unit(rows: np.ndarray) -> np.ndarray:
    """float32 rows of length 1; a zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64, casting="unsafe"))
    if not np.isfinite(lengths).all():
        raise InputError(f"Row {np.isfinite(lengths).argmin()} holds NaN or infinity.")
    lengths[lengths == 0] = 1
    return np.divide(rows, lengths[:, None], out=np.empty(rows.shape, np.float32))


def _similarity(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    scores = np.add(a @ b.T, 1, dtype=np.float64)
    scores /= 2
    return scores.clip(0, 1, out=scores)
