"""Back-projection: the sum of the signed or winning projection vectors."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate

import numpy as np

from ..schemes import BioHash, IoMGRP, RandHash, Reversible
from ..schemes.maps import keyed_maps
from .knowledge import Knowledge, Leak, directions

DESIGNS = (BioHash, IoMGRP, RandHash, Reversible)


def back_projection(knowledge: Knowledge, leaks: Sequence[Leak]) -> Iterator[np.ndarray]:
    """Estimates from the first leak, the first two, and so on. No prior is used."""
    return map(directions, accumulate(_transposed(knowledge, leak) for leak in leaks))


def _transposed(knowledge: Knowledge, leak: Leak) -> np.ndarray:
    """Apply the transpose of the scheme's linear step."""
    weights = _weights(knowledge, leak.templates)
    maps = keyed_maps(knowledge.scheme.parameters(knowledge.d, leak.key_id))
    if not (maps and knowledge.cost.keys_at_once):
        return np.hstack([weights @ rows.T for rows in _matrix_rows(knowledge, leak.key_id)])
    parts = np.split(weights, np.cumsum([block.n_out for block in maps[:-1]], dtype=int), axis=1)
    return reduce(np.add, (block.transposed(part) for part, block in zip(parts, maps, strict=True)))


def _matrix_rows(knowledge: Knowledge, key_id: str | None) -> Iterator[np.ndarray]:
    """The linear step's values at the unit axes, a few at a time."""
    scheme, d, step = knowledge.scheme, knowledge.d, knowledge.cost.rows_at_once
    linear = scheme.apply if knowledge.design is Reversible else scheme.project
    for start in range(0, d, step):
        axes = np.eye(min(step, d - start), d, start, np.float32)
        # Parameters that are used again would build their whole matrix.
        yield linear(scheme.parameters(d, key_id), axes).reshape(len(axes), -1)


def _weights(knowledge: Knowledge, templates: np.ndarray) -> np.ndarray:
    """How much each projection vector counts."""
    if knowledge.design is Reversible:
        return templates
    if knowledge.design is IoMGRP:
        choices = np.eye(knowledge.scheme.projections, dtype=np.float32)
        return (choices - choices.mean())[templates].reshape(len(templates), -1)
    return templates - np.float32(0.5)
