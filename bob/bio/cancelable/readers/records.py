"""JSON and JSON Lines, as tables."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..errors import MAX_ARRAY_VALUES, InputError
from . import names
from .columns import Table
from .options import ReadOptions
from .streams import open_text

_START = re.compile(r"\S")

type Columns = dict[str, list[Any]]


def read_json(path: Path, options: ReadOptions) -> Table:
    with open_text(path, options.encoding) as file:
        text, size = [], 0
        while chunk := file.read(2**22):
            text.append(chunk)
            if (size := size + len(chunk)) > MAX_ARRAY_VALUES:
                raise InputError(f"it is over the limit of {MAX_ARRAY_VALUES:,} characters.")
    documents = list(_documents("".join(text)))
    columns = _columns(documents[0] if len(documents) == 1 else documents, options)
    options.check_columns(len(columns))
    rows = max(map(len, columns.values()), default=0)
    if not rows:
        raise InputError("it is empty.")
    return Table({name: _column(cells) for name, cells in columns.items()}, rows)


def _documents(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(object_pairs_hook=_object), 0
    while start := _START.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno:,} is not JSON: {error.msg}.") from None
        yield document


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise InputError("an object has one key twice, and one of the values would be lost.")
    return found


def _columns(document: Any, options: ReadOptions) -> Columns:
    if not isinstance(document, dict):
        rows = [row if isinstance(row, dict) else {"value": row} for row in document]
        return _transposed(rows)
    values = list(document.values())
    if names.usual(document, names.EMBEDDINGS) or options.embeddings in document:
        return _of_fields(document, options)
    if len(values) == 1 and _holds(values[0], dict):  # {"results": [...]}
        return _transposed([{"key": key} | row for key in document for row in values[0]])
    if names.usual_labels(document) and all(_holds(v, (str, int, float)) for v in values):
        return document
    return _transposed([row for key in document for row in _entries(key, document[key])])


def _of_fields(document: dict[str, Any], options: ReadOptions) -> Columns:
    """An object whose keys are names of columns, or one record."""
    main = document[options.embeddings or names.usual(document, names.EMBEDDINGS)[0]]
    if _holds(main, dict):
        return _transposed(main)
    if _holds(main, (int, float)):
        return _transposed([document])
    if isinstance(main, list):
        if "columns" in document and "data" in document:  # pandas' orient="split"
            return _transposed([dict(zip(document["columns"], row, strict=True)) for row in main])
        return {k: v for k, v in document.items() if isinstance(v, list) and len(v) == len(main)}
    fields = {name: cells for name, cells in document.items() if isinstance(cells, dict)}
    if len(fields) == 1:
        return _columns(main, options)
    return {"index": list(main)} | {k: [v.get(row) for row in main] for k, v in fields.items()}


def _entries(key: str, value: Any) -> Iterator[dict[str, Any]]:
    """The rows under one key of a dictionary. Nested keys make a path."""
    if isinstance(value, dict) and names.usual(value, names.EMBEDDINGS):
        yield {"key": key} | value
    elif isinstance(value, dict):
        for inner, item in value.items():
            yield from _entries(f"{key}/{inner}", item)
    elif _holds(value, (dict, list)):
        for item in value:
            yield from _entries(key, item)
    else:
        yield {"key": key, "value": value}


def _holds(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _transposed(rows: list[dict[str, Any]]) -> Columns:
    titles = dict.fromkeys(name for row in rows for name in row)
    return {str(name): [row.get(name) for row in rows] for name in titles}


def _column(cells: list[Any]) -> pa.Array:
    try:
        return pa.array(cells)
    except pa.ArrowException, OverflowError:  # Cells of several types
        return pa.array([None if cell is None else str(cell) for cell in cells])
