"""Back-projection: the sum of the signed or winning projection vectors."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..schemes import BioHash, IoMGRP, RandHash, Reversible
from ..schemes.inputs import unit_rows
from .knowledge import Knowledge, Leak

DESIGNS = (BioHash, IoMGRP, RandHash, Reversible)


def back_projection(knowledge: Knowledge, leaks: Sequence[Leak]) -> Iterator[np.ndarray]:
    """Estimates from the first leak, the first two, and so on. No prior is used."""
    total = np.float32(0)
    for leak in leaks:
        total = total + _transposed(knowledge, leak)
        yield unit_rows(np.where(total.any(axis=1, keepdims=True), total, 1))


def _transposed(knowledge: Knowledge, leak: Leak) -> np.ndarray:
    """Apply the transpose of the scheme's linear step, whose rows are its values at unit axes."""
    scheme, d, step = knowledge.scheme, knowledge.d, knowledge.cost.rows_at_once
    linear = scheme.apply if knowledge.design is Reversible else scheme.project
    weights = _weights(knowledge, leak.templates)
    columns = []
    for start in range(0, d, step):
        axes = np.eye(min(step, d - start), d, start, np.float32)
        # Parameters that are kept would build their whole matrix.
        rows = linear(scheme.parameters(d, leak.key_id), axes)
        columns.append(weights @ rows.reshape(len(axes), -1).T)
    return np.hstack(columns)


def _weights(knowledge: Knowledge, templates: np.ndarray) -> np.ndarray:
    """How much each projection vector counts."""
    if knowledge.design is Reversible:
        return templates
    if knowledge.design is IoMGRP:
        choices = np.eye(knowledge.scheme.projections, dtype=np.float32)
        return (choices - choices.mean())[templates].reshape(len(templates), -1)
    return templates - np.float32(0.5)
