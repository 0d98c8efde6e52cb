"""Checks on what a scheme is given, and on what its author's methods return."""

import numbers
import traceback
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from .._runtime.compute import kernel
from ..errors import MAX_FEATURES, MAX_TEMPLATE_LENGTH, InputError

_LABELS = (str, int, numbers.Integral)  # The last is slow to test for.


def whole(name: str, value: Any, low: int, high: int) -> int:
    """``value`` as an int, if it is a whole number from ``low`` to ``high``."""
    integral = type(value) is int or isinstance(value, np.integer)
    if not (integral and low <= value <= high):
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    return int(value)


def flag(name: str, value: Any) -> bool:
    """``value`` as a bool, if it is one."""
    if not isinstance(value, (bool, np.bool_)):
        raise InputError(f"{name} must be true or false, not {value!r}.")
    return bool(value)


def as_matrix(X: Any) -> np.ndarray:
    """``X`` as floats of shape (rows, features). No message quotes a value."""
    if not (type(X) is np.ndarray and X.dtype in (np.float32, np.float64) and X.size):
        X = X if issparse(X) else np.asarray(X)
        if X.dtype.kind == "c":
            raise InputError("Complex data not supported: X must hold real numbers.")
        if X.dtype.kind in "SU":
            raise InputError("X must hold numbers, not strings.")
        floats = [np.float64, np.float32]
        X = check_array(X, dtype=floats, ensure_all_finite=False, ensure_2d=False, allow_nd=True)
    if X.ndim != 2:
        raise InputError(
            f"X must have shape (rows, features), not {X.shape}. "
            "Reshape your data with X.reshape(1, -1) if it is one embedding."
        )
    if X.shape[1] > MAX_FEATURES:
        raise InputError(f"X has {X.shape[1]:,} features; the limit is {MAX_FEATURES:,}.")
    return X


def unit_rows(X: np.ndarray, row_numbers: Sequence[int] = ()) -> np.ndarray:
    """A float32 copy with rows of length 1. Messages name rows by ``row_numbers``, if given."""
    out = np.empty(X.shape, np.float32)
    bad = _normalise(np.ascontiguousarray(X), out)
    if bad >= 0:
        fault = "holds NaN or infinity" if X[bad].any() else "is all zeros"
        raise InputError(f"Row {row_numbers[bad] if row_numbers else bad} of X {fault}.")
    return out


def rows_by_key_id(key_ids: Iterable[Any], n_rows: int) -> dict[str, list[int]]:
    """Group rows by key ID. A whole number stands for its decimal text."""
    if isinstance(key_ids, (str, bytes)) or not isinstance(key_ids, Iterable):
        raise InputError(f"key_ids must be a list of {n_rows} labels, one for each row of X.")
    labels = list(key_ids)
    if len(labels) != n_rows:
        raise InputError(f"key_ids has {len(labels)} labels, but X has {n_rows} rows.")
    rows: dict[str, list[int]] = {}
    for row, label in enumerate(labels):
        if not isinstance(label, _LABELS):
            raise InputError(
                f"key_ids must be text or whole numbers; row {row} has a {type(label).__name__}."
            )
        rows.setdefault(str(label), []).append(row)
    return rows


def as_records(result: Any, n_rows: int, method: str, stored: bool = True) -> np.ndarray:
    """What a method returned, as one array with a row for each sample.

    A dictionary of arrays becomes a structured array, whose fields have the same names.
    """
    if isinstance(result, Mapping) and result:
        arrays = {str(name): _rows_of(value, n_rows, method) for name, value in result.items()}
        records = np.empty(n_rows, [(name, a.dtype, a.shape[1:]) for name, a in arrays.items()])
        for name, array in arrays.items():
            records[name] = array
        return records
    rows = _rows_of(result, n_rows, method)
    if rows.ndim < 2 or (stored and rows.ndim > 2):
        raise InputError(
            f"{method}() must return numbers of shape ({n_rows}, length), or a dictionary of "
            f"arrays, not shape {rows.shape}."
        )
    if not 0 < rows.shape[1] <= MAX_TEMPLATE_LENGTH:
        raise InputError(f"{method}(): templates have 1 to {MAX_TEMPLATE_LENGTH:,} symbols.")
    return rows


def called_by_scikit_learn() -> bool:
    """Whether the public method under way was called by a Pipeline or the like."""
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(None))
    between = (__package__, "sklearn.utils._set_output")
    return next(name for name in modules if not name.startswith(between)).startswith("sklearn.")


def _rows_of(value: Any, n_rows: int, method: str) -> np.ndarray:
    array = np.asarray(value)
    if array.shape[:1] != (n_rows,) or array.dtype.kind not in "biuf":
        raise InputError(
            f"{method}() must return numbers with a row for each of the {n_rows} embeddings, "
            f"not {array.dtype} of shape {array.shape}."
        )
    return array.view(np.uint8) if array.dtype == bool else array


@kernel
def _normalise(X: np.ndarray, out: np.ndarray) -> int:
    """Return the first row that has no direction, or -1."""
    for i in range(len(X)):
        x, y = X[i], out[i]
        squares = np.float64(0)
        for j in range(len(x)):
            squares += np.float64(x[j]) ** 2
        if 1e-280 < squares < 1e280:
            scale = 1 / np.sqrt(squares)
            for j in range(len(x)):
                y[j] = x[j] * scale
            continue
        peak = 0.0  # The squares left float64's range, or the row is bad.
        for j in range(len(x)):
            peak = max(peak, abs(x[j]))
        if np.isnan(squares) or not 0 < peak < np.inf:
            return i
        squares = np.float64(0)
        for j in range(len(x)):
            y[j] = x[j] / peak
            squares += np.float64(y[j]) ** 2
        for j in range(len(x)):
            y[j] /= np.sqrt(squares)
    return -1
