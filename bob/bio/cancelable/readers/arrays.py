"""Arrays that are known by their shape before they are loaded, and the embeddings among them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..errors import InputError
from . import names
from .options import ReadOptions, check_size


@dataclass(frozen=True)
class Array:
    """An array of a file. ``width`` is the number of characters in each of its elements."""

    shape: tuple[int, ...]
    numeric: bool
    loader: Callable[[], np.ndarray]
    width: int = 1

    @classmethod
    def declared(
        cls, shape: tuple[int, ...], dtype: np.dtype, loader: Callable[[], np.ndarray]
    ) -> Self:
        numeric = dtype.kind in "fiub"
        return cls(shape, numeric, loader, 1 if numeric else max(dtype.itemsize // 4, 1))

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        return cls.declared(values.shape, values.dtype, lambda: values)

    @property
    def axes(self) -> tuple[int, ...]:
        """The shape without its axes of length one."""
        return tuple(length for length in self.shape if length != 1)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def load(self) -> np.ndarray:
        check_size((*self.shape, self.width))
        return self.loader()


type Arrays = dict[str, Array]


def find_embeddings(arrays: Arrays, options: ReadOptions) -> str:
    """The name of the array that holds the embeddings."""
    if options.embeddings is not None:
        return names.named(list(arrays), options.embeddings, "embeddings")
    labels = names.usual_labels(arrays)
    numbers = [name for name, array in arrays.items() if array.numeric and name not in labels]
    matrices = [name for name in numbers if len(arrays[name].axes) > 1]
    found = names.usual(matrices, names.EMBEDDINGS) or matrices
    found = found or names.usual(numbers or arrays, names.EMBEDDINGS) or numbers
    if len(found) > 1:
        raise InputError(
            f"the embeddings could be any of {names.listing(found)}; name one with --embeddings, "
            "or all with --embeddings '*' if each is a sample or a subject."
        )
    if not found:
        raise InputError(
            f"found no matrix of numbers. Its arrays are {names.listing(arrays)}; "
            "--embeddings names one."
        )
    return found[0]


def matrix_shape(array: Array) -> tuple[int, int]:
    """The rows and columns of an array of embeddings; a vector is one row."""
    if not array.numeric:
        raise InputError("the embeddings are not a plain matrix of real numbers; save them as one.")
    if len(array.axes) > 2 or not array.size:
        raise InputError(f"the embeddings have shape {array.shape}, not (samples, features).")
    rows, columns = (1, 1, *array.axes)[-2:]
    return rows, columns
