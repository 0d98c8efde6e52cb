"""The paper's pairs, and all pairs."""

import copy
from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .blocks import EVERY_BLOCK, Block, Listed, Protocol
from .rows import codes, rows_by_code

_ROWS, _COLUMNS = 512, 512
_ALIKE_ROWS = 64
_SPARING_PAIRS = 2048


class Pairs(Protocol):
    """The unordered pairs of a labelled data set. The earlier row of a pair is its reference.

    Mated pairs are all pairs of rows of one subject. Non-mated pairs join rows of different
    persons: each subject's first row under ``"paper"``, and every row under ``"all"``.
    With ``folds``, a number for each row, they also stay within a fold.

    Attributes
    ----------
    rivals
        The rows that take part in non-mated pairs, ascending.
    """

    def __init__(
        self,
        subjects: ArrayLike,
        persons: ArrayLike | None = None,
        kind: Literal["paper", "all"] | str = "paper",
        folds: np.ndarray | None = None,
    ) -> None:
        if kind not in ("paper", "all"):
            raise InputError(f"pairs must be 'paper' or 'all', not {kind!r}.")
        self.kind, self.subjects = kind, codes(subjects)
        self.persons = self.subjects if persons is None else codes(persons)
        self._folds = np.zeros_like(self.subjects) if folds is None else folds
        self._sparing = False
        self._choose(np.arange(len(self.subjects)))

    def among(self, mask: np.ndarray) -> Self:
        return copy.copy(self)._choose(self.rows[mask[self.rows]], self.rivals[mask[self.rivals]])

    def within(self, mask: np.ndarray) -> Self:
        return copy.copy(self)._choose(self.rows[mask[self.rows]])

    def mates(self) -> np.ndarray:
        """The rows that take part in mated pairs."""
        subjects = self.subjects[self.rows]
        return self.rows[np.bincount(subjects)[subjects] > 1]

    def rivals_by_fold(self) -> list[np.ndarray]:
        """The sets of rows within which non-mated pairs are made."""
        folds = self._folds[self.rivals]
        return [self.rivals[folds == fold] for fold in np.unique(folds)]

    def sparing(self) -> Self:
        pairs = copy.copy(self)
        pairs._sparing = True
        return pairs

    def blocks(self, mated: bool, share: slice = EVERY_BLOCK) -> Iterator[Block | Listed]:
        if not self._sparing:
            return self._matrices(mated, share)
        lists = chain.from_iterable(map(_as_lists, self._matrices(mated, EVERY_BLOCK)))
        return islice(lists, share.start, None, share.step)

    def _matrices(self, mated: bool, share: slice) -> Iterator[Block]:
        if mated:
            mates = self.mates()
            order = mates[self.subjects[mates].argsort(kind="stable")]
            labels = self.subjects[order].astype(np.int32)
            ends = labels.searchsorted(labels, side="right")
            for top in range(0, len(order), _ALIKE_ROWS)[share]:
                rows = slice(top, top + _ALIKE_ROWS)
                yield from _against_later(order, rows, ends[rows][-1], labels, np.equal)
            return
        for order in self.rivals_by_fold():
            labels = self.persons[order].astype(np.int32)
            for top in range(0, len(order), _ROWS)[share]:
                rows = slice(top, top + _ROWS)
                yield from _against_later(order, rows, len(order), labels, np.not_equal)

    def earlier_partners(self) -> Iterator[np.ndarray]:
        """For each row in turn, the earlier rows that it is paired with, as Bob lists them."""
        own, rivals = rows_by_code(self.subjects), set(self.rivals.tolist())
        for row, subject in enumerate(self.subjects):
            partners = own[subject][: own[subject].searchsorted(row)]
            if row in rivals:
                earlier = self.rivals[: self.rivals.searchsorted(row)]
                apart = self.persons[earlier] != self.persons[row]
                partners = np.r_[
                    partners, earlier[apart & (self._folds[earlier] == self._folds[row])]
                ]
            yield partners

    def _choose(self, rows: np.ndarray, rivals: np.ndarray | None = None) -> Self:
        first = np.unique(self.subjects[rows], return_index=True)[1]
        if rivals is None:
            rivals = np.sort(rows[first]) if self.kind == "paper" else rows
        self.rows, self.rivals, self.n_subjects = rows, rivals, len(first)
        self.n_mated = _pairs_within(self.subjects[rows])
        self.n_non_mated = _pairs_within(self._folds[rivals]) - _pairs_within(self.persons[rivals])
        return self


def _against_later(
    order: np.ndarray, rows: slice, end: int, labels: np.ndarray, relation: np.ufunc
) -> Iterator[Block]:
    """Some rows against the later ones up to an end, where their labels are so related."""
    for left in range(rows.start, end, _COLUMNS):
        columns = slice(left, min(left + _COLUMNS, end))
        chosen = relation.outer(labels[rows], labels[columns])
        if left < rows.start + len(chosen):
            chosen = np.triu(chosen, rows.start - left + 1)
        yield Block(order, order, rows, columns, chosen)


def _as_lists(block: Block) -> Iterator[Listed]:
    rows, columns = np.nonzero(np.asarray(block.chosen))
    references, probes = block.references[block.rows][rows], block.probes[block.columns][columns]
    for start in range(0, len(rows), _SPARING_PAIRS):
        yield Listed(*(side[start : start + _SPARING_PAIRS] for side in (references, probes)))


def _pairs_within(numbers: np.ndarray) -> int:
    sizes = np.bincount(numbers)
    return int((sizes * (sizes - 1) // 2).sum())
