"""The walk over a protocol's blocks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..comparators import Scorer, Sides
from ..comparators.listed import pair_scorer
from ..protocol import Block, Listed


class Scored(NamedTuple):
    """Scores, with the number of each one's reference and probe. NaN is a failure to acquire."""

    references: np.ndarray
    probes: np.ndarray
    scores: np.ndarray


def walk(
    sides: Sides, blocks: Iterable[Block | Listed]
) -> Iterator[tuple[Block | Listed, np.ndarray]]:
    """Each block with its matrix of scores, or with their vector if it is a list."""
    last = listed = None
    for block in blocks:
        if isinstance(block, Listed):
            listed = listed or pair_scorer(sides.comparator, *sides.comparator.checked(*sides[1:]))
            yield block, listed(*block)
            continue
        if last is None or block.references is not last[0] or block.probes is not last[1]:
            last, score = block, _scorer(sides, block)
        yield block, score(block.rows, block.columns)


def scored(sides: Sides, blocks: Iterable[Block | Listed]) -> Iterator[Scored]:
    """The chosen pairs of each block: a list's in its order, and a matrix's probe by probe."""
    for block, scores in walk(sides, blocks):
        if isinstance(block, Listed):
            yield Scored(*block, scores)
            continue
        chosen = np.ones(scores.shape, bool) if block.chosen is None else block.chosen
        columns, rows = np.nonzero(chosen.T)
        if len(rows):
            numbers = block.references[block.rows][rows], block.probes[block.columns][columns]
            yield Scored(*numbers, scores[rows, columns])


def _scorer(sides: Sides, block: Block) -> Scorer:
    references = _taken(sides.references, block.references)
    same = sides.probes is sides.references and block.probes is block.references
    probes = references if same else _taken(sides.probes, block.probes)
    return sides.comparator.scorer(*sides.comparator.checked(references, probes))


def _taken(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    whole = len(rows) == len(array) and np.array_equal(rows, np.arange(len(array)))
    return array if whole else array[rows]
