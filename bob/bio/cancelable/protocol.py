"""Who is compared with whom, and under which keys."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError

SCENARIOS = ("normal", "stolen", "per-sample")

_ROWS_UNDER_ONE_KEY = 8192

Labels = TypeVar("Labels", Sequence[str], np.ndarray)


def key_ids(scenario: str, subjects: Labels, samples: Labels) -> Labels | None:
    """Each row's key ID in a scenario; None puts all rows under one key."""
    if scenario not in SCENARIOS:
        raise InputError(f"scenario must be one of {', '.join(SCENARIOS)}, not {scenario!r}.")
    return {"normal": subjects, "stolen": None, "per-sample": samples}[scenario]


def split_rows(scenario: str, subjects: ArrayLike, keys: int) -> list[np.ndarray]:
    """Split the rows into tasks of similar cost, with about ``keys`` fresh keys in each.

    A subject who has a key of their own stays whole, so that the key is drawn once.
    """
    numbers = codes(subjects)
    tasks = np.arange(len(numbers)) // (_ROWS_UNDER_ONE_KEY if scenario == "stolen" else keys)
    if scenario == "normal":
        sizes = np.bincount(numbers)
        tasks = ((np.cumsum(sizes) - sizes) // (4 * keys))[numbers]
    return [rows for rows in rows_by_code(tasks) if len(rows)]


def codes(labels: ArrayLike) -> np.ndarray:
    """Number labels in order of first appearance, so that their spelling changes nothing."""
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


class Pairs:
    """The unordered pairs of a labelled data set.

    Mated pairs are all pairs of rows of one subject. Non-mated pairs join rows of different
    persons: each subject's first row under ``"paper"``, and every row under ``"all"``.
    With ``folds``, a number for each row, they also stay within a fold.

    Attributes
    ----------
    subjects, persons
        Each row's labels as numbers.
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
        self.subjects = codes(subjects)
        self.persons = self.subjects if persons is None else codes(persons)
        first = np.unique(self.subjects, return_index=True)[1]
        self.rivals = first if kind == "paper" else np.arange(len(self.subjects))
        self.n_subjects = len(first)
        self.n_mated = _pairs_within(self.subjects)
        self._folds = np.zeros_like(self.subjects) if folds is None else folds
        within_folds = _pairs_within(self._folds[self.rivals])
        self.n_non_mated = within_folds - _pairs_within(self.persons[self.rivals])

    def rivals_by_fold(self) -> list[np.ndarray]:
        """The sets of rows within which non-mated pairs are made."""
        folds = self._folds[self.rivals]
        return [self.rivals[folds == fold] for fold in np.unique(folds)]

    def earlier_partners(self) -> Iterator[np.ndarray]:
        """For each row in turn, the earlier rows that it is paired with."""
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


def halves(persons: ArrayLike, seed: int) -> np.ndarray:
    """0 or 1 for each row: a seeded split of the persons into two folds."""
    numbers = codes(persons)
    return (np.random.default_rng(seed).permutation(numbers.max() + 1) % 2)[numbers]


def rows_by_code(numbers: np.ndarray) -> list[np.ndarray]:
    """The ascending rows of each of the codes 0, 1, 2, ..."""
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def _pairs_within(numbers: np.ndarray) -> int:
    sizes = np.bincount(numbers)
    return int((sizes * (sizes - 1) // 2).sum())
