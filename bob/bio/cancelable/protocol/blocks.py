"""What every protocol offers: its pairs, a block at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from .rows import halves

EVERY_BLOCK = slice(0, None, 1)

_LISTED_PROBES = 64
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
    protocol: Protocol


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
