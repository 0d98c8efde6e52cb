"""Turning jobs into Dask graphs. No split depends on the number of workers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import Delayed

from .. import score_files, scoring
from .._runtime.compute import one_thread_each
from .._runtime.dask_tasks import constant, task
from .._runtime.files import file_name
from ..embeddings import Embeddings, numbered_samples
from ..errors import describe
from ..protocol import Pairs, halves, key_ids, split_rows
from . import tasks
from .job import Job, Options, Outcome

_DRAWS_PER_CHUNK = 2**27  # Rows times features squared: a second or so with a key for each row.
_PARTS_JOINED_AT_ONCE = 4
_CROSS_FITTED = "each half of the persons is centred on the other, and compared only within itself"


class Planner:
    """Builds the graphs of one data set. Its embeddings are one node, so they travel once."""

    def __init__(self, data: Embeddings, options: Options) -> None:
        self.data, self.options = data, options
        self.pairs = Pairs(data.subjects, data.persons, options.pairs)
        if options.scores is not None:
            score_files.check_size(self.pairs.n_mated + self.pairs.n_non_mated)
        # Not the samples' names, which one format keeps and another loses.
        self._numbered = numbered_samples(data.subjects.tolist())
        self._data = constant("embeddings", data)
        self._pairs = constant("pairs", self.pairs)
        self._background = constant("background", options.background)
        self._reduced = _task(tasks.reduce)(self._data)

    def graph(self, job: Job) -> Delayed:
        """A graph whose result is the job's outcome."""
        if job.attack:
            return _task(tasks.attack, job)(self._data, self._background)
        folds, pairs, pairs_node, note = None, self.pairs, self._pairs, ""
        if job.variant is not None and job.scheme().centre and self.options.background is None:
            folds, note = halves(self.data.persons, job.seed), _CROSS_FITTED
            pairs = Pairs(self.data.subjects, self.data.persons, self.options.pairs, folds)
            pairs_node = constant("pairs", pairs)
        informs = job.scenario != "per-sample" and job.variant is not None
        protected = self._protected(job, folds, [pairs_node, *([self._reduced] * informs)])
        counts = _counts(protected, pairs_node, scoring.part_count(pairs))
        outcomes = [_task(tasks.describe)(protected)]
        if job.scenario == "per-sample":
            outcomes.append(_task(tasks.linkability, note)(counts))
        else:
            outcomes.append(_task(tasks.error_rates, self._fmr_exponents(pairs), note)(counts))
        if informs:
            outcomes.append(_task(tasks.information)(self._reduced, protected, pairs_node))
        if self.options.scores is not None and job.seed == self.options.seed:
            name = f"{file_name(job.label)}-{job.scenario}.csv"
            path = self.options.scores.absolute() / file_name(job.dataset) / name
            outcomes.append(_task(tasks.write_scores, path)(protected, pairs_node, self._data))
        return _task(tasks.combine)(*outcomes)

    def _protected(self, job: Job, folds: np.ndarray | None, later: list[Delayed]) -> Delayed:
        """The templates, which are not begun before the nodes ``later`` that will meet them.

        Dask would put those off, and hold every job's templates until it had made them all.
        """
        if job.variant is None:
            return _task(tasks.unprotected)(self._data)
        size = int(np.clip(_DRAWS_PER_CHUNK // self.data.vectors.shape[1] ** 2, 16, 4096))
        chunks = []
        for inside in (
            [np.ones(len(self.data), bool)] if folds is None else [folds == 0, folds == 1]
        ):
            if folds is None:
                fitted = _task(tasks.fit, job, slice(None))(self._background, *later)
            else:
                fitted = _task(tasks.fit, job, ~inside)(self._data, *later)
            rows = np.flatnonzero(inside)
            for places in split_rows(job.scenario, self.pairs.subjects[rows], size):
                own = rows[places]
                labels = key_ids(job.scenario, self.data.subjects[own], self._numbered[own])
                chunks.append(_task(tasks.protect, own, labels)(fitted, self._data))
        return _task(tasks.gather)(fitted, *chunks)

    def _fmr_exponents(self, pairs: Pairs) -> range:
        resolved = len(str(pairs.n_non_mated)) - 1 if self.options.pairs == "all" else 0
        return range(2, max(resolved, 3) + 1)


def _counts(protected: Delayed, pairs: Delayed, n_parts: int) -> Delayed:
    parts = [_task(tasks.count, i, n_parts)(protected, pairs) for i in range(n_parts)]
    while len(parts) > 1:
        starts = range(0, len(parts), _PARTS_JOINED_AT_ONCE)
        parts = [_task(tasks.join)(*parts[i : i + _PARTS_JOINED_AT_ONCE]) for i in starts]
    return parts[0]


def _task(function: Callable[..., Any], *constants: Any) -> Callable[..., Delayed]:
    return task(_guarded, partial(function, *constants), name=function.__name__)


def _guarded(call: Callable[..., Any], *inputs: Any) -> Any:
    """Run on one thread, and turn an error into a failed outcome, which later tasks pass on."""
    for given in inputs:
        if isinstance(given, Outcome) and given.error:
            return given
    try:
        with one_thread_each():
            return call(*inputs)
    except (Exception, SystemExit) as error:
        return Outcome(error=describe(error))
