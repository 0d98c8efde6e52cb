"""From the arrays of a file to rows with their labels."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..embeddings import COLUMN_PREFIX
from ..errors import InputError
from .arrays import Array, Arrays, find_embeddings, matrix_shape
from .label_lists import read_label_list
from .labels import Labels, as_text, find_labels
from .options import Options, about, check_size


@dataclass(frozen=True)
class Rows:
    """What a file holds, before its values are checked."""

    vectors: np.ndarray
    labels: Labels
    source: str = ""
    columns: Labels = field(default_factory=dict)
    made_up: tuple[str, ...] = ()


def rows_of_arrays(arrays: Arrays, options: Options, *, conventional: bool = True) -> Rows:
    """Pick the embeddings and their labels out of a file's arrays."""
    name = find_embeddings(arrays, options)
    others = {other: array for other, array in arrays.items() if other != name}
    group = name.rpartition("/")[0]
    siblings = {n: a for n, a in others.items() if n.rpartition("/")[0] == group}
    if group and siblings and not any((options.subjects, options.samples, options.persons)):
        others = siblings  # test/embeddings goes with test/labels
    rows = label_rows(arrays[name], others, options, conventional=conventional)
    if "source" in arrays and arrays["source"].shape == ():
        columns = {
            n.removeprefix(COLUMN_PREFIX): as_text(a)
            for n, a in arrays.items()
            if n.startswith(COLUMN_PREFIX)
        }
        made_up = tuple(n for n in ("labelled", "named") if n in arrays and not arrays[n].load())
        source = str(as_text(arrays["source"])[0])
        return replace(rows, source=source, columns=columns, made_up=made_up)
    return rows


def label_rows(
    matrix: Array, others: Arrays, options: Options, *, conventional: bool = True
) -> Rows:
    """Load a matrix with one sample in each row.

    The number of labels tells rows from columns. Where it cannot, samples are in rows if the
    format has that convention.
    """
    shape = matrix_shape(matrix)
    check_size(shape)
    counts = dict(zip(("rows", "columns"), shape, strict=True))
    if options.layout is not None:
        counts = {options.layout: counts[options.layout]}
    options.check_features(matrix.size // max(counts.values()))
    labels = _labels(others, list(counts.values()), options)
    layouts = [name for name, n in counts.items() if all(len(v) == n for v in labels.values())]
    if len(layouts) > 1 and not conventional and 1 not in shape:
        raise InputError(
            f"the samples of its {shape[0]:,} x {shape[1]:,} matrix could be in rows or in "
            "columns; say which with --layout rows or --layout columns."
        )
    options.check_features(matrix.size // counts[layouts[0]])
    vectors = matrix.load().reshape(shape)
    return Rows(vectors if layouts[0] == "rows" else vectors.T, labels)


def _labels(arrays: Arrays, counts: list[int], options: Options) -> Labels:
    if options.labels is None:
        return find_labels(arrays, counts, options)
    path = Path(options.labels)
    with about(path):
        return read_label_list(path, counts, options)
