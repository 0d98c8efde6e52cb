"""MATLAB files: the old formats through SciPy, and v7.3, which is HDF5."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import scipy.io

from ..errors import InputError
from .arrays import Array, Arrays
from .containers import datasets
from .options import check_size

_NUMERIC = ("double", "single", "logical", "int", "uint")
_ADVICE = (
    "Save a numeric matrix, and labels as numbers or cellstr(labels); "
    "save(file, '-struct', 's') saves the fields of a struct."
)


@contextmanager
def open_mat(path: Path) -> Iterator[Arrays]:
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            yield _usable({name: _new(name, data) for name, data in datasets(file).items()})
    else:
        with path.open("rb") as stream:
            variables = scipy.io.whosmat(stream)
        yield _usable(
            {
                name: Array(shape, kind.startswith(_NUMERIC), partial(_load_old, path, name, kind))
                for name, shape, kind in variables
                if not name.startswith("__")
            }
        )


def _usable(arrays: Arrays) -> Arrays:
    if not any(array.numeric or array.axes for array in arrays.values()):
        raise InputError(f"found no matrix of numbers. {_ADVICE}")
    return arrays


def _unreadable(name: str, kind: str) -> np.ndarray:
    raise InputError(f"{name!r} is a MATLAB {kind} that cannot be read here. {_ADVICE}")


def _load_old(path: Path, name: str, kind: str) -> np.ndarray:
    if not kind.startswith((*_NUMERIC, "char", "cell")):
        return _unreadable(name, kind)
    values = scipy.io.loadmat(path, variable_names=[name], spmatrix=False)[name]
    if not isinstance(values, np.ndarray):
        return _unreadable(name, "sparse matrix")
    if kind == "cell":
        return _labels_of_cells(name, list(values.ravel()))
    return np.char.rstrip(values, " ") if kind == "char" else values


def _labels_of_cells(name: str, cells: list[np.ndarray]) -> np.ndarray:
    if any(cell.size > 1 or cell.dtype.kind in "OV" for cell in cells):
        return _unreadable(name, "cell of arrays")
    return np.array([cell.item() if cell.size else None for cell in cells], dtype=object)


def _new(name: str, data: h5py.Dataset) -> Array:
    """MATLAB writes the axes of an array in reverse, and text as columns of UTF-16 units."""
    kind = _class(data)
    if kind == "char":
        return Array(data.shape[1:], False, partial(_load_new, name, data), data.shape[0])
    numeric = kind.startswith(_NUMERIC) and data.dtype.kind in "fiub"
    return Array(data.shape[::-1], numeric, partial(_load_new, name, data))


def _class(data: h5py.Dataset) -> str:
    return np.asarray(data.attrs.get("MATLAB_class", "double")).astype(str).item()


def _load_new(name: str, data: h5py.Dataset) -> np.ndarray:
    kind = _class(data)
    check_size(data.shape)
    if data.dtype == np.uint64 and data.attrs.get("MATLAB_empty"):
        return np.empty(0)
    if kind == "char":
        lines = np.atleast_2d(data[()].T).astype("<u2")
        return np.array([line.tobytes().decode("utf-16-le").rstrip(" ") for line in lines])
    if kind == "cell":
        cells = [_load_new(name, data.file[reference]) for reference in data[()].ravel()]
        return _labels_of_cells(name, cells)
    return data[()].T if kind.startswith(_NUMERIC) else _unreadable(name, kind)
