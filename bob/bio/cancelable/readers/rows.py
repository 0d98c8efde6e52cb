"""From the arrays of a file to rows with their labels."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..embeddings import COLUMN_PREFIX
from ..errors import InputError
from . import names
from .arrays import Array, Arrays, find_embeddings, matrix_shape
from .dictionaries import entries_of, stack
from .label_lists import read_label_list
from .labels import Columns, as_text, find_labels
from .options import ReadOptions, about, check_size


@dataclass(frozen=True)
class Rows:
    """What a file holds, before its values are checked. ``labels`` are by role.

    Rows are ``as_saved`` if this package wrote them, and knew of no model that they came from.
    """

    vectors: np.ndarray
    labels: Columns
    origin: str
    columns: Columns = field(default_factory=dict)
    source: str = ""
    made_up: tuple[str, ...] = ()
    model: str = ""
    as_saved: bool = False


def rows_of_arrays(arrays: Arrays, options: ReadOptions, *, conventional: bool = True) -> Rows:
    """Pick the embeddings and their labels out of a file's arrays."""
    if entries := entries_of(arrays, options):
        matrix, keys = stack(entries, options)
        where = f"{len(entries):,} arrays, such as {next(iter(entries))!r}"
        return label_rows(matrix, where, keys, replace(options, layout="rows"))
    options = replace(options, ordered=True)  # The rows of one matrix are.
    name = find_embeddings(arrays, options)
    others = {other: array for other, array in arrays.items() if other != name}
    if "source" in arrays and arrays["source"].shape == ():
        return _own_rows(name, arrays[name], others, options)
    group = name.rpartition("/")[0]
    siblings = {n: a for n, a in others.items() if n.rpartition("/")[0] == group}
    if group and siblings and not any((options.subjects, options.samples, options.persons)):
        others = siblings  # test/embeddings goes with test/labels
    return label_rows(arrays[name], repr(name), others, options, conventional=conventional)


def _own_rows(name: str, matrix: Array, others: Arrays, options: ReadOptions) -> Rows:
    """The file of ``Embeddings.save``, whose other columns have a role only if an option says."""
    extra = {n.removeprefix(COLUMN_PREFIX): n for n in others if n.startswith(COLUMN_PREFIX)}
    asked = {getattr(options, role) for role in names.ROLES}
    arrays = {n: a for n, a in others.items() if n not in extra.values()}
    arrays = {n: others[extra[n]] for n in extra.keys() & asked} | arrays
    made_up = [n for n in ("labelled", "named") if n in others and not others[n].load().all()]
    if options.subjects or options.labels or options.subject_folder:
        made_up = [flag for flag in made_up if flag != "labelled"]
    rows = label_rows(matrix, repr(name), arrays, options)
    columns = rows.columns | {n: as_text(others[stored]) for n, stored in extra.items()}
    source, model = (str(as_text(others[n])[0]) if n in others else "" for n in ("source", "model"))
    rows = replace(rows, source=source, model=model, as_saved=not model)
    return replace(rows, columns=columns, made_up=tuple(made_up))


def label_rows(
    matrix: Array, where: str, others: Arrays, options: ReadOptions, *, conventional: bool = True
) -> Rows:
    """Load a matrix, which was found ``where``, with one sample in each row.

    The number of labels tells rows from columns. Where it cannot, samples are in rows if the
    format has that convention.
    """
    shape = matrix_shape(matrix)
    check_size(shape)
    counts = dict(zip(("rows", "columns"), shape, strict=True))
    if options.layout is not None:
        counts = {options.layout: counts[options.layout]}
    options.check_features(matrix.size // max(counts.values()))
    if options.labels is None:
        found, listed = find_labels(others, list(counts.values()), _keyed(others, options)), ""
    else:
        with about(path := Path(options.labels)):
            found, listed = read_label_list(path, others, list(counts.values()), options)
    labels = {role: found.columns[name] for role, name in found.roles.items()}
    layouts = [name for name, n in counts.items() if all(len(v) == n for v in labels.values())]
    if len(layouts) > 1 and not conventional and 1 not in shape:
        raise InputError(
            f"the samples of its {shape[0]:,} x {shape[1]:,} matrix could be in rows or in "
            "columns; say which with --layout rows or --layout columns."
        )
    rows = counts[layouts[0]]
    options.check_features(matrix.size // rows)
    vectors = matrix.load().reshape(shape)
    used = [f"{role} {found.roles[role]!r}" for role in names.ROLES if role in found.roles]
    origin = f"embeddings {where}{' (a sample in each column)' * (layouts[0] == 'columns')}; "
    origin += (", ".join(used) or "no labels") + (f" ({listed})" if listed else "")
    rest = {n: v for n, v in found.columns.items() if n not in found.roles.values()}
    columns = {name: text for name, text in rest.items() if len(text) == rows}
    return Rows(vectors if layouts[0] == "rows" else vectors.T, labels, origin, columns)


def _keyed(others: Arrays, options: ReadOptions) -> ReadOptions:
    """The keys of a dictionary are its subjects if some have several rows, and name no files."""
    if list(others) != ["key"] or options.subjects or options.subject_folder is not None:
        return options
    keys = as_text(others["key"]).tolist()
    by_subject = len(set(keys)) < 0.9 * len(keys) and not any(map(names.FILE.search, keys))
    return replace(options, subjects="key") if by_subject else options
