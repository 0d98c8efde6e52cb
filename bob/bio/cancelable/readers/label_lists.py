"""Labels that come in a file of their own."""

from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from . import names
from .containers import npy_array
from .labels import Labels, find_labels
from .options import Options
from .text import Cells, read_cells


def read_label_list(path: Path, counts: list[int], options: Options) -> Labels:
    """Read an ``.npy`` vector, a table, or a text file with one subject on each line."""
    options = replace(options, labelled=True)
    if path.suffix.lower() == ".npy":
        return find_labels({"subjects": npy_array(path)}, counts, options)
    is_table = path.suffix.lower() in (".csv", ".tsv")
    delimiters = "\t;," if is_table else "\t;, " if options.subjects else ""
    cells = read_cells(path, options, delimiters)
    table = cells.table(_has_header(cells, counts, options))
    arrays = table.arrays(list(table.columns))
    if table.rows not in counts:
        hint = " If its first line is a title, say so with --header."
        raise InputError(
            f"{table.rows:,} labels for {counts[0]:,} embeddings."
            + (hint if table.rows - 1 in counts else "")
        )
    if len(arrays) == 1 and options.subjects is None:
        options = replace(options, subjects=next(iter(arrays)))
    return find_labels(arrays, counts, options)


def _has_header(cells: Cells, counts: list[int], options: Options) -> bool:
    if options.header is not None and cells.rows - options.header in counts:
        return options.header
    first = cells.first_row()
    named = bool(names.usual_labels(first)) or options.subjects in first or "" in first
    if cells.rows in counts:  # Either all are labels, or a header hides that one is missing.
        return bool(names.usual(first, ("subject", "label"))) and not cells.repeats(first[0])
    return named
