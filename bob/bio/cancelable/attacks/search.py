"""The black-box search, which needs nothing of a scheme but to call it.

It first attacks *decoys*, made-up embeddings that it knows. They show how well a guess can fit its
template, whether several climbs are worth averaging, and how far to trust the result.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from .base import Found, StagedAttack
from .climbing import WIDE
from .hunt import Hunt, Tactics
from .knowledge import Knowledge, Leak
from .readings import ByComparator
from .space import MAX_FEATURES, Space

_DECOYS = 12
_WORK = 2**32  # Multiply-adds for a climb, up to 170 features; at most four times that above.
_MOST_QUERIES, _FEWEST_QUERIES, _TOKEN_QUERIES = 10_240, 2560, 512
_GREATEST_SHORTFALL = 16
_CLIMBS, _RESTARTS = 3, 3
_POOR_FIT, _FIT_MARGIN = 0.7, 0.07
_SHARP = 0.96  # Above this cosine, averaging climbs adds little.
_NARROWEST = 0.02
_BLURRED = 0.7  # Below it, a hazy climb adds more.


class Search(StagedAttack):
    """Climbs towards embeddings that give the victim's templates, and averages them."""

    def __init__(self) -> None:
        self._space: Space | None = None
        self._plans: dict[tuple[int, tuple[int, ...]], list[Tactics]] = {}

    def applies(self, knowledge: Knowledge) -> bool | str:
        if knowledge.d > MAX_FEATURES:
            return f"the search takes up to {MAX_FEATURES:,} features"
        if knowledge.reading.responds and self.share(knowledge) * _GREATEST_SHORTFALL < 1:
            return "the scheme is too slow for the search at this effort"
        return True

    def share(self, knowledge: Knowledge) -> float:
        return min(_affordable(knowledge) / _FEWEST_QUERIES, 1) if knowledge.reading.responds else 1

    def brief_steps(self, knowledge: Knowledge) -> int:
        return max(
            usual_queries(knowledge) * 2 // 5, min(usual_queries(knowledge), _FEWEST_QUERIES)
        )

    def stages(
        self,
        knowledge: Knowledge,
        leaks: Sequence[Leak],
        counts: Sequence[int],
        steps: int | None = None,
    ) -> Iterator[Found]:
        """``steps`` is the number of queries in a climb."""
        queries = steps or usual_queries(knowledge)
        hunt = None
        for count, plan in zip(counts, self._planned(knowledge, queries, counts), strict=True):
            hunt = Hunt(knowledge, self.space(knowledge), leaks[:count], hunt)
            hunt.pursue(plan)
            yield Found(hunt.blended(plan.blend), hunt.fittest())

    def space(self, knowledge: Knowledge) -> Space:
        if self._space is None:
            self._space = Space(knowledge)
        return self._space

    def _planned(self, knowledge: Knowledge, queries: int, counts: Sequence[int]) -> list[Tactics]:
        """A plan for each number of leaks, from attacking the decoys under keys of their own."""
        if (known := (queries, tuple(counts))) not in self._plans:
            plans: list[Tactics] = []
            decoys, hunt = knowledge.samples(_DECOYS, 3), None
            key_ids = [f"decoy {i}" for i in range(counts[-1])]
            leaks = [Leak(knowledge.under(key_id, 1).enrol(decoys), key_id) for key_id in key_ids]
            for count in counts:
                plan = (
                    _following(plans[-1], queries, count)
                    if plans
                    else Tactics(queries, restarts=_RESTARTS)
                )
                hunt = Hunt(knowledge, self.space(knowledge), leaks[:count], hunt)
                plans.append(_learned(knowledge, hunt, decoys, plan, first=not plans))
            self._plans[known] = plans
        return self._plans[known]


def usual_queries(knowledge: Knowledge) -> int:
    """In one climb. Where no reading responds, a token search shows that it finds nothing."""
    if not knowledge.reading.responds:
        return _TOKEN_QUERIES
    most = _MOST_QUERIES * knowledge.effort**0.5
    return int(np.clip(_affordable(knowledge) / knowledge.effort**0.5, _FEWEST_QUERIES, most))


def _affordable(knowledge: Knowledge) -> float:
    cost, reading = knowledge.cost, knowledge.reading
    work = _WORK * knowledge.effort * np.clip(knowledge.d / 170, 1, 4)
    return work / (cost.query + (cost.pair if isinstance(reading, ByComparator) else cost.reading))


def _following(earlier: Tactics, queries: int, count: int) -> Tactics:
    """With more leaks, a climb goes on from the earlier guess, the shorter the better that was."""
    doubt = _doubt(earlier.cosine)
    queries = int(max(np.clip(doubt, 0.2, 0.6) / count * queries, 768))
    spread = float(np.clip(doubt, 0.15, WIDE))
    return Tactics(queries, spread, min(earlier.narrow, spread / 2), restarts=1)


def _doubt(cosine: float) -> float:
    """How far a guess is from the truth."""
    return max(1 - cosine**2, 0) ** 0.5


def _learned(
    knowledge: Knowledge, hunt: Hunt, decoys: np.ndarray, plan: Tactics, first: bool
) -> Tactics:
    """The plan as the decoys amend it."""
    brief = plan.queries < usual_queries(knowledge)
    hunt.pursue(plan._replace(restarts=0))
    usual = np.quantile(hunt.fits(), 0.75)
    plan = plan._replace(good=max(min(usual, 1) - _FIT_MARGIN, _POOR_FIT))
    hunt.pursue(plan if knowledge.reading.responds else plan._replace(restarts=0))
    cosine = float(np.median(hunt.cosines(decoys)))
    if hunt.fits().max() < _POOR_FIT:  # Restarts do not help.
        plan = plan._replace(restarts=(knowledge.effort - 1) * knowledge.reading.responds)
    elif cosine < _BLURRED:
        plan = plan._replace(hazy=True, climbs=round(knowledge.effort**0.5))
    elif cosine > _SHARP:
        plan = plan._replace(narrow=min(max(_doubt(cosine) / 2, _NARROWEST), plan.narrow))
    elif first and not brief:
        plan = plan._replace(climbs=round(_CLIMBS * knowledge.effort**0.5))
    if plan.restarts and first:
        plan = plan._replace(restarts=round(_RESTARTS * knowledge.effort**0.5))
    hunt.pursue(plan)
    return plan._replace(blend=hunt.best_blend(decoys), cosine=np.median(hunt.cosines(decoys)))
