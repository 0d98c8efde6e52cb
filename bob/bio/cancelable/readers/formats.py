"""One way in for every format."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.files import PathLike
from ..embeddings import Embeddings
from ..errors import MAX_TEMPLATE_LENGTH, InputError
from .folders import read_folder
from .kaldi import is_text_archive, read_ark
from .matching import Side
from .options import ReadOptions, about
from .quantised import around_zero, require_known_zero
from .rows import Rows, rows_of_arrays
from .sources import CONTAINERS, TABLES, TEXT
from .streams import kind_of, unpacked
from .tables import rows_of_table
from .text import read_table


def read_embeddings(path: PathLike, *, labelled: bool = True, **options: Any) -> Embeddings:
    """Read labelled embeddings from a file or a folder.

    Parameters
    ----------
    path
        A file or folder in one of the formats of :ref:`data`. Its stem names the data set.
    labelled
        If false, the file may lack subjects; each row is then its own, named by its number.
    **options
        ``embeddings``, ``subjects``, ``samples``, ``persons``, ``subject_folder``, ``labels``,
        ``header``, ``layout``, ``encoding``, ``zero_point``, ``packed`` and ``model``, as the
        command-line options of these names.

    Raises
    ------
    InputError
        If the file is damaged, ambiguous or over a limit.
    """
    how = ReadOptions(labelled=labelled, **options)
    rows = _read(Path(path), how)
    if not rows.as_saved:
        with about(Path(path)):
            require_known_zero(rows.vectors, how)
    return _data_set(Path(path), rows.vectors, rows)


def read_templates(path: PathLike, **options: Any) -> Side:
    """Read rows that may be longer than embeddings, all zeros, or without labels.

    Returns them with the roles of the labels that the file itself holds, such as ``samples``.
    """
    rows = _read(
        Path(path), ReadOptions(labelled=False, max_features=MAX_TEMPLATE_LENGTH, **options)
    )
    bad = ~np.isfinite(rows.vectors).all(axis=1)
    if bad.any():
        raise InputError(f"{path}: row {bad.argmax()} (counting from 0) holds NaN or infinity.")
    labels = _data_set(Path(path), np.ones((len(rows.vectors), 1)), rows)
    return Side(replace(labels, vectors=rows.vectors), set(rows.labels))


def _read(path: Path, options: ReadOptions) -> Rows:
    with about(path):
        rows = _rows(path, options)
        vectors = around_zero(rows.vectors, options)
    return replace(rows, vectors=vectors, model=options.model or rows.model)


def _rows(path: Path, options: ReadOptions) -> Rows:
    kind = kind_of(path)
    path.stat()
    if path.is_dir():
        return read_folder(path, options)
    if kind in TEXT:
        read = read_ark if kind == ".txt" and is_text_archive(path) else read_table
        return rows_of_table(read(path, options), options)
    if kind in TABLES:
        return rows_of_table(TABLES[kind](path, options), options)
    if path.suffix.lower() not in CONTAINERS:
        raise InputError(
            f"this kind of file is not read. Save it as one of {' '.join(CONTAINERS)} "
            f"{' '.join([*TEXT, *TABLES])}; pickles are never loaded."
        )
    with CONTAINERS[kind](path) as arrays:
        options = replace(options, ordered=kind == ".npz")
        return rows_of_arrays(arrays, options, conventional=kind != ".mat")


def _data_set(path: Path, vectors: np.ndarray, rows: Rows) -> Embeddings:
    name = path.resolve().name if path.is_dir() else unpacked(path).stem
    name = os.fsencode(name).decode(errors="backslashreplace")
    labels: dict[str, Any] = {"subjects": None} | rows.labels
    data = Embeddings.create(name, vectors, source=rows.source, columns=rows.columns, **labels)
    flags: dict[str, Any] = dict.fromkeys(rows.made_up, False)
    return replace(data, origin=rows.origin, model=rows.model, **flags)
