"""The guessing attack, which no scheme escapes: try embeddings until the stolen record accepts."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ..metrics import Estimate
from ..schemes.inputs import unit_rows
from .acceptance import Gate
from .intervals import median_interval
from .knowledge import Knowledge
from .oracle import paired
from .space import unit

_WORK, _WORK_ON_DECISIONS = 2**36, 2**40  # Multiply-adds for each way to guess.
_VICTIMS, _VICTIMS_OF_DECISIONS = 32, 16
_FEWEST_TRIES, _MOST_TRIES, _MOST_DECISIONS = 2**8, 2**13, 2**18
_FIRST_BATCH, _LARGEST_BATCH = 8, 512
_ENOUGH = 0.8  # Once this share of the records is open, the median's interval is known.

type Round = Callable[[np.ndarray, int, int], np.ndarray]
"""Given the closed records' numbers, the tries so far and a count: which new tries they accept."""


def guess_bits(
    knowledge: Knowledge,
    gate: Gate,
    templates: np.ndarray,
    persons: np.ndarray,
    others: Mapping[str, np.ndarray],
) -> Estimate:
    """log2 of the tries that open half of the records, by the way to guess that needs fewest.

    ``others`` holds the tries that further attacks needed for each record, by their titles.
    """
    decides, cost = knowledge.system.info.decides, knowledge.cost
    templates = templates[: _VICTIMS_OF_DECISIONS if decides else _VICTIMS]
    work = knowledge.effort * (_WORK_ON_DECISIONS if decides else _WORK) / len(templates)
    most = knowledge.effort * (_MOST_DECISIONS if decides else _MOST_TRIES)
    limit = int(np.clip(work / (cost.pair + cost.query / len(templates)), _FEWEST_TRIES, most))
    ways, limits = dict(others), [limit]
    if knowledge.reading.responds and (gate.oracle.confident or not decides):
        steps = int(max(work / (cost.query + cost.pair * (1 + decides)), _FEWEST_TRIES))
        limits.append(min(steps, limit))
        guided = _Guided(knowledge, gate, templates)
        ways["guessing guided by scores"] = _tries(guided, len(templates), limits[-1])
    to_beat = min(map(_median, ways.values()), default=np.inf)
    blind = _blind(knowledge, gate, templates)
    ways["blind guessing"] = _tries(blind, len(templates), int(min(limit, 4 * to_beat)))
    way = min(ways, key=lambda way: _median(ways[way]))
    if np.isinf(median := _median(ways[way])):
        note = f"at least: {min(limits):,} tries open fewer than half of {len(templates)} records"
        return Estimate(bits := float(np.log2(min(limits))), bits, note=f"{note}, {gate.note}")
    ends = median_interval(np.log2(ways[way]), persons[: len(ways[way])])
    note = f"{way}: {median:,.0f} tries open half of {len(ways[way])} records, {gate.note}"
    return Estimate(float(np.log2(median)), *ends, note=note)


def _median(tries: np.ndarray) -> float:
    return float(np.quantile(tries, 0.5, method="inverted_cdf"))


def _tries(play: Round, records: int, limit: int) -> np.ndarray:
    """The number of the first try that each record accepts, or infinity."""
    tries = np.full(records, np.inf)
    for done, count in _batches(limit):
        closed = np.flatnonzero(np.isinf(tries))
        if len(closed) <= (1 - _ENOUGH) * records:
            break
        accepted = play(closed, done, count)
        tries[closed] = np.where(accepted.any(axis=1), done + 1 + accepted.argmax(axis=1), np.inf)
    return tries


def _batches(limit: int) -> Iterator[tuple[int, int]]:
    done = 0
    while done < limit:
        count = min(max(done // 4, _FIRST_BATCH), _LARGEST_BATCH, limit - done)
        yield done, count
        done += count


def _blind(knowledge: Knowledge, gate: Gate, templates: np.ndarray) -> Round:
    """Other persons' embeddings, one of each person, and then draws from the prior."""
    firsts = np.sort(np.unique(knowledge.population.persons, return_index=True)[1])
    known = unit_rows(knowledge.population.vectors[knowledge.rng(9).permutation(firsts)])
    supply = known

    def play(closed: np.ndarray, done: int, count: int) -> np.ndarray:
        nonlocal supply
        if len(supply) < count:
            supply = np.vstack([supply, knowledge.samples(_LARGEST_BATCH, 4, done)])
        tried, supply = supply[:count], supply[count:]
        return gate.oracle.scores(templates[closed], tried) >= gate.threshold

    return play


class _Guided:
    """Each record's tries gather around the sum of its earlier ones, weighted by their scores."""

    def __init__(self, knowledge: Knowledge, gate: Gate, templates: np.ndarray) -> None:
        self._knowledge, self._gate, self._templates = knowledge, gate, templates
        self._sums = np.zeros((len(templates), knowledge.d), np.float32)

    def __call__(self, closed: np.ndarray, done: int, count: int) -> np.ndarray:
        knowledge, oracle, prior = self._knowledge, self._gate.oracle, self._knowledge.prior
        steps = prior.draws(count, knowledge.rng(10, done)) - prior.mean
        aims = unit(self._sums[closed])[:, None] * np.linalg.norm(steps, axis=1).mean()
        steps[0] *= not done  # The first try of a round is the aim itself.
        spread = max((1 + done / prior.breadth) ** -0.5, 0.5)
        rows = prior.mean + (1 - spread**2) ** 0.5 * aims + spread * steps
        rows[:, 0] = prior.mean + aims[:, 0] + steps[0]
        probes = oracle.query(knowledge.embeddings(unit(rows.reshape(-1, knowledge.d))))
        scores = guide = paired(oracle.compare, self._templates[closed], probes)
        if oracle.confident:
            guide = paired(oracle.guide, self._templates[closed], probes)
        if count > 2:
            lead = guide[:, 1:] - guide[:, 1:].mean(axis=1, keepdims=True)
            self._sums[closed] += count**0.5 * unit(lead).astype(np.float32) @ steps[1:]
        return scores >= self._gate.threshold
