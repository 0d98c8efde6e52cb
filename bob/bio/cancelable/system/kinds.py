"""What kind of scheme it is, found by trying it, so that its author need declare nothing."""

import copy
from functools import cached_property
from typing import Any

import numpy as np

from ..comparators import FunctionComparator
from ..errors import InputError
from ..keys import Key
from ..schemes import Scheme
from .records import alike, bits_of

_TRIED_ROWS = 48
_OUR_COMPARATORS = "bob.bio.cancelable.comparators."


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


class MissingKey(Key):
    """Stands in for a key that is not at hand. Any use of it is refused with the given remedy."""

    def __init__(self, remedy: str) -> None:
        self._remedy = remedy

    def derive(self, purpose: bytes) -> bytes:
        raise InputError(f"This scheme's comparison needs the key. {self._remedy}")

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
        return self._scheme.needs_background

    @cached_property
    def randomised(self) -> bool:
        """Whether enrolment draws fresh randomness, which a probe of its own then does without."""
        if self._scheme.writes("enrol") or not self._scheme.writes("probe"):
            return self._scheme.writes("enrol")
        rows, scheme = tried_rows(self._n_features)[0], self._copy()
        return not alike(scheme.transform(rows), scheme.transform(rows), flips=2)

    @cached_property
    def live_probes(self) -> bool:
        """Whether probes are something else than templates, which must then never be stored."""
        if self._scheme.asymmetric or not self._scheme.has_own_probes:
            return bool(self._scheme.asymmetric)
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

    def facts(self) -> dict[str, Any]:
        """What results record about the scheme."""
        names = ("trained", "randomised", "decides", "keyed", "live_probes")
        facts: dict[str, Any] = {name: getattr(self, name) for name in names}
        if self._scheme.title:
            facts["title"] = self._scheme.title
        if secret_bits := self._scheme.settings(self._n_features).get("secret_bits"):
            facts["secret_bits"] = secret_bits
        return facts

    @cached_property
    def _comparison(self) -> tuple[bool, bool]:
        kind = type(self._scheme.comparator)
        ours = kind.__module__.startswith(_OUR_COMPARATORS) and kind is not FunctionComparator
        if ours and not self._scheme.writes("compare"):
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
