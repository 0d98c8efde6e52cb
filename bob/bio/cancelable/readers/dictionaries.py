"""Files with an array for each sample, or for each subject."""

from fnmatch import fnmatchcase

import numpy as np

from ..errors import InputError
from . import names
from .arrays import Array, Arrays, matrix_shape
from .options import ReadOptions, check_size

#: So few matrices are as likely to be the splits of a data set, or the output of several models.
_FEW = 3


def entries_of(arrays: Arrays, options: ReadOptions) -> Arrays:
    """The arrays that together are the embeddings, if the file is a dictionary of them."""
    if (pattern := options.embeddings) is not None:
        return {n: a for n, a in arrays.items() if "*" in pattern and fnmatchcase(n, pattern)}
    if len(arrays) < 2 or not all(a.numeric and a.axes for a in arrays.values()):
        return {}
    tops = [name for name in arrays if "/" not in name]
    if names.usual_labels(arrays) or names.usual(tops, names.EMBEDDINGS):
        return {}
    matrices = [name for name, array in arrays.items() if len(array.axes) > 1]
    if matrices and (len(arrays) <= _FEW or 2 * sum(map(names.is_split, arrays)) > len(arrays)):
        return {}
    return arrays if len({array.axes[-1] for array in arrays.values()}) == 1 else {}


def stack(entries: Arrays, options: ReadOptions) -> tuple[Array, Arrays]:
    """One matrix, and a column ``key`` with the name of each row's array."""
    rows, widths = zip(*map(matrix_shape, entries.values()), strict=True)
    if len(set(widths)) > 1:
        raise InputError(f"{names.listing(entries)} differ in their number of features.")
    options.check_features(widths[0])
    check_size((sum(rows), widths[0]))
    X = np.concatenate([array.load().reshape(-1, widths[0]) for array in entries.values()])
    return Array.of(X), {"key": Array.of(np.repeat(list(entries), rows))}
