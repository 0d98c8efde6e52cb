"""The protocol in which a list says who meets whom."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike

from .protocol import codes


class Trials:
    """Listed pairs of rows of a labelled data set. A pair that is listed twice counts twice.

    Attributes
    ----------
    subjects, persons
        Each row's labels as numbers.
    references, probes, mated
        For each trial: its two rows, and whether they are of one subject.
    folds
        For each trial the number of its fold, or None unless there are several.
    """

    def __init__(
        self,
        subjects: ArrayLike,
        persons: ArrayLike,
        references: np.ndarray,
        probes: np.ndarray,
        folds: np.ndarray | None = None,
    ) -> None:
        self.subjects, self.persons = codes(subjects), codes(persons)
        self.references, self.probes = references, probes
        self.mated = self.subjects[references] == self.subjects[probes]
        self.folds = folds if folds is not None and (folds != folds[0]).any() else None

    def __len__(self) -> int:
        return len(self.mated)

    @property
    def n_mated(self) -> int:
        return int(np.count_nonzero(self.mated))

    @property
    def n_non_mated(self) -> int:
        return len(self) - self.n_mated

    def partners(self) -> list[np.ndarray]:
        """For each row in turn, the references that it meets as a probe."""
        ends = np.bincount(self.probes, minlength=len(self.subjects)).cumsum()
        return np.split(self.references[self.probes.argsort(kind="stable")], ends[:-1])

    def digest(self) -> str:
        """A SHA-256 of the pairs and their folds."""
        digest = hashlib.sha256(b"folds" if self.folds is not None else b"")
        for column in (self.references, self.probes, self.folds):
            digest.update(np.ascontiguousarray([] if column is None else column, np.int32).data)
        return digest.hexdigest()
