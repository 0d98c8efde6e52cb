"""Labelled embeddings in memory, and the package's own file for them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._runtime.files import PathLike, atomic
from .errors import MAX_FEATURES, InputError


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A data set of embeddings. Make one with :meth:`create`, which checks it.

    Attributes
    ----------
    name
        What tables call the data set.
    vectors
        float32 of shape (samples, features).
    subjects, samples, persons
        One text label for each row. Sample labels are unique. Subjects that share a person,
        such as a left and a right eye, are never compared with each other.
    source
        The registered database that the rows were extracted from, ``"synthetic"``, or empty.
    """

    name: str
    vectors: np.ndarray = field(repr=False)
    subjects: np.ndarray = field(repr=False)
    samples: np.ndarray = field(repr=False)
    persons: np.ndarray = field(repr=False)
    source: str = ""

    @classmethod
    def create(
        cls,
        name: str,
        vectors: ArrayLike,
        subjects: ArrayLike,
        samples: ArrayLike | None = None,
        persons: ArrayLike | None = None,
        source: str = "",
    ) -> Self:
        """Check the arrays, and fill in the labels that are not given."""
        X = _checked_vectors(name, np.asarray(vectors))
        owners = _checked_labels(name, "subject", subjects, len(X))
        people = owners if persons is None else _checked_labels(name, "person", persons, len(X))
        if len(set(zip(owners, people, strict=True))) != len(set(owners)):
            raise InputError(f"{name}: a subject belongs to more than one person.")
        given = None if samples is None else _checked_labels(name, "sample", samples, len(X))
        return cls(name, X, owners, _unique_samples(owners, given), people, source)

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: Any) -> Self:
        """The data set of the given rows alone."""
        columns = (self.vectors, self.subjects, self.samples, self.persons)
        vectors, subjects, samples, persons = (column[rows] for column in columns)
        return type(self)(self.name, vectors, subjects, samples, persons, self.source)

    def by_subject(self) -> Self:
        """The same rows in order of subject. Each subject's rows keep their order."""
        in_order = (self.subjects[:-1] <= self.subjects[1:]).all()
        return self if in_order else self.take(np.argsort(self.subjects, kind="stable"))

    def repeated_rows(self) -> int:
        """How many rows equal an earlier one."""
        return len(self) - len(set(self.row_hashes()))

    def require_others(self, background: "Embeddings") -> None:
        """Refuse a background that is not of other persons, in the same features."""
        features, expected = background.vectors.shape[1], self.vectors.shape[1]
        if features != expected:
            raise InputError(
                f"The background {background.name} has {features} features, "
                f"but {self.name} has {expected}."
            )
        labels = {*self.persons, *self.subjects} & {*background.persons, *background.subjects}
        rows = set(self.row_hashes()) & set(background.row_hashes())
        if labels or rows:
            shared = f"{len(labels):,} labels, such as '{min(labels)}'" if labels else "embeddings"
            raise InputError(
                f"{self.name} and its background {background.name} share {shared}. "
                "The background must come from other persons."
            )

    def row_hashes(self) -> list[int]:
        """A number for each row, which its copies share. It holds only within one process."""
        return [hash(row.tobytes()) for row in self.vectors]

    def digest(self) -> str:
        """A SHA-256 of every value and label."""
        labels = [self.subjects.tolist(), self.samples.tolist(), self.persons.tolist()]
        digest = hashlib.sha256(json.dumps(labels).encode())
        digest.update(np.ascontiguousarray(self.vectors).data)
        return digest.hexdigest()

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` file that its owner alone can read."""
        with atomic(path, private=True) as scratch, scratch.open("wb") as file:
            np.savez(
                file,
                embeddings=self.vectors,
                subjects=self.subjects,
                samples=self.samples,
                persons=self.persons,
                source=self.source,
            )


def numbered_samples(subjects: Iterable[str]) -> np.ndarray:
    """``SUBJECT_0``, ``SUBJECT_1``, ...: a label for each row, from its place in its subject."""
    counters: dict[str, Iterator[int]] = defaultdict(count)
    return np.array([f"{subject}_{next(counters[subject])}" for subject in subjects])


def _checked_vectors(name: str, X: np.ndarray) -> np.ndarray:
    if X.ndim != 2 or X.dtype.kind not in "fiub" or not X.size:
        raise InputError(
            f"{name}: embeddings must be numbers of shape (samples, features), "
            f"not {X.dtype} of shape {X.shape}."
        )
    if X.shape[1] > MAX_FEATURES:
        raise InputError(f"{name}: {X.shape[1]:,} features is over the limit of {MAX_FEATURES:,}.")
    with np.errstate(over="ignore"):
        X = np.ascontiguousarray(X, dtype=np.float32)
    for bad, fault in (
        (~np.isfinite(X).all(axis=1), "holds NaN, infinity or a number too large for float32"),
        (~X.any(axis=1), "is all zeros"),
    ):
        if bad.any():
            raise InputError(f"{name}: row {bad.argmax()} (counting from 0) {fault}.")
    return X


def _checked_labels(name: str, kind: str, labels: ArrayLike, rows: int) -> np.ndarray:
    text = np.asarray(labels).astype(str)
    if text.shape != (rows,):
        raise InputError(f"{name}: {rows:,} embeddings but {kind} labels of shape {text.shape}.")
    if (text == "").any():
        raise InputError(f"{name}: row {(text == '').argmax()} (counting from 0) has no {kind}.")
    return text


def _unique_samples(subjects: np.ndarray, samples: np.ndarray | None) -> np.ndarray:
    """Sample labels identify rows in score and template files, so no two rows may share one."""
    if samples is not None:
        for labels in (samples, np.char.add(np.char.add(subjects, "/"), samples)):
            if len(set(labels)) == len(labels):
                return labels
    return numbered_samples(subjects)
