"""Parquet files, folders of Parquet parts, and Arrow's own files."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from ..errors import InputError
from .columns import Table
from .options import ReadOptions, about, check_size


def read_parquet(path: Path, options: ReadOptions) -> Table:
    check_size([_declared(path, options)])
    return _table(_load(path))


def read_feather(path: Path, options: ReadOptions) -> Table:
    data = feather.read_table(path, use_threads=False)
    options.check_columns(data.num_columns)
    return _table(data)


def read_parts(folder: Path, files: Sequence[Path], options: ReadOptions) -> Table:
    """One table from its parts. A folder called ``subject=007`` adds a column of text."""
    values, parts = 0, []
    for file in files:
        with about(file):
            values += _declared(folder / file, options)
    check_size([values])
    for file in files:
        with about(file):
            part = _load(folder / file)
            for name, _, value in (level.partition("=") for level in file.parent.parts):
                if value and name not in part.column_names:
                    text = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                    part = part.append_column(name, pa.repeat(text, len(part)))
        parts.append(part)
        if set(part.column_names) != set(parts[0].column_names):
            raise InputError(f"{file} has other columns than {files[0]}; name one file.")
    return _table(pa.concat_tables(parts, promote_options="permissive"))


def _load(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)


def _declared(path: Path, options: ReadOptions) -> int:
    """The number of values that the file says it holds."""
    metadata = pq.read_metadata(path)
    options.check_columns(metadata.num_columns)
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    values = [sum(g.column(i).num_values for g in groups) for i in range(metadata.num_columns)]
    lists = [count // metadata.num_rows for count in values if count > metadata.num_rows > 0]
    options.check_features(min(lists, default=0))
    return sum(values)


def _table(data: pa.Table) -> Table:
    if not data.num_rows:
        raise InputError("it has no rows.")
    stored = (data.schema.pandas_metadata or {}).get("index_columns", [])
    columns = {name: _plain(data[name].combine_chunks()) for name in data.column_names}
    return Table(columns, data.num_rows, index=[name for name in stored if isinstance(name, str)])


def _plain(column: pa.Array) -> pa.Array:
    """A column of tensors that are vectors, as the lists in which Arrow stores them."""
    tensors = isinstance(column.type, pa.FixedShapeTensorType)
    return column.storage if tensors and sum(n > 1 for n in column.type.shape) < 2 else column
