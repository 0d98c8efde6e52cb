"""Folders of SUBJECT/SAMPLE files, as Bob's checkpoints are, or of Parquet parts."""

import glob
import os
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..results import natural_order
from . import names
from .arrays import Array, find_embeddings, matrix_shape
from .arrow import read_parts
from .containers import open_hdf5, open_npy
from .options import ReadOptions, about, check_size
from .rows import Rows, label_rows
from .tables import rows_of_table

_OPENERS = {".npy": open_npy, ".h5": open_hdf5, ".hdf5": open_hdf5}


def read_folder(folder: Path, options: ReadOptions) -> Rows:
    """Read one embedding from each file, in the order of the names: s2 comes before s10."""
    found = _files(folder)
    files = [file for file in found if file.suffix.lower() in _OPENERS]
    if not files:
        parts = _parts(folder, found)
        options = replace(options, ordered=all(len(part.parts) == 1 for part in parts))
        return rows_of_table(read_parts(folder, parts, options), options)
    evident = options.labels is None and options.subject_folder is None
    labels = _labels(files, options) if evident else {}
    features = len(_vector(folder, files[0], options))
    check_size((len(files), features))
    X = np.empty((len(files), features))
    for row, file in zip(X, files, strict=True):
        vector = _vector(folder, file, options)
        if len(vector) != features:
            raise InputError(f"{file} has {len(vector):,} features, but {files[0]} {features:,}.")
        row[:] = vector
    where = f"{len(files):,} files, such as {files[0].as_posix()!r}"
    if labels:
        used = f"{labels['subjects'][0]!s} is the subject of that one"
        return Rows(X, labels, f"embeddings {where}; {used}")
    paths = {"path": Array.of(np.array([file.with_suffix("").as_posix() for file in files]))}
    return label_rows(Array.of(X), where, paths, replace(options, layout="rows"))


def _files(folder: Path) -> list[Path]:
    found = map(Path, glob.iglob("**/*.*", root_dir=folder, recursive=True))
    files = [file for file in found if "__MACOSX" not in file.parts]
    return sorted(files, key=lambda file: [*map(natural_order, file.with_suffix("").parts)])


def _parts(folder: Path, files: list[Path]) -> list[Path]:
    """Spark keeps unfinished parts, and its own notes, under names that start with _."""
    tables = [file for file in files if file.suffix.lower() in (".parquet", ".pq")]
    if parts := [file for file in tables if not any(name[0] == "_" for name in file.parts)]:
        return parts
    extract = f"`cancelable extract {shlex.quote(str(folder))} MODEL -o FILE.npz`"
    if any(names.MEDIA.search(file.name) for file in files):
        raise InputError(
            f"it holds images or recordings, not embeddings. Make those first, with {extract}. "
            "MODEL is an .onnx file, or a Python file with a function embed(paths)."
        )
    raise InputError(
        "found no SUBJECT/SAMPLE.npy, SUBJECT/SAMPLE.h5 or Parquet files in it. Other samples "
        f"become embeddings with {extract}."
    )


def _labels(files: list[Path], options: ReadOptions) -> dict[str, np.ndarray]:
    shallow, deep = (pick(files, key=lambda file: len(file.parts)) for pick in (min, max))
    if len(deep.parts) == 1 and not options.labelled:
        return dict.fromkeys(("subjects", "samples"), np.array([file.stem for file in files]))
    if len(shallow.parts) == 1:
        raise InputError(
            f"{shallow} is in no subject's folder. Lay the files out as SUBJECT/SAMPLE"
            f"{shallow.suffix}, list their subjects with --labels, or name one file."
        )
    level = _subject_level(files, shallow, deep, options)
    return {
        "subjects": np.array([file.parts[level] for file in files]),
        "samples": np.array(["/".join(f.with_suffix("").parts[level + 1 :]) for f in files]),
    }


def _subject_level(files: list[Path], shallow: Path, deep: Path, options: ReadOptions) -> int:
    levels = len(shallow.parts) - 1
    if options.subjects is not None:
        if options.subjects not in [str(level + 1) for level in range(levels)]:
            raise InputError(f"for a folder, --subjects is a level from 1 to {levels}.")
        return int(options.subjects) - 1
    shared = len(Path(os.path.commonpath([file.parent for file in files])).parts)
    if len(deep.parts) - 1 > min(shared + 1, levels):
        raise InputError(
            f"several folders in {deep} could be the subject. Give its level, counting from 1, "
            "as in --subjects 1."
        )
    return levels - 1


def _vector(folder: Path, file: Path, options: ReadOptions) -> np.ndarray:
    with about(file), _OPENERS[file.suffix.lower()](folder / file) as arrays:
        array = arrays[find_embeddings(arrays, options)]
        if matrix_shape(array)[0] != 1:
            raise InputError(f"it has shape {array.shape}, and a sample's file holds one vector.")
        options.check_features(array.size)
        vector = array.load().ravel()
        if not np.isfinite(vector).all():
            raise InputError("it holds NaN or infinity.")
        return vector
