"""Pairing the rows of two files that hold the same samples."""

from typing import NamedTuple

import numpy as np

from ..embeddings import Embeddings
from ..errors import InputError
from ..labels import canonical_label


class Side(NamedTuple):
    """The rows of a file, and the roles of the labels that it holds, such as ``samples``."""

    data: Embeddings
    roles: set[str]


def matching_rows(unprotected: Side, protected: Side, by_row: bool = False) -> np.ndarray:
    """For each protected row, the unprotected row of the same sample."""
    ours, theirs = unprotected.data, protected.data
    shared = unprotected.roles & protected.roles
    if "samples" in shared and not by_row:
        rows = _rows_by_sample(ours, theirs)
    elif not by_row and not (protected.roles and np.array_equal(ours.subjects, theirs.subjects)):
        raise InputError(
            "The two files cannot be matched by sample, because not both name their samples. "
            "If their rows are in the same order, say so with --by-row."
        )
    elif len(ours) != len(theirs):
        raise InputError(f"--by-row needs as many rows in each: {len(ours):,} and {len(theirs):,}.")
    else:
        rows = np.arange(len(ours))
    if "subjects" in shared and (differ := ours.subjects[rows] != theirs.subjects).any():
        raise InputError(
            f"Row {differ.argmax()} (counting from 0) of the protected file has another subject "
            "than the unprotected row that it is matched with."
        )
    return rows


def _rows_by_sample(unprotected: Embeddings, protected: Embeddings) -> np.ndarray:
    places = {sample: row for row, sample in enumerate(unprotected.samples.tolist())}
    places = {canonical_label(sample): row for sample, row in places.items()} | places
    wanted = [s if s in places else canonical_label(s) for s in protected.samples.tolist()]
    missing = [sample for sample in wanted if sample not in places]
    if missing:
        raise InputError(
            f"{len(missing):,} protected sample(s), such as {missing[0]!r}, are not in the "
            "unprotected file. If the names differ but the order is the same, use --by-row."
        )
    return np.array([places[sample] for sample in wanted])
