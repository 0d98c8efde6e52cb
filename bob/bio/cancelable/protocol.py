"""Who is compared with whom."""

import copy
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError

EVERY_BLOCK = slice(0, None, 1)

_ROWS, _COLUMNS = 512, 512
_ALIKE_ROWS = 64
_LISTED_PROBES = 64
_SPARING_PAIRS = 2048
_SCORES_AT_ONCE = 2**21


class Block(NamedTuple):
    """The references ``references[rows]`` against the probes ``probes[columns]``.

    Both arrays hold row numbers. Consecutive blocks share them where they can, so that a
    comparator prepares those rows once. ``chosen`` marks the pairs that count; None is all.
    """

    references: np.ndarray
    probes: np.ndarray
    rows: slice
    columns: slice
    chosen: np.ndarray | None = None


class Listed(NamedTuple):
    """A block that is a list: the row ``references[i]`` against the row ``probes[i]``."""

    references: np.ndarray
    probes: np.ndarray


class Split(NamedTuple):
    """A mask of the rows that a trained scheme learns from, and the pairs that it then scores."""

    training: np.ndarray
    protocol: "Protocol"


class Protocol:
    """Mated and non-mated pairs of the rows of one data set.

    Attributes
    ----------
    subjects, persons
        Each row's labels as numbers.
    rows
        The rows that may take part, ascending.
    pair_cost
        How long a pair takes, against one in a large matrix of bits.
    """

    subjects: np.ndarray
    persons: np.ndarray
    rows: np.ndarray
    n_mated: int
    n_non_mated: int
    pair_cost = 1

    def blocks(self, mated: bool, share: slice = EVERY_BLOCK) -> Iterator[Block | Listed]:
        """The pairs of one kind. The blocks do not depend on how they are shared out."""
        raise NotImplementedError

    def among(self, mask: np.ndarray) -> Self:
        """Those of the pairs whose two rows are both marked."""
        raise NotImplementedError

    def within(self, mask: np.ndarray) -> Self:
        """The protocol that the marked rows would have if they were the whole data set."""
        return self.among(mask)

    def splits(self, seed: int) -> list[Split]:
        """How to evaluate a trained scheme when there are no other persons to train it on."""
        half = halves(self.persons, seed)
        return [Split(half != own, self.among(half == own)) for own in (0, 1)]

    def sparing(self) -> Self:
        """The same pairs, in blocks that hold no other pair: for a comparison that is slow."""
        return self

    def digest(self) -> str:
        """What the pairs depend on, beside the data and the options."""
        return ""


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


def every_pair(n_references: int, n_probes: int, earlier_only: bool = False) -> Iterator[Block]:
    """Each probe against every reference, or against those with a lower number."""
    references, probes = np.arange(n_references), np.arange(n_probes)
    step = max(_SCORES_AT_ONCE // max(n_references, 1), 1)
    for left in range(0, n_probes, step):
        columns = slice(left, min(left + step, n_probes))
        rows = slice(0, columns.stop if earlier_only else n_references)
        chosen = references[rows, None] < probes[columns] if earlier_only else None
        yield Block(references, probes, rows, columns, chosen)


def listed_partners(partners: Sequence[np.ndarray]) -> Iterator[Block]:
    """Each probe against the references that are listed for it."""
    for left in range(0, len(partners), _LISTED_PROBES):
        wanted = partners[left : left + _LISTED_PROBES]
        needed, places = np.unique(np.concatenate(wanted), return_inverse=True)
        chosen = np.zeros((len(needed), len(wanted)), bool)
        chosen[places, np.repeat(np.arange(len(wanted)), [len(own) for own in wanted])] = True
        probes = np.arange(left, left + len(wanted))
        yield Block(needed, probes, slice(0, len(needed)), slice(0, len(probes)), chosen)


def codes(labels: ArrayLike) -> np.ndarray:
    """Number labels in order of first appearance, so that their spelling changes nothing."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def halves(persons: ArrayLike, seed: int) -> np.ndarray:
    """0 or 1 for each row: a seeded split of the persons into two folds."""
    return dealt(persons, seed, 2)


def dealt(persons: ArrayLike, seed: int, folds: int) -> np.ndarray:
    """For each row, the number of the fold that its person is dealt into."""
    numbers = codes(persons)
    return (np.random.default_rng(seed).permutation(numbers.max() + 1) % folds)[numbers]


def rows_by_code(numbers: np.ndarray) -> list[np.ndarray]:
    """The ascending rows of each of the codes 0, 1, 2, ..."""
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def spread_over_persons(rows: np.ndarray, persons: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """Up to ``limit`` of the rows, from as many persons as possible."""
    order = np.random.default_rng([seed, 2]).permutation(len(rows))
    return np.sort(rows[order[np.argsort(turns(persons[order]), kind="stable")[:limit]]])


def turns(labels: np.ndarray) -> np.ndarray:
    """How often each label has occurred before."""
    counts = np.empty(len(labels), int)
    for places in rows_by_code(codes(labels)):
        counts[places] = np.arange(len(places))
    return counts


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
