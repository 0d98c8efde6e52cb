"""One way in for every format."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.files import PathLike
from ..embeddings import Embeddings
from ..errors import MAX_TEMPLATE_LENGTH, InputError
from .containers import open_hdf5, open_npy, open_npz
from .folders import read_folder
from .matching import Side
from .matlab import open_mat
from .options import Options, about
from .rows import Rows, rows_of_arrays
from .tables import read_parquet, read_text

_CONTAINERS = {
    ".npz": open_npz,
    ".npy": open_npy,
    ".h5": open_hdf5,
    ".hdf5": open_hdf5,
    ".hdf": open_hdf5,
    ".mat": open_mat,
}
_TABLES = {
    ".csv": read_text,
    ".tsv": read_text,
    ".txt": read_text,
    ".parquet": read_parquet,
    ".pq": read_parquet,
}


def read_embeddings(path: PathLike, *, labelled: bool = True, **options: Any) -> Embeddings:
    """Read labelled embeddings from a file or a folder.

    Parameters
    ----------
    path
        An ``.npz``, ``.npy``, CSV, TSV, Parquet, HDF5 or MATLAB file, or a folder of
        ``SUBJECT/SAMPLE.npy`` or ``.h5`` files. Its stem names the data set.
    labelled
        If false, the file may lack subjects; each row is then its own, named by its number.
    **options
        ``embeddings``, ``subjects``, ``samples``, ``persons``, ``labels``, ``header``,
        ``layout`` and ``encoding``, as the command-line options of these names.

    Raises
    ------
    InputError
        If the file is damaged, ambiguous or over a limit.
    """
    rows = _read(Path(path), Options(labelled=labelled, **options))
    return _data_set(Path(path), rows.vectors, rows)


def read_templates(path: PathLike, **options: Any) -> Side:
    """Read rows that may be longer than embeddings, all zeros, or without labels.

    Returns them with the roles of the labels that the file itself holds, such as ``samples``.
    """
    rows = _read(Path(path), Options(labelled=False, max_features=MAX_TEMPLATE_LENGTH, **options))
    bad = ~np.isfinite(rows.vectors).all(axis=1)
    if bad.any():
        raise InputError(f"{path}: row {bad.argmax()} (counting from 0) holds NaN or infinity.")
    labels = _data_set(Path(path), np.ones((len(rows.vectors), 1)), rows)
    return Side(replace(labels, vectors=rows.vectors), set(rows.labels))


def _read(path: Path, options: Options) -> Rows:
    suffix = path.suffix.lower()
    with about(path):
        path.stat()
        if path.is_dir():
            return read_folder(path, options)
        if suffix in _TABLES:
            return _TABLES[suffix](path, options)
        if suffix not in _CONTAINERS:
            raise InputError(
                f"this kind of file is not read. Save it as one of {' '.join(_CONTAINERS)} "
                f"{' '.join(_TABLES)}; pickles are never loaded."
            )
        with _CONTAINERS[suffix](path) as arrays:
            return rows_of_arrays(arrays, options, conventional=suffix != ".mat")


def _data_set(path: Path, vectors: np.ndarray, rows: Rows) -> Embeddings:
    name = path.resolve().name if path.is_dir() else path.stem
    labels: dict[str, Any] = {"subjects": None} | rows.labels
    data = Embeddings.create(name, vectors, source=rows.source, columns=rows.columns, **labels)
    flags: dict[str, Any] = dict.fromkeys(rows.made_up, False)
    return replace(data, **flags)
