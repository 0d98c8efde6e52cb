"""Identification: each probe searches a gallery of everyone's first sample."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..comparators import Sides
from ..comparators.search import Standings, standings
from ..metrics.estimate import NotAvailable
from ..metrics.identification import Searches
from ..protocol import Protocol, dealt
from .counting import person_groups


class Lookup(NamedTuple):
    """The rows ``probes`` against the rows ``entries``.

    ``own`` holds the place of each probe's own entry, and ascends. ``skipped`` holds the range of
    places that are not its rivals. A probe that is searched for twice ``leads`` only once.
    """

    entries: np.ndarray
    probes: np.ndarray
    own: np.ndarray
    skipped: np.ndarray
    leads: np.ndarray

    def shares(self, size: int) -> list[Lookup]:
        """The same search, for so many probes at a time."""
        starts = range(0, len(self.probes), size)
        return [Lookup(self.entries, *(own[i : i + size] for own in self[1:])) for i in starts]

    def run(self, sides: Sides) -> LookupResult:
        """``sides`` holds what the comparator takes of the entries and of the probes."""
        arrays = sides.comparator.checked(sides.references, sides.probes)
        found = standings(sides.comparator, *arrays, self.own, self.skipped)
        return LookupResult(self.probes, self.leads, found)


class LookupResult(NamedTuple):
    """The result of a :class:`Lookup`."""

    probes: np.ndarray
    leads: np.ndarray
    standings: Standings


class Gallery:
    """Of a protocol's rows, each subject's first is an entry and every other is a probe.

    A probe's rivals are the entries of other persons: it never meets its own person's other eye.
    """

    def __init__(self, protocol: Protocol) -> None:
        self._subjects, self._persons, rows = protocol.subjects, protocol.persons, protocol.rows
        self.entries = rows[np.unique(self._subjects[rows], return_index=True)[1]]
        self.probes = np.setdiff1d(rows, self.entries, assume_unique=True)
        if not len(self.probes):
            raise NotAvailable("no probes: no subject has two samples")
        if (self._persons[rows] == self._persons[rows[:1]]).all():
            raise NotAvailable("no rivals: there is only one person")

    def search(self) -> Lookup:
        """The search of all entries for all probes."""
        return self._search(self.entries, self.probes, self._persons)

    def splits(self, seed: int) -> list[tuple[np.ndarray, Lookup]]:
        """For a trained scheme without a background: masks of rows to learn from, and searches.

        The persons are dealt into thirds. A system that has learned from one third is searched
        with the other two. So each probe meets every rival once, in a system that has seen neither
        of them and in which its own entry is scored too.
        """
        third, found = dealt(self._persons, seed, 3), []
        for k in range(3):
            entries, probes = (own[third[own] != k] for own in (self.entries, self.probes))
            # The third after k meets its own members now; the other has its turn elsewhere.
            together = np.where(third == (k + 1) % 3, self._persons, -1)
            found.append((third == k, self._search(entries, probes, together)))
        return found

    def searches(self, found: Sequence[LookupResult]) -> Searches:
        """The figures of what all shares of the searches have found."""
        n = len(self._subjects)
        own, above, tied, best = (
            np.zeros(n),
            np.zeros(n, int),
            np.zeros(n, int),
            np.full(n, -np.inf),
        )
        for rows, leads, each in found:
            own[rows[leads]] = each.own[leads]
            above[rows] += each.above
            tied[rows] += each.tied
            best[rows] = np.maximum(best[rows], each.best_rival)
        columns = own, above, tied, best, person_groups(self._persons)
        return Searches(*(column[self.probes] for column in columns))

    def _search(self, entries: np.ndarray, probes: np.ndarray, together: np.ndarray) -> Lookup:
        """Rows with the same number in ``together`` are not rivals; at -1 they do not lead."""
        entries = entries[together[entries].argsort(kind="stable")]
        places = np.zeros(len(self._subjects), int)
        places[self._subjects[entries]] = np.arange(len(entries))
        probes = probes[places[self._subjects[probes]].argsort(kind="stable")]
        ends = [
            together[entries].searchsorted(together[probes], side) for side in ("left", "right")
        ]
        own = places[self._subjects[probes]]
        return Lookup(entries, probes, own, np.column_stack(ends), together[probes] >= 0)
