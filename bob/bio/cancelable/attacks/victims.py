"""Who is attacked, and whose embeddings the adversary learns from."""

import numpy as np

from ..embeddings import Embeddings
from ..metrics.estimate import NotAvailable
from ..protocol import codes, halves, rows_by_code, spread_over_persons, turns

MIN_PERSONS = 5
"""Fewest persons on either side."""

_POPULATION_ROWS = 4096
_POPULATION_VALUES = 2**23


class Cast:
    """A seeded queue of subjects to attack. Each figure takes as many as it can afford.

    Without a ``background`` the queue holds half of the persons, so that others remain to learn
    from. Subjects with several samples come first, and one of each person before a second.

    Attributes
    ----------
    firsts
        The first row of every subject, victim or not, in a seeded order.
    """

    def __init__(self, data: Embeddings, seed: int, background: Embeddings | None = None) -> None:
        if background is not None and background.vectors.shape[1] != data.vectors.shape[1]:
            raise NotAvailable("the background has another number of features than the data")
        self._data, self._seed, self._background = data, seed, background
        self._rows = rows_by_code(codes(data.subjects))
        first = np.array([rows[0] for rows in self._rows])
        persons = codes(data.persons)[first]
        shuffled = np.random.default_rng([seed, 1]).permutation(len(first))
        single = np.array([len(rows) == 1 for rows in self._rows])
        queue = shuffled[np.lexsort((turns(persons[shuffled]), single[shuffled]))]
        self.firsts = first[shuffled]
        self._queue = queue if background is not None else queue[halves(persons, seed)[queue] == 0]

    def victims(self, samples: int, rows: int) -> list[np.ndarray]:
        """For each victim, up to ``samples`` row numbers, and at most ``rows`` in all."""
        chosen = [self._rows[subject][:samples] for subject in self._queue[:rows]]
        return chosen[: np.searchsorted(np.cumsum([len(own) for own in chosen]), rows, "right")]

    def subjects(self, count: int) -> list[np.ndarray]:
        """The row numbers of each of the first ``count`` victims."""
        return [self._rows[subject] for subject in self._queue[:count]]

    def population(self, victims: list[np.ndarray]) -> Embeddings:
        """Embeddings of other persons than the victims; both sides must be large enough."""
        data = self._data
        attacked = np.unique(data.persons[[rows[0] for rows in victims]])
        source = data if self._background is None else self._background
        banned = attacked if source is data else self._known_by_other_names(attacked, source)
        rows = np.flatnonzero(~np.isin(source.persons, banned))
        others = len(np.unique(source.persons[rows]))
        if min(len(attacked), others) < MIN_PERSONS:
            raise NotAvailable(
                f"too few persons: an attack needs {MIN_PERSONS} victims and {MIN_PERSONS} others "
                f"to learn from, and there are {len(attacked)} and {others}"
            )
        limit = min(_POPULATION_ROWS, _POPULATION_VALUES // source.vectors.shape[1])
        return source.take(spread_over_persons(rows, source.persons[rows], limit, self._seed))

    def _known_by_other_names(self, attacked: np.ndarray, background: Embeddings) -> np.ndarray:
        """The victims' labels, and those of background persons who share a row with a victim."""
        theirs = self._data.take(np.isin(self._data.persons, attacked))
        copies = np.isin(background.row_hashes(), theirs.row_hashes())
        return np.union1d(attacked, background.persons[copies])
