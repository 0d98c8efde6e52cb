"""The coordinates of a search, in which the prior is a standard normal distribution."""

import numpy as np
from scipy.linalg import null_space

from .._runtime.compute import one_thread_each
from ..schemes.inputs import unit_rows
from .knowledge import Knowledge

MAX_FEATURES = 4096
"""Above this, the axes and the nudges take too much memory."""

_KEPT_VARIANCE = 0.9998
_KEPT_FIT = 0.9
_NUDGES = 2048
_MAX_DRAWN_VALUES = 2**24
_TRIED_ROWS = 32


class Space:
    """Whitened coordinates, without the axes on which neither embeddings nor templates depend much.

    Attributes
    ----------
    size
        How many coordinates there are. A typical embedding's have length ``sqrt(size)``.
    nudges, shifts
        Steps of that length, orthogonal in runs, which estimate a gradient with less noise than
        independent ones do; and what each adds to a prepared row.
    """

    @one_thread_each()
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge, prior = knowledge, knowledge.prior
        rest = null_space(prior.axes).T if len(prior.axes) else np.eye(knowledge.d)
        variances = np.r_[prior.variances, np.full(len(rest), prior.rest)]
        axes = (np.vstack([prior.axes, rest]) * np.sqrt(variances)[:, None]).astype(np.float32)
        kept = int(np.searchsorted(np.cumsum(variances) / variances.sum(), _KEPT_VARIANCE)) + 1
        self._axes = axes[: max(kept, 2)] if self._suffice(axes, kept) else axes
        self.size = size = len(self._axes)
        rng = knowledge.rng(5)
        noise = rng.standard_normal((-(-_NUDGES // size), size, size), np.float32)
        runs = np.linalg.qr(noise)[0] * rng.choice(
            np.array([-1, 1], np.float32), (len(noise), size, 1)
        )
        self.nudges = runs.reshape(-1, size) * np.float32(size**0.5)
        self.shifts = self.nudges @ self._axes
        self.max_draws = _MAX_DRAWN_VALUES // knowledge.d
        self._drawn = np.empty((0, size), np.float32), np.empty((0, knowledge.d), np.float32)

    def rows(self, Z: np.ndarray) -> np.ndarray:
        """The prepared rows at some coordinates."""
        return self._knowledge.prior.mean + Z.astype(np.float32, copy=False) @ self._axes

    def embeddings(self, rows: np.ndarray) -> np.ndarray:
        """Embeddings, of any length, that the scheme prepares as these rows."""
        knowledge = self._knowledge
        return knowledge.embeddings(unit_rows(rows)) if knowledge.scheme.centre else rows

    @one_thread_each()
    def along(self, directions: np.ndarray) -> np.ndarray:
        """The embeddings of length 1 that lie at a typical distance in these directions."""
        return unit_rows(self.embeddings(self.rows(unit(directions) * self.size**0.5)))

    @one_thread_each()
    def draws(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates from the prior and their embeddings; the first ones are always the same."""
        Z, X = self._drawn
        if len(Z) < count:
            Z = self._knowledge.rng(6).standard_normal((count, self.size), np.float32)
            # In blocks, because BLAS may round a row differently among more rows.
            blocks = np.split(Z, range(512, count, 512))
            self._drawn = Z, X = Z, np.vstack([self.embeddings(self.rows(z)) for z in blocks])
        return Z[:count], X[:count]

    def _suffice(self, axes: np.ndarray, kept: int) -> bool:
        """Whether templates hardly change without the later axes, which a scheme may amplify."""
        knowledge, reading = self._knowledge, self._knowledge.reading
        Z = knowledge.rng(7).standard_normal((_TRIED_ROWS, len(axes)), np.float32)
        whole, cut = (
            self.embeddings(knowledge.prior.mean + Z[:, :n] @ axes[:n]) for n in (len(axes), kept)
        )
        near = reading.pairwise(reading.observe(cut), reading.values(reading.oracle.enrol(whole)))
        return bool(reading.scaled(near.mean()) > _KEPT_FIT) or not reading.responds


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors along the last axis at length 1, but for those of length 0."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-30)
