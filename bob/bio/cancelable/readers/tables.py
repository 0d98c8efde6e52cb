"""Telling a table's features from its labels, and reading CSV and Parquet tables."""

import re
from collections import defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import InputError
from ..results import natural_order
from . import names
from .arrays import Array
from .columns import Table, is_text, numbers
from .options import Options, check_size
from .rows import Rows, label_rows
from .text import read_cells


def read_text(path: Path, options: Options) -> Rows:
    cells = read_cells(path, options)
    header = cells.starts_with_names() if options.header is None else options.header
    table = cells.table(header)
    del cells
    return _rows(table, options)


def read_parquet(path: Path, options: Options) -> Rows:
    with pq.ParquetFile(path) as file:
        _check_declared(file.metadata, options)
        data = file.read(use_threads=False)
    stored = (data.schema.pandas_metadata or {}).get("index_columns", [])
    columns = {name: data[name].combine_chunks() for name in data.column_names}
    index = [name for name in stored if isinstance(name, str)]
    return _rows(Table(columns, data.num_rows, index=index), options)


def _check_declared(metadata: pq.FileMetaData, options: Options) -> None:
    if not metadata.num_rows:
        raise InputError("it has no rows.")
    options.check_columns(metadata.num_columns)
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    values = [sum(g.column(i).num_values for g in groups) for i in range(metadata.num_columns)]
    check_size([sum(values)])
    lists = [count // metadata.num_rows for count in values if count > metadata.num_rows]
    options.check_features(min(lists, default=0))


def _rows(table: Table, options: Options) -> Rows:
    features = _chosen_features(table, options) or _evident_features(table, options)
    if len(set(map(_series, features))) == 1:
        features.sort(key=natural_order)
    if len(features) == 1 and _holds_vectors(table.columns[features[0]]):
        X = _unpacked(table, features[0], options)
    else:
        X = _stacked(table, features, options)
    taken = set(features)
    others = table.arrays([name for name in table.columns if name not in taken])
    if options.layout == "columns":
        raise InputError("a table has its samples in rows; --layout is for matrices.")
    return label_rows(Array(X.shape, True, lambda: X), others, replace(options, layout="rows"))


def _series(name: str) -> str:
    """What the names f0, f1, f2... have in common."""
    return re.sub(r"\d+", "0", name).casefold()


def _candidates(table: Table, options: Options) -> list[str]:
    """The columns that no option has claimed for labels."""
    claimed = [getattr(options, role) for role in ("subjects", "samples", "persons")]
    folded = {name.casefold() for name in claimed if name and options.labels is None}
    return [name for name in table.columns if name.casefold() not in folded]


def _chosen_features(table: Table, options: Options) -> list[str]:
    """The columns that --embeddings gives as a name, a pattern, or FIRST:LAST."""
    if options.embeddings is None:
        return []
    columns, pattern = _candidates(table, options), options.embeddings.casefold()
    folded = [name.casefold() for name in columns]
    first, _, last = pattern.partition(":")
    if first in folded and last in folded:
        found = columns[folded.index(first) : folded.index(last) + 1]
    else:
        found = [name for name in columns if fnmatchcase(name.casefold(), pattern)]
    return found or [names.named(columns, options.embeddings, "embeddings")]


def _evident_features(table: Table, options: Options) -> list[str]:
    columns = _candidates(table, options)
    finder = _FeatureFinder(table)
    indices = [name for name in columns if names.is_index(name) and finder.kind(name) != "real"]
    labels = {*names.usual_labels(columns), *indices, *table.index}
    # Among features named a, b, c..., y is one of them.
    labels -= {"y"} if {"x", "z"} <= set(columns) else set()
    columns = [name for name in columns if name not in labels]
    if vectors := [name for name in columns if _holds_vectors(table.columns[name])]:
        vectors = names.usual(vectors, names.EMBEDDINGS) or vectors
        if len(vectors) > 1:
            raise InputError(
                f"{names.listing(vectors)} all hold vectors; name one with --embeddings."
            )
        return vectors
    return finder.among(columns)


class _FeatureFinder:
    """Finds features by their numbered names, and by the fractions that labels do not have."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.kind = cache(self._kind)

    def among(self, columns: list[str]) -> list[str]:
        series = defaultdict(list)
        for name in columns:
            series[_series(name)].append(name)
        features = max(series.values(), key=len, default=[])
        if len(features) > 2 and len(features) > len(columns) / 4:
            outside = set(columns) - set(features)
            doubtful = [name for name in columns if name in outside and self.kind(name) == "real"]
            features = self._without_edges(features) if features[0].isdigit() else features
        else:
            features = [name for name in columns if self.kind(name) != "text"]
            whole = [name for name in features if self.kind(name) in ("whole", "counter")]
            doubtful = whole if len(whole) < len(features) else []
        if len(features) < 2:
            raise InputError(
                "found no columns of numbers. Check that the cells are parted by commas, "
                "semicolons or tabs, or name the columns with --embeddings."
            )
        if doubtful:
            rest = [name for name in features if name not in doubtful]
            raise InputError(
                f"{names.listing(doubtful)} may or may not be among the features. Give their "
                f"first and last columns, as in --embeddings '{rest[0]}:{rest[-1]}'."
            )
        return features

    def _without_edges(self, columns: list[str]) -> list[str]:
        """Columns without names have their labels at either end."""
        probes = columns[:: max(len(columns) // 32, 1)]
        fractions = any(self.kind(name) == "real" for name in probes)
        labels = ("text", "counter", "whole") if fractions else ("text", "counter")
        start, stop = (
            len(list(takewhile(lambda name: self.kind(name) in labels, ordered)))
            for ordered in (columns, columns[::-1])
        )
        return columns[start : len(columns) - stop]

    def _kind(self, name: str) -> str:
        values = numbers(self.table.columns[name])
        finite = values[np.isfinite(values)]
        if (finite % 1).any() and len(finite) > len(values) / 10:
            return "real"
        if len(finite) < len(values):
            return "text"
        if len(values) > 2 and (np.diff(values) == 1).all():
            return "counter"
        return "whole" if values.any() else "zero"


def _stacked(table: Table, features: list[str], options: Options) -> np.ndarray:
    options.check_features(len(features))
    X = np.empty((len(features), table.rows))
    for row, name in zip(X, features, strict=True):
        row[:] = numbers(table.columns[name])
    bad = ~np.isfinite(X.T)
    if bad.any():
        row, column = divmod(int(bad.argmax()), len(features))
        raise InputError(f"{table.place(row, features[column])} is empty or not a finite number.")
    table.check_decimal_marks(features)
    return X.T


def _holds_vectors(column: pa.Array) -> bool:
    if is_text(column):
        return bool(re.match(r"\[\s*([-+.\de]+[,\s]+){2}", column[0].as_py() or ""))
    inner = getattr(column.type, "value_type", pa.null())
    listed = pa.types.is_nested(column.type)
    return listed and (pa.types.is_floating(inner) or pa.types.is_integer(inner))


def _unpacked(table: Table, name: str, options: Options) -> np.ndarray:
    """The matrix of a column that holds a whole vector in each cell."""
    column = table.columns[name]
    if is_text(column):
        column = pc.utf8_trim(pc.replace_substring(column, ",", " "), "[] \r\n")
        column = pc.utf8_split_whitespace(column)
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    options.check_features(int(lengths.max()))
    if (odd := lengths != np.median(lengths)).any():
        raise InputError(f"{table.place(odd.argmax(), name)} has a vector of another length.")
    X = numbers(column.flatten()).reshape(table.rows, -1)
    if (bad := ~np.isfinite(X).all(axis=1)).any():
        raise InputError(
            f"{table.place(bad.argmax(), name)} holds something that is not a finite number, "
            "such as the ... with which NumPy prints a long vector."
        )
    return X
