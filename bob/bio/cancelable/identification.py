"""The protocol in which each probe searches a gallery of everyone's first sample."""

import numpy as np
from numpy.typing import ArrayLike

from .comparators import Comparator
from .comparators.search import Standings, standings
from .metrics.estimate import NotAvailable
from .metrics.identification import Searches
from .protocol import codes

MAX_GROUPS = 256


class Gallery:
    """Each subject's first sample is an entry, and every other sample is a probe.

    A probe's rivals are the entries of other persons: it never meets its own person's other eye.

    Attributes
    ----------
    entries
        Rows of the data set, in order of person.
    probes
        Rows of the data set, in the order of their own entries.
    """

    def __init__(self, subjects: ArrayLike, persons: ArrayLike) -> None:
        numbers, self.persons = codes(subjects), codes(persons)
        first = np.unique(numbers, return_index=True)[1]
        self.entries = first[self.persons[first].argsort(kind="stable")]
        self._own = numbers[self.entries].argsort()[numbers]
        others = np.setdiff1d(np.arange(len(numbers)), first)
        self.probes = others[self._own[others].argsort(kind="stable")]

    def require_searches(self) -> None:
        """Raise ``NotAvailable`` unless there is something to search, and to search for."""
        if not len(self.probes):
            raise NotAvailable("no probes: no subject has two samples")
        if not self.persons.any():
            raise NotAvailable("no rivals: there is only one person")

    def search(
        self, rows: np.ndarray, comparator: Comparator, entries: np.ndarray, probes: np.ndarray
    ) -> Standings:
        """Search with some ``rows`` of :attr:`probes`, in their order.

        ``entries`` and ``probes`` are what the comparator takes, of :attr:`entries` and ``rows``.
        """
        owners = self.persons[self.entries]
        ends = [owners.searchsorted(self.persons[rows], side) for side in ("left", "right")]
        return standings(comparator, entries, probes, self._own[rows], np.column_stack(ends))

    def searches(self, rows: np.ndarray, found: Standings) -> Searches:
        """The figures of what :meth:`search` has found for these rows."""
        persons = codes(self.persons[rows])
        groups = min(persons.max() + 1, MAX_GROUPS)
        return Searches(*found, persons * groups // (persons.max() + 1))
