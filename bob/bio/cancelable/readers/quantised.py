"""Embeddings that are stored as bits or unsigned integers, and whose zero lies elsewhere."""

import math

import numpy as np

from ..errors import InputError
from .options import ReadOptions

_FEWEST_FEATURES = 16  # Below the size of any embedding, whole numbers are a table made by hand.


def around_zero(X: np.ndarray, options: ReadOptions) -> np.ndarray:
    """The values that ``packed`` and ``zero_point`` say these stand for."""
    zero = options.zero_point
    if zero is not None and not math.isfinite(zero):
        raise InputError("--zero-point must be a finite number.")
    if options.packed:
        if not (_are_unsigned(X) and X.max() < 256):
            raise InputError("--packed takes whole numbers from 0 to 255, as numpy.packbits gives.")
        options.check_features(8 * X.shape[1])
        X, zero = np.unpackbits(X.astype(np.uint8), axis=1), 0.5 if zero is None else zero
    return X - np.float32(zero) if zero else X


def require_known_zero(X: np.ndarray, options: ReadOptions) -> None:
    """Schemes take angles about zero, and from outside the data all embeddings look alike."""
    told = options.packed or options.zero_point is not None
    if told or X.shape[1] < _FEWEST_FEATURES or not (_are_unsigned(X[:1]) and _are_unsigned(X)):
        return
    if X.max() <= 1:
        raise InputError(
            "its values are all 0 or 1. Give --zero-point 0.5 to read them as signs, or "
            "--zero-point 0 to take them as they are."
        )
    raise InputError(
        "its values are whole numbers from 0 up. Give the --zero-point of a quantised model (often "
        "128), --packed if each byte holds eight bits, or --zero-point 0 to take them as they are."
    )


def _are_unsigned(X: np.ndarray) -> bool:
    if X.dtype.kind != "f":
        return X.dtype.kind in "ub" or bool(X.min() >= 0)
    return bool(X.min() >= 0 and (np.floor(X) == X).all())
