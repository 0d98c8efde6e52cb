"""The walk over a protocol's blocks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..comparators import Scorer, Sides
from ..protocol import Block


class Scored(NamedTuple):
    """Scores, with the number of each one's reference and probe. NaN is a failure to acquire."""

    references: np.ndarray
    probes: np.ndarray
    scores: np.ndarray


def walk(sides: Sides, blocks: Iterable[Block]) -> Iterator[tuple[Block, np.ndarray]]:
    """Each block with its matrix of scores."""
    last = None
    for block in blocks:
        if last is None or block.references is not last[0] or block.probes is not last[1]:
            last, score = block, _scorer(sides, block)
        yield block, score(block.rows, block.columns)


def scored(sides: Sides, blocks: Iterable[Block]) -> Iterator[Scored]:
    """The chosen pairs of each block, probe by probe."""
    for block, scores in walk(sides, blocks):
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
