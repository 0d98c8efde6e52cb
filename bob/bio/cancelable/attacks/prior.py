"""What embeddings look like, as learned from other subjects."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from sklearn.isotonic import isotonic_regression

from ..protocol import rows_by_code
from .beliefs import Belief

_FOLDS = 4
_LEAST_VARIANCE = 1e-6  # As a share of the mean square of a feature.


@dataclass(frozen=True, eq=False)
class Prior:
    """A Gaussian with ``variances`` along orthonormal ``axes`` (rows), and ``rest`` elsewhere."""

    mean: np.ndarray = field(repr=False)
    axes: np.ndarray = field(repr=False)
    variances: np.ndarray = field(repr=False)
    rest: float

    @classmethod
    def fit(cls, X: np.ndarray, persons: np.ndarray) -> Self:
        """Fit float32 rows of length 1, of at least two persons numbered from 0.

        A sample overstates its large variances and understates its small ones. So the variance
        along the k-th axis is measured on persons who had no part in finding that axis.
        """
        d = X.shape[1]
        folds = persons % _FOLDS
        held_out = [_held_out(X[folds != fold], X[folds == fold]) for fold in np.unique(folds)]
        axes = _principal_axes(X)[: min(len(squares) for squares, _ in held_out)]
        variances = sum(squares[: len(axes)] for squares, _ in held_out) / len(X)
        total = sum(total for _, total in held_out) / len(X)
        least = _LEAST_VARIANCE / d
        rest = (total - np.sum(variances)) / (d - len(axes)) if len(axes) < d else least
        if len(axes):
            variances = isotonic_regression(variances, y_min=least, increasing=False)
        return cls(X.mean(axis=0), axes, np.asarray(variances, np.float32), max(float(rest), least))

    @property
    def breadth(self) -> float:
        """How many axes matter, as if those varied equally."""
        others = len(self.mean) - len(self.axes)
        total = self.variances.sum() + others * self.rest
        return float(total**2 / (np.square(self.variances).sum() + others * self.rest**2))

    def draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random rows."""
        noise = rng.standard_normal((count, len(self.mean)), np.float32)
        return self.mean + self._scaled(noise, np.sqrt(self.variances), np.sqrt(self.rest))

    def distances(self, X: np.ndarray) -> np.ndarray:
        """Each row's squared Mahalanobis distance from the mean."""
        away = X - self.mean
        return (away * self._scaled(away, 1 / self.variances, np.float32(1 / self.rest))).sum(
            axis=1
        )

    def given(self, evidence: Belief) -> Belief:
        """The posterior's mean and average variance."""
        along = self.variances / (1 + evidence.precision * self.variances)
        rest = self.rest / (1 + evidence.precision * self.rest)
        pull = evidence.shift - evidence.precision * self.mean
        variance = rest + (along - rest).sum(axis=1, keepdims=True) / len(self.mean)
        return Belief.of(self.mean + self._scaled(pull, along, rest), variance)

    def likelier_signs(self, evidence: Belief) -> np.ndarray:
        """For each row, 1 if the evidence is likelier than its negative, and otherwise -1."""
        expected = self.given(Belief(np.zeros_like(evidence.shift), evidence.precision)).shift
        return np.copysign(np.float32(1), (expected * evidence.shift).sum(axis=1, keepdims=True))

    def _scaled(
        self, X: np.ndarray, along: np.ndarray, rest: np.ndarray | np.floating
    ) -> np.ndarray:
        return rest * X + ((X @ self.axes.T) * (along - rest)) @ self.axes


def excess_mean(X: np.ndarray, persons: np.ndarray) -> np.ndarray:
    """The part of the rows' mean, at most half, that is due to chance (James and Stein)."""
    mean = X.mean(axis=0)
    noise = sum(np.square((X[rows] - mean).sum(axis=0)).sum() for rows in rows_by_code(persons))
    return mean * np.float32(min(noise / max(len(X) ** 2 * (mean @ mean), 1e-12), 0.5))


def with_marginals(draws: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The draws, with each feature's values replaced by real ones of the same rank."""
    quantiles = np.sort(real, axis=0)[np.arange(len(draws)) * len(real) // len(draws)]
    matched = np.empty_like(draws)
    np.put_along_axis(matched, draws.argsort(axis=0), quantiles, axis=0)
    return np.where(matched.any(axis=1, keepdims=True), matched, draws)


def _held_out(known: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, float]:
    """The new rows' sums of squares along the known rows' axes, and in all."""
    deviations = new - known.mean(axis=0)
    squares = np.square(deviations @ _principal_axes(known).T, dtype=np.float64)
    return squares.sum(axis=0), float(np.square(deviations).sum(dtype=np.float64))


def _principal_axes(X: np.ndarray) -> np.ndarray:
    """As rows, by falling variance, without those along which X hardly varies."""
    X = X - X.mean(axis=0)
    wide = len(X) < X.shape[1]
    squares, vectors = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    kept = np.flatnonzero(squares > max(1e-5 * squares[-1], 1e-10))[::-1]
    axes = vectors.T[kept]
    return axes @ X / np.sqrt(squares[kept, None]) if wide else axes
