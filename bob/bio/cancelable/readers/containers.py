"""NumPy and HDF5 files, as arrays that are loaded only when they are needed."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import h5py
import numpy as np
import safetensors
from numpy.lib import format as npy

from ..errors import InputError
from ..results import natural_order
from .arrays import Array, Arrays


def npy_array(path: Path) -> Array:
    return _npy(path.name, lambda: path.open("rb"))


@contextmanager
def open_npy(path: Path) -> Iterator[Arrays]:
    yield {"array": npy_array(path)}


@contextmanager
def open_npz(path: Path) -> Iterator[Arrays]:
    with zipfile.ZipFile(path) as archive:
        yield {
            member.removesuffix(".npy"): _npy(member[:-4], partial(archive.open, member))
            for member in archive.namelist()
            if member.endswith(".npy")
        }


@contextmanager
def open_hdf5(path: Path) -> Iterator[Arrays]:
    with h5py.File(path, "r") as file:
        yield {
            name: Array.declared(data.shape, data.dtype, partial(np.asarray, data))
            for name, data in datasets(file).items()
        }


@contextmanager
def open_safetensors(path: Path) -> Iterator[Arrays]:
    """The format keeps no order, so the arrays come in that of their names."""
    tensors = dict(safetensors.deserialize(path.read_bytes()))
    yield {name: _tensor(name, **tensors[name]) for name in sorted(tensors, key=natural_order)}


def _tensor(name: str, dtype: str, shape: list[int], data: bytes) -> Array:
    if dtype == "BF16":  # The upper half of a float32
        values = (np.frombuffer(data, "<u2").astype("<u4") << 16).view("<f4")
    elif re.fullmatch(r"[FIU](16|32|64)|[IU]8", dtype):
        values = np.frombuffer(data, f"<{dtype[0].lower()}{int(dtype[1:]) // 8}")
    elif dtype == "BOOL":
        values = np.frombuffer(data, bool)
    else:
        raise InputError(f"{name!r} is of the type {dtype}; save it as float32.")
    return Array.of(values.reshape(shape))


def datasets(group: h5py.Group, prefix: str = "") -> dict[str, h5py.Dataset]:
    """The datasets in a group by their paths, without MATLAB's own, such as ``#refs#``."""
    found: dict[str, h5py.Dataset] = {}
    for name in group:
        if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            continue
        item = group[name]
        if "pandas_type" in item.attrs:
            raise InputError(
                "pandas' to_hdf pickles text, and pickles are never loaded. "
                "Save the table with to_parquet or to_csv."
            )
        if isinstance(item, h5py.Group):
            found |= datasets(item, f"{prefix}{name}/")
        elif isinstance(item, h5py.Dataset) and item.shape is not None:
            found[prefix + name] = item
    return found


def _npy(name: str, opener: Callable[[], IO[bytes]]) -> Array:
    with opener() as file:
        old = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)

    def load() -> np.ndarray:
        if dtype.hasobject:
            raise InputError(
                f"{name!r} holds pickled Python objects, which are never loaded. "
                "Save labels as numpy.array(labels, dtype=str)."
            )
        with opener() as file:
            return npy.read_array(file, allow_pickle=False)

    return Array.declared(shape, dtype, load)
