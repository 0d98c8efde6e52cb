"""The Dask graph that protects a data set in chunks. No split depends on the number of workers."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed

from .._runtime.clock import working_time
from .._runtime.compute import one_thread_each
from .._runtime.dask_tasks import task
from ..comparators import Sides
from ..scenarios import STOLEN, Scenario
from .cycle import System
from .records import Records


class Protected(NamedTuple):
    """The records of a data set, of which only ``rows`` are filled in, and the time for each.

    The probes are the references themselves, unless the scheme's probes differ.
    """

    system: System
    rows: np.ndarray
    references: Records
    probes: Records
    seconds: float | None = None

    def sides(self) -> Sides:
        return self.system.sides(self.references, self.probes)


def protecting(
    system: Delayed,
    data: Delayed,
    subjects: np.ndarray,
    rows: np.ndarray,
    scenario: Scenario,
    keys_per_task: int,
    seed: int,
    make_task: Callable[..., Callable[..., Delayed]] = task,
) -> Delayed:
    """A node that gives the :class:`Protected` rows of a node whose result has ``vectors``."""
    key_ids = scenario.key_ids(subjects)
    chunks = []
    for places in scenario.chunks(subjects[rows], keys_per_task):
        own = rows[places]
        labels = None if key_ids is None else key_ids[own]
        chunks.append(make_task(_protect, own, labels, scenario, seed)(system, data))
    return make_task(_gather, len(subjects), key_ids)(*chunks)


def protected_at_once(seed: int, fitted: System, data: Any) -> Protected:
    """Every row under one key, by a scheme that batches its own work and leaves ``data`` alone.

    Neither the rows nor their templates are copied, as they are in chunks.
    """
    return _protected(np.arange(len(data.vectors)), data.vectors, None, STOLEN, seed, fitted)


def _protect(
    rows: np.ndarray,
    key_ids: np.ndarray | None,
    scenario: Scenario,
    seed: int,
    fitted: System,
    data: Any,
) -> Protected:
    return _protected(rows, data.vectors[rows], key_ids, scenario, seed, fitted)


def _protected(
    rows: np.ndarray,
    X: np.ndarray,
    key_ids: np.ndarray | None,
    scenario: Scenario,
    seed: int,
    fitted: System,
) -> Protected:
    # Rounding at near-ties must not depend on the worker: a new system remembers no keys, and
    # BLAS gets one thread. A key for each sample needs no BLAS, and may use every core.
    system = fitted.anew()
    with one_thread_each() if scenario.recognises else nullcontext():
        start = working_time()
        references = system.enrol(X, key_ids, [seed, rows[0]])
        seconds = (working_time() - start) / len(rows)
        probes = system.query(X, key_ids) if system.scheme.has_own_probes else references
    return Protected(fitted, rows, references, probes, seconds)


def _gather(n_rows: int, key_ids: np.ndarray | None, *chunks: Protected) -> Protected:
    def whole(pieces: list[np.ndarray]) -> Records:
        kind = np.result_type(*{piece.dtype for piece in pieces})
        values = np.zeros((n_rows, *pieces[0].shape[1:]), kind)
        for chunk, piece in zip(chunks, pieces, strict=True):
            values[chunk.rows] = piece
        return Records(values, key_ids)

    probes = references = whole([chunk.references.values for chunk in chunks])
    if chunks[0].probes is not chunks[0].references:
        probes = whole([chunk.probes.values for chunk in chunks])
    rows = np.sort(np.concatenate([chunk.rows for chunk in chunks]))
    seconds = float(np.median([chunk.seconds for chunk in chunks]))
    return Protected(chunks[0].system, rows, references, probes, seconds)
