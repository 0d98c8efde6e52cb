"""Labelled embeddings in memory, and the package's own file for them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from shlex import quote
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._runtime.files import PathLike, save_arrays
from .errors import MAX_FEATURES, InputError
from .labels import canonical_labels, label_text

COLUMN_PREFIX = "columns/"
"""What the names of the other columns start with, in the package's own file."""

SYNTHETIC = "synthetic"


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
    columns
        The file's other columns by name, as text, such as a group or a split for each row.
    labelled, named
        False if the subjects, or the sample labels, were made up from the order of the rows.
    spelt
        The subjects as they were given. In ``subjects``, ``1.0`` has become ``1``.
    origin
        The arrays or columns that were read, in words.
    model
        What tells the model and its preset from all others, as ``extract`` records it; or empty.
    """

    name: str
    vectors: np.ndarray = field(repr=False)
    subjects: np.ndarray = field(repr=False)
    samples: np.ndarray = field(repr=False)
    persons: np.ndarray = field(repr=False)
    spelt: np.ndarray = field(repr=False, kw_only=True)
    source: str = ""
    columns: dict[str, np.ndarray] = field(default_factory=dict, repr=False)
    labelled: bool = True
    named: bool = True
    origin: str = ""
    model: str = ""

    @classmethod
    def create(
        cls,
        name: str,
        vectors: ArrayLike,
        subjects: ArrayLike | None,
        samples: ArrayLike | None = None,
        persons: ArrayLike | None = None,
        source: str = "",
        columns: Mapping[str, ArrayLike] | None = None,
    ) -> Self:
        """Check the arrays, and fill in the labels that are not given."""
        X = _checked_vectors(name, np.asarray(vectors))
        spelt = label_text(np.arange(len(X)) if subjects is None else subjects)
        owners = _checked_labels(name, "subject", spelt, len(X))
        people = owners if persons is None else _checked_labels(name, "person", persons, len(X))
        pairs = set(zip(owners.tolist(), people.tolist(), strict=True))
        if len(pairs) != len(dict(pairs)):
            raise InputError(f"{name}: a subject belongs to more than one person.")
        given = None if samples is None else _checked_labels(name, "sample", samples, len(X))
        unique = None if given is None else _unique_samples(owners, given)
        return cls(
            name,
            X,
            owners,
            numbered_samples(owners.tolist()) if unique is None else unique,
            people,
            source,
            {key: _column(name, repr(key), v, len(X)) for key, v in (columns or {}).items()},
            labelled=subjects is not None,
            named=unique is not None,
            spelt=spelt,
        )

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def made_by(self) -> str:
        """The ``model``, or ``"synthetic"``; empty if it is not known."""
        return self.model or (SYNTHETIC if self.source == SYNTHETIC else "")

    def require_model(self, model: str, owner: str) -> None:
        """Refuse embeddings that are known to be of another model than the owner's."""
        if model and self.made_by not in ("", model):
            raise InputError(
                f"{self.name} is of the model {self.made_by!r}, and {owner} of {model!r}, so their "
                f"scores would mean nothing. If it is the same model, give --model {quote(model)}."
            )

    def take(self, rows: Any) -> Self:
        """The data set of the given rows alone."""
        arrays = {key: v[rows] for key, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, columns={key: v[rows] for key, v in self.columns.items()}, **arrays)

    def by_subject(self) -> Self:
        """The same rows in order of subject. Each subject's rows keep their order."""
        in_order = (self.subjects[:-1] <= self.subjects[1:]).all()
        return self if in_order else self.take(np.argsort(self.subjects, kind="stable"))

    def repeated_rows(self) -> int:
        """How many rows equal an earlier one."""
        return len(self) - len(set(self.row_hashes()))

    def require_others(self, background: Embeddings) -> None:
        """Refuse a background that is not of other persons, in the same features."""
        features, expected = background.vectors.shape[1], self.vectors.shape[1]
        if features != expected:
            raise InputError(
                f"The background {background.name} has {features} features, "
                f"but {self.name} has {expected}."
            )
        self.require_model(background.made_by, f"the background {background.name}")
        labels = {*self.persons, *self.subjects} & {*background.persons, *background.subjects}
        labels = labels if self.labelled and background.labelled else set()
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
        """A SHA-256 of every value, subject, sample and person."""
        labels = [self.subjects.tolist(), self.samples.tolist(), self.persons.tolist()]
        digest = hashlib.sha256(json.dumps(labels).encode())
        digest.update(np.ascontiguousarray(self.vectors).data)
        return digest.hexdigest()

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` file that its owner alone can read."""
        fields = ("samples", "persons", "source", "model", "labelled", "named")
        arrays = {"embeddings": self.vectors} | {name: getattr(self, name) for name in fields}
        arrays["subjects"] = self.spelt
        save_arrays(path, arrays | {COLUMN_PREFIX + k: v for k, v in self.columns.items()})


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


def _column(name: str, kind: str, labels: ArrayLike, rows: int) -> np.ndarray:
    text = label_text(labels)
    if text.shape != (rows,):
        raise InputError(f"{name}: {rows:,} embeddings but {kind} labels of shape {text.shape}.")
    return text


def _checked_labels(name: str, kind: str, labels: ArrayLike, rows: int) -> np.ndarray:
    text = _column(name, kind, labels, rows)
    try:
        text = text if kind == "sample" else canonical_labels(text)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if (text == "").any():
        raise InputError(f"{name}: row {(text == '').argmax()} (counting from 0) has no {kind}.")
    return text


def _unique_samples(subjects: np.ndarray, samples: np.ndarray) -> np.ndarray | None:
    """Sample labels identify rows in score and template files, so no two rows may share one."""
    if len(set(samples.tolist())) == len(samples):
        return samples
    paths = np.char.add(np.char.add(subjects, "/"), samples)
    return paths if len(set(paths.tolist())) == len(paths) else None
