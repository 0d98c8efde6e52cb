"""Labels that come in a file of their own."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from . import names
from .arrays import Arrays
from .columns import Table
from .joining import join
from .labels import Labels, are_files, assign_roles, check_count, load_columns
from .options import ReadOptions
from .sources import CONTAINERS, TABLES
from .streams import kind_of
from .text import Cells, read_cells


def read_label_list(
    path: Path, own: Arrays, counts: list[int], options: ReadOptions
) -> tuple[Labels, str]:
    """The list's labels beside the embeddings' ``own`` columns, and how they were paired."""
    wanted = options.samples
    shared = wanted if wanted in own and not str(wanted).isdigit() else None
    ours = load_columns(own, counts, ReadOptions(samples=shared, labels=path))
    theirs = _columns(path, ours, counts, replace(options, labelled=True, labels=None), shared)
    rows = len(next(iter(theirs.columns.values())))
    if joined := join(ours, theirs):
        order, name = joined
        columns = {title: text[order] for title, text in theirs.columns.items()}
        theirs = Labels(columns, theirs.roles | {"samples": name})
    elif not options.ordered:
        raise InputError("the embeddings' format keeps no order, so this list must name samples.")
    elif rows not in counts:
        hint = " If its first line is a title, say so with --header." if rows - 1 in counts else ""
        raise InputError(f"{rows:,} labels for {counts[0]:,} embeddings.{hint}")
    free = [name for name in theirs.columns if name not in theirs.roles.values()]
    if len(free) == 1 and "subjects" not in theirs.roles:
        role = "subjects" if options.subject_folder is None else "samples"
        alone = len(theirs.columns) == 1 or not names.usual(free, names.ATTRIBUTES)
        if alone and (role == "samples" or not are_files(theirs.columns[free[0]])):
            theirs = Labels(theirs.columns, {role: free[0]} | theirs.roles)
    theirs = assign_roles(theirs, replace(options, labelled=True))
    how = f"joined by {joined[1]!r}" if joined else "row by row"
    return _merged(ours, theirs), f"{path.name}, {how}"


def _merged(ours: Labels, theirs: Labels) -> Labels:
    rows = len(theirs.columns[theirs.roles["subjects"]])
    columns = {name: text for name, text in ours.columns.items() if len(text) == rows}
    roles = dict(theirs.roles)
    own = [*ours.roles.values(), *names.usual(columns, names.SAMPLES)]
    if own and "samples" not in roles and own[0] not in theirs.columns:
        roles["samples"] = own[0]
    return Labels(columns | theirs.columns, roles)


def _columns(
    path: Path, ours: Labels, counts: list[int], options: ReadOptions, shared: str | None
) -> Labels:
    def load(arrays: Arrays, sizes: list[int]) -> Labels:
        samples = None if shared and shared not in arrays else options.samples
        found = load_columns(arrays, sizes, replace(options, samples=samples))
        if not found.columns:
            raise InputError("found no list of labels in it.")
        return found

    kind = kind_of(path)
    if kind in CONTAINERS:
        with CONTAINERS[kind](path) as arrays:
            lists = [array.size for array in arrays.values() if len(array.axes) == 1]
            for name in arrays if len(arrays) == 1 else ():
                check_count(name, arrays[name], counts)
            return load(arrays, [n for n in counts if n in lists][:1] or [max(lists, default=1)])
    table = TABLES[kind](path, options) if kind in TABLES else _text(path, ours, counts, options)
    return load(table.arrays(list(table.columns)), [table.rows])


def _text(path: Path, ours: Labels, counts: list[int], options: ReadOptions) -> Table:
    known = {name for text in ours.columns.values() for name in text.tolist()}
    if kind_of(path) in (".csv", ".tsv"):
        cells = read_cells(path, options, "\t;,")
    else:
        cells = read_cells(path, options, "")
        if options.subjects or _has_fields(cells.flat.to_pylist(), known):
            cells = read_cells(path, options, "\t;, ")
    return cells.table(_has_header(cells, counts, options))


def _has_fields(lines: list[str], known: set[str]) -> bool:
    """Whether lines are ``SAMPLE SUBJECT``, as in utt2spk, and not names such as ``Ann Lee``."""
    if len(set(lines)) < 0.9 * len(lines):
        return False
    fields = [re.split(r"[\s;,]+", line) for line in lines]
    if sum(len(f) > 1 for f in fields) < 0.9 * len(lines):
        return False
    ends = [np.array([cells[end] for cells in fields]) for end in (0, -1)]
    if "\t" in lines[-1] or any(are_files(end[1:]) or known & set(end) for end in ends):
        return True
    if any(1 < len(set(end[1:])) < len(lines) - 1 for end in ends):
        raise InputError(
            f"{lines[-1]!r} could be one subject or several columns. Name the subjects' column, "
            "as in --subjects 2, or for whole lines call the file .csv."
        )
    return False


def _has_header(cells: Cells, counts: list[int], options: ReadOptions) -> bool:
    if options.header is not None and (cells.width > 1 or cells.rows - options.header in counts):
        return options.header
    first = cells.first_row()
    titles = names.usual_labels(first)
    if cells.rows in counts:  # Either all are labels, or a header hides that one is missing.
        sure = titles if cells.width > 1 else names.usual(first, ("subject", "label"))
        return bool(sure) and not cells.repeats(sure[0])
    return bool(titles) or options.subjects in first or "" in first
