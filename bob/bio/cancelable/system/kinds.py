"""What kind of scheme it is, found by trying it, so that its author need declare nothing."""

import copy
from functools import cached_property

import numpy as np

from ..keys import Key
from ..schemes import Scheme
from .records import alike, bits_of

_TRIED_ROWS = 48


class WatchedKey(Key):
    """Stands in for a key, and notes whether any secret was derived from it."""

    def __init__(self, key: Key) -> None:
        self._key, self.used = key, False

    def derive(self, purpose: bytes) -> bytes:
        self.used = True
        return self._key.derive(purpose)

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = object.__hash__


class Info:
    """Facts about a fitted scheme. Each is found when it is first asked for."""

    def __init__(self, scheme: Scheme, n_features: int) -> None:
        self._scheme, self._n_features = scheme, n_features

    @property
    def trained(self) -> bool:
        """Whether it learns from other persons."""
        return self._scheme.trained

    @property
    def randomised(self) -> bool:
        """Whether enrolment draws fresh randomness."""
        return self._scheme.writes("enrol")

    @cached_property
    def live_probes(self) -> bool:
        """Whether probes are something else than templates, which must then never be stored."""
        if not self._scheme.has_own_probes:
            return False
        rows = tried_rows(self._n_features)[0]
        scheme = self._copy()
        return self.randomised or not alike(scheme.transform(rows), scheme.probe(rows))

    @property
    def decides(self) -> bool:
        """Whether comparison accepts or rejects, and gives no score."""
        return self._comparison[0]

    @property
    def keyed(self) -> bool:
        """Whether comparison needs the key."""
        return self._comparison[1]

    @cached_property
    def bits(self) -> int:
        """The size of one stored record."""
        return bits_of(self._copy().transform(np.vstack(tried_rows(self._n_features))))

    @cached_property
    def _comparison(self) -> tuple[bool, bool]:
        if not self._scheme.writes("compare"):
            return False, False
        rows, others = tried_rows(self._n_features)
        scheme = self._copy()
        references, probes = scheme.transform(rows), scheme.probe(others)
        scheme.key = WatchedKey(scheme.key)
        scores = np.asarray(scheme.under(None).compare(references, probes))
        return bool(np.isin(scores, (0, 1)).all()), scheme.key.used

    def _copy(self) -> Scheme:
        """A scheme remembers the keys that it has used, and may then round differently."""
        return copy.copy(self._scheme)


def tried_rows(n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """Made-up embeddings, and for each another, whose likeness to it falls from 1 to 0."""
    rows, noise = np.random.RandomState(0).normal(size=(2, _TRIED_ROWS, n_features))
    angles = np.linspace(0, np.pi / 2, _TRIED_ROWS)[:, None]
    others = np.cos(angles) * rows + np.sin(angles) * noise
    return rows.astype(np.float32), others.astype(np.float32)
