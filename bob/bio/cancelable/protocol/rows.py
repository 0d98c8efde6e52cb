"""Rows by their labels: numbering, grouping and dealing them out."""

import numpy as np
from numpy.typing import ArrayLike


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
