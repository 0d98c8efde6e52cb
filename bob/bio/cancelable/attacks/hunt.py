"""The climbs of one search: who gets another, and how they add up to a guess."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .._runtime.compute import one_thread_each
from .climbing import NARROW, WIDE, Clues, best_start, climb, repeatably, starts
from .knowledge import Knowledge, Leak
from .readings import ByComparator
from .space import Space, unit
from .symmetries import directions

_MOST_DRAWS = 2**15
_HAZY = (0.9, 0.75)
_CHANCE = 8  # Three weights seldom explain more than this many coordinates' worth of noise.
_AS_GOOD = 0.05  # Climbs whose fit is this near the best are averaged.


class Tactics(NamedTuple):
    """How to search.

    Attributes
    ----------
    queries, narrow
        Of each climb, and its last spread.
    spread
        With which a climb goes on from an earlier guess.
    climbs, restarts
        How many climbs every victim gets, and how many more while their fit is below ``good``.
    hazy
        Whether templates leave so much open that a climb with a very wide cloud says more.
    blend
        The weights of the linear start, of the climbs' mean, and of that hazy climb.
    cosine
        What the decoys typically reached.
    """

    queries: int
    spread: float = WIDE
    narrow: float = NARROW
    climbs: int = 1
    restarts: int = 0
    good: float = 1.0
    hazy: bool = False
    blend: tuple[float, ...] = ()
    cosine: float = 0.0


class _Summit(NamedTuple):
    """Where a climb led: its mean direction, that embedding, and its fittest one."""

    direction: np.ndarray
    embedding: np.ndarray
    fittest: np.ndarray
    fit: float


class Hunt:
    """A search for the victims of some leaks, which may go on from one that had fewer leaks."""

    @one_thread_each()
    def __init__(
        self, knowledge: Knowledge, space: Space, leaks: Sequence[Leak], earlier: Self | None
    ) -> None:
        self._knowledge, self._space = knowledge, space
        typical = knowledge.strangers
        readings = [
            knowledge.reading.under(knowledge.under(leak.key_id), typical) for leak in leaks
        ]
        targets = [r.values(leak.templates) for r, leak in zip(readings, leaks, strict=True)]
        self._clues = [
            Clues(readings, [own[i : i + 1] for own in targets]) for i in range(len(targets[0]))
        ]
        self._earlier = [] if earlier is None else [earlier._best(i) for i in self._victims]
        self._summits: list[list[_Summit]] = [[] for _ in self._victims]
        self._starts: dict[int, np.ndarray] = {}
        self._linear = self._hazy = np.zeros((len(self._clues), knowledge.d), np.float32)
        self._drawn = 0
        blind = knowledge.blind_guess()[0]
        self._mean = blind * (typical @ blind).mean().clip(1e-3)

    def pursue(self, plan: Tactics) -> None:
        """Climb until the plan is fulfilled."""
        while True:
            misfits = [i for i in self._victims if self._is_misfit(i, plan)]
            rows = [i for i in self._victims if len(self._summits[i]) < plan.climbs or i in misfits]
            if not rows:
                break
            fresh = self._find_starts(misfits, plan)
            work = [(i, plan, fresh and i in misfits) for i in rows]
            for i, summit in zip(rows, repeatably(lambda w: self._climb(*w), work), strict=True):
                self._summits[i].append(summit)
        if plan.hazy:
            ends = np.array(repeatably(lambda i: self._hazy_climb(i, plan), self._victims))
            self._hazy = self._nearest_twins(self._space.along(ends), self._averages()) - self._mean

    def fits(self) -> np.ndarray:
        """How well each victim's templates are reproduced."""
        return np.array([self._best(i).fit for i in self._victims])

    def fittest(self) -> np.ndarray:
        """The embeddings that reproduce them so."""
        return np.array([self._best(i).fittest for i in self._victims])

    @one_thread_each()
    def blended(self, blend: Sequence[float]) -> np.ndarray:
        """The guesses. Where many embeddings fit, the best one lies between them and the mean."""
        return directions(self._mean + np.tensordot(blend, self._leads(), 1))

    def cosines(self, truth: np.ndarray) -> np.ndarray:
        """For known embeddings, how near the climbs came."""
        return (self._knowledge.twins(truth) * unit(self._averages())).sum(axis=2).max(axis=0)

    @one_thread_each()
    def best_blend(self, truth: np.ndarray) -> tuple[float, ...]:
        """For known embeddings, the weights by least squares, without what is due to chance."""
        aims = (self._nearest_twins(truth, self._averages()) - self._mean).ravel()
        leads = self._leads().reshape(3, -1).T.astype(float)
        weights = np.linalg.lstsq(leads, aims, rcond=1e-4)[0]
        explained = np.square(leads @ weights).sum()
        noise = np.square(aims - leads @ weights).sum() / len(truth) / self._knowledge.prior.breadth
        return tuple(weights * max(1 - _CHANCE * noise / max(explained, 1e-30), 0))

    @property
    def _victims(self) -> range:
        return range(len(self._clues))

    def _best(self, i: int) -> _Summit:
        return max(self._summits[i], key=lambda summit: summit.fit)

    def _is_misfit(self, i: int, plan: Tactics) -> bool:
        count = len(self._summits[i])
        return 0 < count < plan.climbs + plan.restarts and self._best(i).fit < plan.good

    def _find_starts(self, misfits: list[int], plan: Tactics) -> bool:
        """Find starts for all at first, and then for misfits while more draws can be had."""
        first = not (self._starts or self._earlier)
        rows = list(self._victims) if first else misfits
        # Victims share the cost of protecting the draws, but not that of a comparator.
        sharing = 1 if isinstance(self._knowledge.reading, ByComparator) else min(len(rows), 4)
        # A hazy guess leans on the linear start, which takes many draws.
        count = max((4 if plan.hazy else sharing) * plan.queries, 3 * self._drawn)
        most = min(_MOST_DRAWS * self._knowledge.effort, self._space.max_draws, 9 * plan.queries)
        count = -(-min(count, most) // 512) * 512
        if count <= self._drawn:
            rows = [i for i in rows if i not in self._starts]
        if rows:
            self._drawn = count
            found = starts(self._space, [self._clues[i] for i in rows], count)
            self._starts |= zip(rows, found, strict=True)
        if first:
            self._linear = self._space.along(np.array([own[0] for own in found])) - self._mean
        return bool(rows)

    def _climb(self, i: int, plan: Tactics, fresh: bool) -> _Summit:
        space, clues, turn = self._space, self._clues[i], len(self._summits[i])
        rng = self._knowledge.rng(8, i, turn, len(clues.targets))
        noise, queries, spread = unit(rng.normal(size=space.size)), plan.queries, WIDE
        if self._earlier and not turn:
            start, spread = self._earlier[i].direction, plan.spread
        elif fresh or not turn:
            start = best_start(space, clues, self._starts[i])
        elif self._best(i).fit < plan.good:
            start = unit(rng.normal(size=len(self._starts[i])) @ self._starts[i]) + noise / 2
            spread = _HAZY[1]
        else:
            start = best_start(space, clues, self._starts[i]) + noise
        if self._earlier and turn:
            queries *= len(clues.targets)
        mean, last = climb(space, clues, start, queries, rng, (spread, plan.narrow))
        tried = space.along(np.array([mean, last]))
        fits = clues.fit(tried)
        return _Summit(mean, tried[0], tried[fits.argmax()], fits.max())

    def _hazy_climb(self, i: int, plan: Tactics) -> np.ndarray:
        """It starts afresh if it can, since an earlier climb has settled on one of many answers."""
        space, clues = self._space, self._clues[i]
        start = (
            self._best(i).direction if self._earlier else best_start(space, clues, self._starts[i])
        )
        return climb(space, clues, start, plan.queries, self._knowledge.rng(13, i), _HAZY)[0]

    @one_thread_each()
    def _averages(self) -> np.ndarray:
        """Each victim's good climbs, averaged on the side that the prior prefers."""
        knowledge, averages = self._knowledge, []
        for i, summits in enumerate(self._summits):
            best = self._best(i)
            twins = knowledge.twins(best.embedding[None])[:, 0]
            likeliest = twins[knowledge.prior.distances(knowledge.prepared(twins)).argmin()]
            good = np.array([own.embedding for own in summits if own.fit >= best.fit - _AS_GOOD])
            averages.append(self._nearest_twins(good, likeliest).mean(axis=0))
        return np.array(averages)

    def _leads(self) -> np.ndarray:
        return np.array([self._linear, self._averages() - self._mean, self._hazy])

    def _nearest_twins(self, X: np.ndarray, aims: np.ndarray) -> np.ndarray:
        twins = self._knowledge.twins(X)
        return twins[(twins * aims).sum(axis=2).argmax(axis=0), np.arange(len(X))]
