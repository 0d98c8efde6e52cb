"""What a system stores or sends, and how it is handed to a comparator."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ..comparators import FunctionComparator, Sides
from ..protocol import codes, rows_by_code

_TOLERATED_SHARE = 1e-4  # Of symbols: rounding decides near-ties.


@dataclass(frozen=True, eq=False)
class Records:
    """Templates or probes, and the key ID of each; None if all are under one key.

    ``values`` has a row for each sample. Named arrays are the fields of a structured array.
    """

    values: np.ndarray = field(repr=False)
    key_ids: np.ndarray | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.values[rows], None if self.key_ids is None else self.key_ids[rows])


def by_label(
    references: np.ndarray,
    labels: np.ndarray,
    probes: np.ndarray,
    compare: Callable[[Any, np.ndarray, np.ndarray], np.ndarray],
    decides: bool,
) -> Sides:
    """Sides on which the references of each label are scored by ``compare(label, ...)``."""
    layout = [("label", labels.dtype), ("values", references.dtype, references.shape[1:])]
    tagged = np.empty(len(references), layout)
    tagged["label"], tagged["values"] = labels, references

    def each(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        scores = np.empty((len(a), len(b)))
        for rows in rows_by_code(codes(a["label"])):
            scores[rows] = compare(a["label"][rows[0]].item(), a["values"][rows], b)
        return scores

    return Sides(FunctionComparator(each, decides), tagged, probes)


def arrays_of(values: np.ndarray) -> list[np.ndarray]:
    """The named arrays of some records, or else the records themselves."""
    return [values[name] for name in values.dtype.names] if values.dtype.names else [values]


def bits_of(values: np.ndarray) -> int:
    """The size of one record, with whole numbers packed as tightly as these allow."""
    total = 0
    for array in arrays_of(values):
        bits = 8 * array.itemsize
        if array.dtype.kind in "ui":
            bits = max(int(array.max()) - min(int(array.min()), 0), 1).bit_length()
        total += bits * array[:1].size
    return total


def alike(a: np.ndarray, b: np.ndarray, flips: int = 0) -> bool:
    """Whether two sets of records are equal but for rounding, and for ``flips`` further symbols."""
    if a.shape != b.shape or a.dtype != b.dtype:
        return False
    for x, y in zip(arrays_of(a), arrays_of(b), strict=True):
        differ = abs(x - y) > 1e-4 * abs(y).max() if x.dtype.kind == "f" else x != y
        if differ.sum() > _TOLERATED_SHARE * differ.size + flips:
            return False
    return True
