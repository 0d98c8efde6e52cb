"""The names under which a store keeps its subjects, and the rows that claim each."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..labels import FLOAT, tidy_labels

AS_TEXT = "text"
"""A header's ``names``. Without it, a store has one spelling of each number: 1.10 is 1.1."""

_SURROGATE = re.compile("[\ud800-\udfff]")


def names_of(subjects: ArrayLike, as_text: bool) -> np.ndarray:
    """The subjects as the store spells them."""
    names = tidy_labels(subjects, None if as_text else _shortest)
    if _SURROGATE.search("".join(names.ravel().tolist())):
        raise InputError("A subject's name is not text in UTF-8.")
    return names


class Claims:
    """Rows by their subject. The subjects are numbered in order of name, as the file's index is."""

    def __init__(self, names: np.ndarray, n_rows: int) -> None:
        if names.shape != (n_rows,) or (names == "").any():
            raise InputError(
                f"subjects must be a list with a name for each of the {n_rows:,} rows."
            )
        self.order = names.argsort(kind="stable")
        ordered = names[self.order]
        self.starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        self.names = ordered[self.starts]
        self.sizes = np.diff(self.starts, append=n_rows)

    def rows(self, subject: int) -> np.ndarray:
        return self.order[self.starts[subject] :][: self.sizes[subject]]

    def among(self, kept: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """The names with those of their rows that are marked, if there are any."""
        if kept.all():
            return iter(self)
        some = ((name, rows[kept[rows]]) for name, rows in self)
        return ((name, rows) for name, rows in some if len(rows))

    def __iter__(self) -> Iterator[tuple[str, np.ndarray]]:
        ends = pairwise([*self.starts.tolist(), len(self.order)])
        rows = (self.order[start:end] for start, end in ends)
        return zip(self.names.tolist(), rows, strict=True)


def _shortest(name: str) -> str:
    if not FLOAT.fullmatch(name):
        return name
    digits = format(Decimal(name.replace(",", ".")), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
