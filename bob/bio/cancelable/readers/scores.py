"""Scores: Bob's CSV and four- and five-column files, and plain lists."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._runtime.files import PathLike
from ..errors import InputError
from ..labels import canonical_labels
from . import names
from .columns import Table, numbers
from .containers import npy_array
from .options import ReadOptions, about
from .text import read_cells

_FAILED = r"(?i)^(-?nan|none|)$"


class ScoreList(NamedTuple):
    """The scores of a file, in which NaN is a failure to acquire."""

    non_mated: np.ndarray
    mated: np.ndarray


def read_scores(
    path: PathLike, encoding: str = ReadOptions.encoding, tell: Callable[[str], None] | None = None
) -> ScoreList:
    """Read a Bob score file: CSV, or four or five columns. ``tell`` hears which were used."""
    with about(Path(path)):
        cells = read_cells(Path(path), ReadOptions(encoding=encoding))
        header = bool(names.usual(cells.first_row(), ("score",)))
        table = cells.table(header)
        reference, probe, score = _named_columns(table) if header else _numbered_columns(table)
        values = _values(table, score)
        for name in (reference, probe):
            if (row := pc.index(table.columns[name], "").as_py()) >= 0:
                raise InputError(f"{table.place(row, name)} names no subject.")
        both = pa.concat_arrays([table.columns[reference], table.columns[probe]])
        coded = both.dictionary_encode()
        spellings = canonical_labels(np.array(coded.dictionary.to_pylist()))
        subjects = np.unique(spellings, return_inverse=True)[1][coded.indices.to_numpy()]
        mated = subjects[: table.rows] == subjects[table.rows :]
        if tell:
            tell(f"Read {path}: scores {score!r}, mated where {reference!r} is {probe!r}")
        return ScoreList(values[~mated], values[mated])


def read_score_list(path: PathLike, encoding: str = ReadOptions.encoding) -> np.ndarray:
    """Read an ``.npy`` vector, or a text file with one score on each line."""
    path = Path(path)
    with about(path):
        if path.suffix.lower() == ".npy":
            array = npy_array(path)
            if not array.numeric or len(array.axes) > 1:
                raise InputError("it must hold one vector of numbers.")
            if np.isinf(values := array.load().ravel().astype(float)).any():
                raise InputError("it holds an infinite score.")
            return values
        cells = read_cells(path, ReadOptions(encoding=encoding), "\t;")
        table = cells.table(bool(names.usual(cells.first_row(), ("score", "mated", "nonmated"))))
        if cells.width > 1:
            raise InputError(f"it has {cells.width} columns, and a list has one score a line.")
        return _values(table, next(iter(table.columns)))


def _named_columns(table: Table) -> list[str]:
    for word in ("subjectid", "referenceid"):  # Older versions of Bob wrote the second.
        wanted = (f"bioref{word}", f"probe{word}", "score")
        found = [names.usual(table.columns, (name,)) for name in wanted]
        if all(found):
            return [candidates[0] for candidates in found]
    raise InputError("Bob's CSV needs the columns bio_ref_subject_id, probe_subject_id and score.")


def _numbered_columns(table: Table) -> list[str]:
    if len(table.columns) not in (4, 5):
        raise InputError(
            f"it has {len(table.columns)} column(s) and none named score, so it is neither Bob's "
            "CSV nor its four- or five-column format. Give plain lists with --mated and "
            "--non-mated."
        )
    reference, *_, probe, _, score = table.columns
    if (row := pc.index(table.columns[score], "").as_py()) >= 0:
        raise InputError(f"{table.place(row, score)} has no score.")
    return [reference, probe, score]


def _values(table: Table, name: str) -> np.ndarray:
    column = table.columns[name]
    values = numbers(column)
    bad = ~np.isfinite(values) & ~np.asarray(pc.match_substring_regex(column, _FAILED))
    if bad.any():
        place = table.place(int(bad.argmax()), name)
        raise InputError(f"{place} is neither a finite score nor NaN.")
    table.check_decimal_marks([name])
    return values
