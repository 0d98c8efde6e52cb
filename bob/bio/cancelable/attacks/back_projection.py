"""Back-projection: the sum of the signed or winning projection vectors."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np

from ..schemes import BioHash, IoMGRP, RandHash, Reversible
from ..schemes.maps import keyed_maps
from .base import Found, StagedAttack
from .knowledge import Knowledge, Leak
from .symmetries import directions

_DESIGNS = (BioHash, IoMGRP, RandHash, Reversible)
_MAX_WORK = 2**40


class BackProjection(StagedAttack):
    """For schemes that compute what BioHash, IoM-GRP, Rand-Hash or a rotation does. No prior."""

    def applies(self, knowledge: Knowledge) -> bool | str:
        if not isinstance(knowledge.design, _DESIGNS):
            return False
        affordable = knowledge.cost.row * knowledge.d <= _MAX_WORK
        return affordable or "the scheme is too large for the back-projection attack"

    def supersedes(self, knowledge: Knowledge) -> tuple[str, ...]:
        return ("search",) if isinstance(knowledge.design, Reversible) else ()

    def stages(
        self,
        knowledge: Knowledge,
        leaks: Sequence[Leak],
        counts: Sequence[int],
        steps: int | None = None,
    ) -> Iterator[Found]:
        sums = accumulate(_transposed(knowledge, knowledge.design, leak) for leak in leaks)
        for count, total in enumerate(sums, 1):
            if count in counts:
                yield Found(knowledge.embeddings(directions(total)))


def _transposed(knowledge: Knowledge, design: Any, leak: Leak) -> np.ndarray:
    """Apply the transpose of the scheme's linear step."""
    weights = _weights(design, leak.templates)
    maps = keyed_maps(design.parameters(knowledge.d, leak.key_id))
    if not (maps and knowledge.cost.keys_at_once):
        return np.hstack(
            [weights @ rows.T for rows in _matrix_rows(knowledge, design, leak.key_id)]
        )
    runs = np.split(weights, np.cumsum([block.n_out for block in maps[:-1]], dtype=int), axis=1)
    return reduce(np.add, (block.transposed(run) for run, block in zip(runs, maps, strict=True)))


def _matrix_rows(knowledge: Knowledge, design: Any, key_id: str | None) -> Iterator[np.ndarray]:
    """The linear step's values at the unit axes, a few at a time."""
    d, step = knowledge.d, knowledge.cost.rows_at_once
    linear = design.apply if isinstance(design, Reversible) else design.project
    for start in range(0, d, step):
        axes = np.eye(min(step, d - start), d, start, np.float32)
        # Parameters that are used again would build their whole matrix.
        yield linear(design.parameters(d, key_id), axes).reshape(len(axes), -1)


def _weights(design: Any, templates: np.ndarray) -> np.ndarray:
    """How much each projection vector counts."""
    if isinstance(design, Reversible):
        return templates
    if isinstance(design, IoMGRP):
        choices = np.eye(design.projections, dtype=np.float32)
        return (choices - choices.mean())[templates].reshape(len(templates), -1)
    return templates - np.float32(0.5)
