"""A store's templates in memory, and the search for each probe's best subjects."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .._runtime.compute import in_threads, one_thread_each
from ..comparators import EqualSymbols
from ..comparators.fused import FusedSets
from ..comparators.search import best, nearest
from ..system import Records, System
from .file import Entry
from .packing import bits_for, packed, unpacked

type Best = tuple[np.ndarray, np.ndarray]
"""For each probe, some scores and the names of their subjects."""

_SUBJECTS_AT_ONCE = 8192
_KEYS_AT_ONCE = 256


class Candidates(NamedTuple):
    """Arrays of shape (probes, candidates), best first, and the threshold behind ``accepted``."""

    subjects: np.ndarray
    scores: np.ndarray
    accepted: np.ndarray
    threshold: float


def records_of(entries: Iterable[Entry], like: np.ndarray) -> Records:
    """The records of some subjects, one subject's after another's."""
    return Records(
        np.concatenate([unpacked(e.templates, e.samples, e.bits, like) for e in entries])
    )


def fused_scores(system: System, entry: Entry, like: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Each embedding's mean score against a subject's records. The system has the subject's key."""
    return system.match(records_of([entry], like), system.query(X)).mean(axis=0)


class LoadedTemplates:
    """Subjects with one template under the shared key are searched as they are packed.

    ``bits`` is the size of their symbols, or None where the comparator needs them unpacked.
    """

    def __init__(self, entries: Iterable[Entry], like: np.ndarray, bits: int | None) -> None:
        self._like, self._bits = like, bits
        self._shared: list[Entry] = []
        self._own: list[Entry] = []
        names, content = [], bytearray()
        for entry in entries:
            if entry.nonce:
                self._own.append(entry)
            elif entry.samples == 1 and entry.bits == bits:
                names.append(entry.name)
                content += entry.templates
            else:
                self._shared.append(entry)
        self._names = np.array(names, object)
        self._packed = np.frombuffer(content, np.uint8).reshape(len(names), -1 if names else 0)

    def __len__(self) -> int:
        return len(self._names) + len(self._shared) + len(self._own)

    def search(self, system_for: Callable[[bytes], System], X: np.ndarray, top: int) -> Best:
        """The best ``top`` subjects. ``system_for`` gives the system under a nonce's key."""
        scores, names = np.empty((len(X), 0)), np.empty((len(X), 0), object)
        for more in self._under_shared_key(system_for, X, top):
            scores, names = _merged((scores, names), more, top)
        for start in range(0, len(self._own), _KEYS_AT_ONCE):
            some = self._own[start : start + _KEYS_AT_ONCE]
            each = in_threads(partial(self._under_own_key, system_for, X), some)
            labels = np.broadcast_to(_names(some), (len(X), len(some)))
            scores, names = _merged((scores, names), (np.transpose(each), labels), top)
        return scores, names

    def _under_own_key(
        self, system_for: Callable[[bytes], System], X: np.ndarray, entry: Entry
    ) -> np.ndarray:
        return fused_scores(system_for(entry.nonce), entry, self._like, X)

    def _under_shared_key(
        self, system_for: Callable[[bytes], System], X: np.ndarray, top: int
    ) -> Iterator[Best]:
        if len(self) == len(self._own):
            return
        system, others = system_for(b""), self._shared
        with one_thread_each():  # Or BLAS's idle threads would spin, and slow the scan.
            probes = system.query(X)
        if len(self._names) and self._bits and 0 < bits_for(probes.values) <= self._bits:
            distances, rows = nearest(
                self._packed, packed(probes.values, self._bits), top, self._bits
            )
            yield (self._like.shape[1] - distances) / self._like.shape[1], self._names[rows]
        elif self._bits:
            pairs = zip(self._names, self._packed, strict=True)
            others = others + [Entry(n, b"", "", 1, self._bits, row.tobytes()) for n, row in pairs]
        alone = [[row] for row in range(len(X))]
        for start in range(0, len(others), _SUBJECTS_AT_ONCE):
            some = others[start : start + _SUBJECTS_AT_ONCE]
            ends = np.cumsum([entry.samples for entry in some]).tolist()
            members = [
                range(end - entry.samples, end) for entry, end in zip(some, ends, strict=True)
            ]
            sides = system.sides(records_of(some, self._like), probes)
            scores, rows = best(*FusedSets(sides, [members, alone], "mean").sides(), top)
            yield scores, _names(some)[rows]


def searchable_bits(system: System, bits: int) -> int | None:
    """``bits``, if templates can be searched as they are packed at that size."""
    return bits if type(system.matcher()) is EqualSymbols and bits in (1, 4) else None


def _names(entries: list[Entry]) -> np.ndarray:
    return np.array([entry.name for entry in entries], object)


def _merged(one: Best, other: Best, top: int) -> Best:
    scores, names = (np.hstack(both) for both in zip(one, other, strict=True))
    order = np.argsort(-scores, axis=1, kind="stable")[:, :top]
    return np.take_along_axis(scores, order, 1), np.take_along_axis(names, order, 1)
