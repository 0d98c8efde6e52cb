"""What every comparator offers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.compute import in_threads, thread_count
from ..errors import InputError

type Scorer = Callable[[slice, slice], np.ndarray]
"""Gives a new float64 matrix of scores, for a range of references and a range of probes."""

PAIRS_PER_THREAD = 2**19
_ROWS_PER_TASK = 1024
_SHORTCUTS = ("levels", "count_pairs", "_all_scores")


def _depth(cls: type, name: str) -> int:
    """How far up the class's bases an attribute is written."""
    return next(depth for depth, base in enumerate(cls.__mro__) if name in vars(base))


class Comparator:
    """Scores templates. Subclasses write :meth:`scorer`."""

    count_pairs: Any = None
    """Counts scores without forming them, if the comparator can."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """What was written for a base's scores does not hold for a subclass that has its own."""
        super().__init_subclass__(**kwargs)
        depths = {name: _depth(cls, name) for name in ("scorer", *_SHORTCUTS)}
        for name in _SHORTCUTS:
            if depths[name] > depths["scorer"]:
                setattr(cls, name, getattr(Comparator, name))

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        """Prepare both sides once, for scoring block by block."""
        raise NotImplementedError

    def levels(self, references: np.ndarray) -> np.ndarray | None:
        """Every score that these templates can get, if they are few and evenly spaced."""
        return None

    def compare(self, references: ArrayLike, probes: ArrayLike) -> np.ndarray:
        """Scores of shape (references, probes). A single template counts as one row."""
        a, b = self.checked(references, probes)
        if not (len(a) and len(b)):
            return np.empty((len(a), len(b)))
        return self._all_scores(a, b)

    def checked(self, references: ArrayLike, probes: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Both sides as rows, if they are of shapes that can be compared."""
        a, b = np.atleast_2d(references, probes)
        if a.ndim != 2 or a.shape[1] != b.shape[1] or not a.shape[1]:
            raise InputError(
                f"references of shape {a.shape} and probes of shape {b.shape} are not rows of "
                "templates of one length. A scheme whose probes differ needs its own compare()."
            )
        return a, b

    def _all_scores(self, references: np.ndarray, probes: np.ndarray) -> np.ndarray:
        score = self.scorer(references, probes)
        return np.asarray(score(slice(0, len(references)), slice(0, len(probes))), np.float64)


class Sides(NamedTuple):
    """A comparator and the two arrays that it takes: all that scoring needs of a system."""

    comparator: Comparator
    references: np.ndarray
    probes: np.ndarray


class FunctionComparator(Comparator):
    """Scores by ``function(references, probes)``, which returns a matrix.

    The two sides may be of any shapes. If it ``decides``, every score must be 0 or 1.
    """

    def __init__(
        self, function: Callable[[np.ndarray, np.ndarray], ArrayLike], decides: bool = False
    ) -> None:
        self.function, self.decides = function, decides

    def levels(self, references: np.ndarray) -> np.ndarray | None:
        return np.array([0.0, 1.0]) if self.decides else None

    def checked(self, references: ArrayLike, probes: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        return _as_rows(references), _as_rows(probes)

    def scorer(self, references: np.ndarray, probes: np.ndarray) -> Scorer:
        def score(rows: slice, columns: slice) -> np.ndarray:
            a, b = references[rows], probes[columns]
            scores = np.array(self.function(a, b), np.float64, order="C")
            if scores.shape != (len(a), len(b)) or not np.isfinite(scores).all():
                raise InputError(
                    f"compare() must return finite scores of shape {(len(a), len(b))}; "
                    f"it gave shape {scores.shape}, or NaN."
                )
            if self.decides and ((scores != 0) & (scores != 1)).any():
                raise InputError("compare() gave only 0 and 1 when it was tried, and now a score.")
            return scores

        return score


def _as_rows(templates: ArrayLike) -> np.ndarray:
    array = np.asarray(templates)
    return np.atleast_1d(array) if array.dtype.names else np.atleast_2d(array)


def largest_symbol(templates: np.ndarray) -> int:
    """The largest symbol, of templates that must hold whole numbers from 0 up."""
    kind = templates.dtype.kind
    if templates.ndim != 2 or kind not in "bui" or (kind == "i" and templates.min() < 0):
        raise InputError(
            f"This comparator takes whole numbers from 0 up, not these {templates.dtype} "
            "values. A scheme with real-valued templates needs `comparator = Cosine()` or "
            "its own compare(); real-valued probes need asymmetric=True."
        )
    return int(templates.max())


def filled(
    fill: Callable[[slice, slice, np.ndarray], None], n_references: int, n_probes: int
) -> Scorer:
    """A scorer from ``fill(rows, columns, out)``, which runs in threads on large blocks."""

    def score(rows: slice, columns: slice) -> np.ndarray:
        top, bottom, _ = rows.indices(n_references)
        left, right, _ = columns.indices(n_probes)
        out = np.empty((bottom - top, right - left))
        if out.size <= PAIRS_PER_THREAD:
            fill(rows, columns, out)
            return out
        step = min(
            max(PAIRS_PER_THREAD // (right - left), _ROWS_PER_TASK), -(-len(out) // thread_count())
        )

        def fill_from(i: int) -> None:
            fill(slice(top + i, min(top + i + step, bottom)), columns, out[i : i + step])

        in_threads(fill_from, range(0, len(out), step))
        return out

    return score
