"""A system under one key ID, as a function that an adversary may call at will."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from ..system import System

ROWS_AT_ONCE = 256
"""Users' schemes often make large temporaries, which for so few rows stay in the cache."""


class Oracle:
    """Protects and compares under one key ID. The key's matrices last as long as it does.

    Parameters
    ----------
    seed
        For a randomised scheme's enrolments.
    rows_at_once
        The most rows that the scheme gets in a call.
    """

    def __init__(
        self,
        system: System,
        key_id: str | None,
        seed: Sequence[int],
        rows_at_once: int = ROWS_AT_ONCE,
    ) -> None:
        self.system, self.key_id = system.anew(), key_id
        self._bound = self.system.anew()
        self._bound.scheme = self.system.scheme.under(key_id)
        self._seed, self._step = [*seed, *ascii(key_id).encode()], rows_at_once

    def enrol(self, X: np.ndarray) -> np.ndarray:
        """The template of each embedding."""
        return _joined(
            self._bound.enrol(rows, seed=[*self._seed, number]).values
            for number, rows in enumerate(self._batches(X))
        )

    def query(self, X: np.ndarray) -> np.ndarray:
        """What each embedding sends as a probe."""
        return _joined(self._bound.query(rows).values for rows in self._batches(X))

    def scores(self, templates: np.ndarray, X: np.ndarray) -> np.ndarray:
        """The scheme's scores, or decisions, of shape (templates, embeddings)."""
        return self.compare(templates, self.query(X))

    def compare(self, templates: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """As :meth:`scores`, for the results of :meth:`query`."""
        return self.system.matcher(self.key_id).compare(templates, probes)

    @property
    def confident(self) -> bool:
        """Whether the scheme tells how near a probe is to being accepted."""
        return hasattr(self.system.scheme, "confidence")

    def guide(self, templates: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """As :meth:`compare`, but the scheme's ``confidence`` if it has one."""
        if not self.confident:
            return self.compare(templates, probes)
        confidence = self._bound.scheme.confidence  # type: ignore[attr-defined]
        return np.asarray(confidence(templates, probes), float)

    def _batches(self, X: np.ndarray) -> Iterator[np.ndarray]:
        return (X[start : start + self._step] for start in range(0, len(X), self._step))


def _joined(batches: Iterable[np.ndarray]) -> np.ndarray:
    first, *rest = batches
    return np.concatenate([first, *rest]) if rest else first


def paired(
    compare: Callable[[np.ndarray, np.ndarray], np.ndarray],
    templates: np.ndarray,
    probes: np.ndarray,
) -> np.ndarray:
    """Each template's scores against its own run of equally many probes, one row for each."""
    runs = np.split(probes, len(templates))
    return np.vstack([compare(templates[i : i + 1], run) for i, run in enumerate(runs)])
