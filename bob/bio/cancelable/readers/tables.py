"""From a table to rows with their labels."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from . import names
from .arrays import Array
from .columns import Table, is_text, numbers
from .features import MOST_LABELS, find_features, holds_vectors, series
from .options import ReadOptions
from .rows import Rows, label_rows


def rows_of_table(table: Table, options: ReadOptions) -> Rows:
    if options.layout == "columns":
        raise InputError("a table has its samples in rows; --layout is for matrices.")
    features = find_features(table, options)
    if len(features) == 1 and holds_vectors(table.columns[features[0]]):
        X = _unpacked(table, features[0], options)
    else:
        X = _stacked(table, features, options)
    taken = set(features)
    rest = [n for n, column in table.columns.items() if not (n in taken or holds_vectors(column))]
    taken = {name for group in series(rest) if len(group) > MOST_LABELS for name in group}
    taken -= {getattr(options, role) for role in names.ROLES}
    others = table.arrays([name for name in rest if name not in taken])
    where = repr(features[0]) + (f" to {features[-1]!r}" if len(features) > 1 else "")
    return label_rows(Array.of(X), where, others, replace(options, layout="rows"))


def _stacked(table: Table, features: list[str], options: ReadOptions) -> np.ndarray:
    options.check_features(len(features))
    X = np.empty((len(features), table.rows))
    for values, name in zip(X, features, strict=True):
        values[:] = numbers(table.columns[name])
    bad = ~np.isfinite(X.T)
    if bad.any():
        row, column = divmod(int(bad.argmax()), len(features))
        raise InputError(f"{table.place(row, features[column])} is empty or not a finite number.")
    table.check_decimal_marks(features)
    return X.T


def _unpacked(table: Table, name: str, options: ReadOptions) -> np.ndarray:
    """The matrix of a column that holds a whole vector in each cell."""
    column = table.columns[name]
    if is_text(column):
        column = pc.utf8_trim(pc.replace_substring(column, ",", " "), "[] \r\n")
        column = pc.utf8_split_whitespace(column)
    while pa.types.is_nested(column.type.value_type):  # A batch of one
        if (odd := pc.list_value_length(column).fill_null(0).to_numpy() != 1).any():
            raise InputError(f"{table.place(odd.argmax(), name)} does not hold one vector.")
        column = column.flatten()
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    options.check_features(int(lengths.max()))
    if (odd := lengths != np.median(lengths)).any():
        raise InputError(f"{table.place(odd.argmax(), name)} has a vector of another length.")
    X = numbers(column.flatten()).reshape(table.rows, -1)
    if (bad := ~np.isfinite(X).all(axis=1)).any():
        raise InputError(
            f"{table.place(int(bad.argmax()), name)} holds something that is not a finite number, "
            "such as the ... with which NumPy prints a long vector."
        )
    return X
