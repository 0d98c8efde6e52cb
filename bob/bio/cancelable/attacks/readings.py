"""Ways to tell how near an embedding is to a template, and which of them suits a scheme.

A template may hold symbols, packed bits, a set or numbers, or be legible to its comparator alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._runtime.compute import kernel
from .oracle import Oracle, paired

_RARE = np.float32(0.05)  # A symbol that seldom matches weighs as if it matched this often.
_LEAST_CONTRAST = 0.6  # Chance gives about 0.1.
_PLAIN_CONTRAST = 2.0
_LIKENESSES = (0.7, 0.98)


@dataclass(frozen=True)
class Reading:
    """A way to read templates under one key.

    Attributes
    ----------
    fields
        The named arrays of a record that are read; (None,) for a plain template.
    of_probes
        Whether probes stand in for templates, because enrolment adds noise.
    chance, perfect
        The usual :meth:`closeness` of an unrelated embedding, and of the enrolled one.
    contrast
        By how many standard deviations similar embeddings are closer than unrelated ones.
    """

    oracle: Oracle
    fields: tuple[str | None, ...] = (None,)
    of_probes: bool = False
    chance: float = 0.0
    perfect: float = 1.0
    contrast: float = 0.0
    spread: Any = 1.0

    @property
    def responds(self) -> bool:
        """Whether similar embeddings can be told from unrelated ones at all."""
        return self.contrast > _LEAST_CONTRAST

    def under(self, oracle: Oracle, X: np.ndarray) -> Self:
        """The same reading under another key; ``X`` are some typical embeddings."""
        return replace(self, oracle=oracle)

    def observe(self, X: np.ndarray) -> np.ndarray:
        """What the scheme makes of embeddings, as :meth:`values`."""
        return self.values(self.oracle.query(X) if self.of_probes else self.oracle.enrol(X))

    def values(self, records: np.ndarray) -> np.ndarray:
        """Records in the form that the other methods take."""
        arrays = [records if name is None else records[name] for name in self.fields]
        rows = [array.reshape(len(records), -1) for array in arrays]
        return rows[0] if len(rows) == 1 else np.hstack(rows)

    def closeness(self, observed: np.ndarray, target: np.ndarray) -> np.ndarray:
        """How near each observed row is to the target, which is one row of :meth:`values`."""
        raise NotImplementedError

    def evidence(self, observed: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Standardised features of each observed row, and the target's on the same scale."""
        raise NotImplementedError

    def scaled(self, closeness: np.ndarray) -> np.ndarray:
        """Closeness on a scale from 0 for chance to 1 for the enrolled embedding."""
        return (closeness - self.chance) / (self.perfect - self.chance or 1)

    def pairwise(self, observed: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The :meth:`closeness` of each observed row to its own target."""
        return paired(lambda target, row: self.closeness(row, target), targets, observed)[:, 0]


class Symbols(Reading):
    """Symbols of any alphabet, which are equal or not."""

    def matches(self, observed: np.ndarray, target: np.ndarray) -> np.ndarray:
        return observed == target

    def closeness(self, observed: np.ndarray, target: np.ndarray) -> np.ndarray:
        return self.matches(observed, target).mean(axis=1)

    def evidence(self, observed: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _standardised(np.ascontiguousarray(self.matches(observed, target)).view(np.uint8))


class PackedBits(Symbols):
    """Whole numbers whose bits are symbols of their own."""

    def values(self, records: np.ndarray) -> np.ndarray:
        return np.unpackbits(np.ascontiguousarray(super().values(records)).view(np.uint8), axis=1)


class Members(Symbols):
    """A set, whose members may stand anywhere in the template."""

    def matches(self, observed: np.ndarray, target: np.ndarray) -> np.ndarray:
        members = np.sort(target[0])
        places = np.searchsorted(members, observed).clip(max=len(members) - 1)
        rows, columns = np.nonzero(members[places] == observed)
        found = np.zeros(observed.shape, bool)
        found[rows, places[rows, columns]] = True
        return found


class Numbers(Reading):
    """Real or quantised values, each on a scale of its own."""

    def under(self, oracle: Oracle, X: np.ndarray) -> Self:
        spread = replace(self, oracle=oracle).observe(X).std(axis=0, dtype=float)
        return replace(self, oracle=oracle, spread=np.where(spread > 0, spread, np.inf))

    def closeness(self, observed: np.ndarray, target: np.ndarray) -> np.ndarray:
        return -np.square((observed - target.astype(float)) / self.spread).clip(max=4).mean(axis=1)

    def evidence(self, observed: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = observed.mean(axis=0, dtype=float)
        missing = (target[0] - mean) / self.spread
        features = np.subtract(observed, mean, dtype=np.float32)
        variances = np.einsum("ij,ij->j", features, features) / len(features) / self.spread**2
        # A value that is still far off must not drown the others.
        scales = (variances + missing**2 / 4 + 1e-4) ** -0.5
        features *= (scales / self.spread).astype(np.float32)
        return features, (missing * scales).astype(np.float32)


class ByComparator(Reading):
    """Whatever the scheme's comparator, or its confidence, makes of a probe."""

    def observe(self, X: np.ndarray) -> np.ndarray:
        return self.oracle.query(X)

    def values(self, records: np.ndarray) -> np.ndarray:
        return records

    def closeness(self, observed: np.ndarray, target: np.ndarray) -> np.ndarray:
        return self.oracle.guide(target, observed)[0]

    def evidence(self, observed: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self.closeness(observed, target)
        features = (scores - scores.mean()) / (scores.std() if np.ptp(scores) else np.inf)
        return features.astype(np.float32)[:, None], np.ones(1, np.float32)


def best_reading(oracle: Oracle, X: np.ndarray, others: np.ndarray) -> Reading:
    """The reading that best tells embeddings near ``X`` from the unrelated ``others``."""
    records, mean = oracle.enrol(X), others.mean(axis=0)
    for likeness in _LIKENESSES:
        near = mean + likeness * (X - mean) + (1 - likeness**2) ** 0.5 * (others - mean)
        trial = _Trial(oracle, records, np.vstack([X, near, others]))
        # Earlier readings are the cheaper ones, and a later one must be clearly better.
        best, *rest = trial.of_symbols()
        for reading in rest:
            best = reading if reading.contrast > 1.15 * best.contrast else best
        if best.contrast < _PLAIN_CONTRAST or not oracle.system.info.decides:
            whole = trial.measured(ByComparator(oracle, of_probes=True))
            best = whole if whole.responds and whole.contrast > 2.5 * best.contrast else best
        if best.responds:
            break
    return best


class _Trial:
    """Known embeddings, similar ones and unrelated ones, against the templates of the first."""

    def __init__(self, oracle: Oracle, records: np.ndarray, rows: np.ndarray) -> None:
        self._oracle, self._records, self._typical = oracle, records, rows[-len(records) :]
        # Reversed, so that a randomised scheme does not repeat the draws of ``records``.
        self._made = {False: oracle.enrol(rows[::-1])[::-1]}
        live = oracle.system.info.live_probes
        self._made[True] = oracle.query(rows) if live else self._made[False]

    def of_symbols(self) -> Iterator[Reading]:
        """Each reading of the fields that respond to it, or of all fields if none does."""
        records, probes = self._records, self._made[True]
        same_form = (probes.dtype, probes.shape[1:]) == (records.dtype, records.shape[1:])
        noisy = same_form and self._oracle.system.info.randomised
        names = records.dtype.names or (None,)
        for of_probes in (True, False) if noisy else (False,):
            for kind in (Symbols, PackedBits, Numbers, Members):
                alone = [kind(self._oracle, (name,), of_probes) for name in names]
                each = [self.measured(reading) for reading in alone if self._suits(reading)]
                fields = tuple(reading.fields[0] for reading in each if reading.responds)
                if len(fields) > 1:
                    each.append(self.measured(kind(self._oracle, fields, of_probes)))
                yield from each

    def measured(self, reading: Reading) -> Reading:
        reading = reading.under(self._oracle, self._typical)
        targets = reading.values(self._records)
        own, near, far = (
            reading.pairwise(rows, targets)
            for rows in np.split(reading.values(self._made[reading.of_probes]), 3)
        )
        noise = np.sqrt(0.9 * far.var() + 0.1 * near.var()) + 1e-9 * np.ptp([own, far]) or 1
        contrast = max((near.mean() - far.mean()) / noise, 0)
        return replace(reading, chance=far.mean(), perfect=own.mean(), contrast=contrast)

    def _suits(self, reading: Reading) -> bool:
        values = Reading.values(reading, self._records)
        if values.dtype.kind == "f":
            return type(reading) in (Symbols, Numbers)
        return type(reading) is Symbols or int(values.max()) - int(values.min()) > 1


@kernel
def _standardised(matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column less its mean, over its deviation; and 1 on the same scale."""
    n, length = matches.shape
    shares = np.zeros(length, np.float32)
    for i in range(n):
        for j in range(length):
            shares[j] += matches[i, j]
    shares /= np.float32(n)
    one = np.float32(1)
    scales = one / np.sqrt((shares + _RARE) * (one - shares + _RARE))
    features = np.empty((n, length), np.float32)
    for i in range(n):
        for j in range(length):
            features[i, j] = (np.float32(matches[i, j]) - shares[j]) * scales[j]
    return features, (one - shares) * scales
