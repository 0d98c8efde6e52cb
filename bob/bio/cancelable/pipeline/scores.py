"""The scores of one group of a database, as a Dask graph."""

import copy
import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import chain
from typing import Any

import numpy as np
from dask.delayed import Delayed

from bob.pipelines import Sample, SampleSet

from .. import score_files
from .._runtime.compute import one_thread_each
from .._runtime.dask_tasks import task
from ..acquisition import Failure
from ..embeddings import numbered_samples
from ..errors import InputError
from ..protocol import split_rows
from ..schemes import Scheme
from .steps import TemplateComparison, Templates, Vectors, labels_of, protect

logger = logging.getLogger(__name__)

_KEYS_PER_TASK = 512
_NOT_COLUMNS = ("data", "samples", "key", "references", "annotations")  # As in Bob's writer.


class Plan:
    """Which samples a group needs, each only once, and which sets of them are compared."""

    def __init__(
        self, references: Sequence[SampleSet], probes: Sequence[SampleSet], all_vs_all: bool
    ) -> None:
        self.references, self.probes = references, probes
        self.samples: list[Sample] = []
        self._rows: dict[tuple[str, str], int] = {}
        members = [[self._row(s, owner) for s in owner.samples] for owner in (*references, *probes)]
        self.members = members[: len(references)], members[len(references) :]
        self.labels = list(self._rows)
        self.partners = None if all_vs_all else self._partners()
        everyone = len(references) * len(probes)
        score_files.check_size(everyone if self.partners is None else sum(map(len, self.partners)))

    def _row(self, sample: Sample, owner: SampleSet) -> int:
        row = self._rows.setdefault(labels_of(sample, owner), len(self.samples))
        if row == len(self.samples):
            self.samples.append(sample)
        return row

    def _partners(self) -> list[np.ndarray]:
        places: dict[str, list[int]] = {}
        for place, reference in enumerate(self.references):
            places.setdefault(str(reference.template_id), []).append(place)
        partners = []
        for probe in self.probes:
            names = map(str, getattr(probe, "references", None) or ())
            found = chain.from_iterable(filter(None, map(places.get, names)))
            partners.append(np.unique(np.fromiter(found, np.int32)))
            if not len(partners[-1]):
                raise InputError(
                    f"The probe {probe.template_id} lists no enrolled template in its references. "
                    "Did you mean to give the database score_all_vs_all=True?"
                )
        return partners


class Scores:
    """Scores that are computed when they are written, or iterated over as Bob's SampleSets."""

    def __init__(
        self, plan: Plan, vectors: Delayed, scheme: Delayed, scenario: str, algorithm: Any
    ) -> None:
        self._plan = plan
        subjects = [subject for subject, _ in plan.labels]
        # Samples are numbered as in the benchmark, before any can fail.
        labels = list(zip(subjects, numbered_samples(subjects).tolist(), strict=True))
        chunks = split_rows(scenario, subjects, _KEYS_PER_TASK)
        checked = task(_report_failures, plan.labels)(vectors)
        parts = [
            task(_protect, scenario, rows, [labels[i] for i in rows])(scheme, checked)
            for rows in chunks
        ]
        self._scorer = task(_Scorer, algorithm, plan.members, plan.partners, name="gather")(*parts)

    def to_file(self, path: str) -> Delayed:
        """A graph that writes the score file."""
        columns = _columns(self._plan.references), _columns(self._plan.probes)
        return task(score_files.write_scores, path, *columns)(self._scorer)

    def __iter__(self) -> Iterator[SampleSet]:
        plan = self._plan
        for block in list(self._scorer.compute(scheduler="sync")):
            for probe in np.unique(block.probes):
                own = block.probes == probe
                pairs = zip(block.scores[own], block.references[own], strict=True)
                scores = [Sample(score, parent=plan.references[i]) for score, i in pairs]
                yield SampleSet(scores, parent=plan.probes[probe])


def _report_failures(labels: list[tuple[str, str]], vectors: Vectors) -> Vectors:
    failures = [
        (name, v) for (_, name), v in zip(labels, vectors, strict=True) if isinstance(v, Failure)
    ]
    if len(failures) == len(vectors):
        name, failure = failures[0]
        raise InputError(f"No sample gave an embedding. For example, {name}: {failure.reason}")
    for name, failure in failures:
        logger.warning("Failure to acquire %s: %s", name, failure.reason)
    return vectors


def _protect(
    scenario: str, rows: np.ndarray, labels: list[tuple[str, str]], scheme: Scheme, vectors: Vectors
) -> tuple[np.ndarray, Templates, Templates]:
    # Rounding at near-ties must not depend on the worker: a copy remembers no keys, and BLAS gets
    # one thread. A key for each sample needs no BLAS, and may use every core.
    arguments = copy.copy(scheme), scenario, labels, [vectors[i] for i in rows]
    with nullcontext() if scenario == "per-sample" else one_thread_each():
        templates = protect(*arguments)
        return rows, templates, protect(*arguments, probe=True) if scheme.asymmetric else templates


class _Scorer:
    """The templates by set. Iterating over it gives the blocks of scores."""

    def __init__(
        self,
        algorithm: TemplateComparison,
        members: tuple[list[list[int]], list[list[int]]],
        partners: list[np.ndarray] | None,
        *parts: tuple[np.ndarray, Templates, Templates],
    ) -> None:
        self._compare, self._partners = algorithm.compare, partners
        self._sides = []
        for side, sets in enumerate(members):
            by_row = {
                row: t
                for rows, *both in parts
                for row, t in zip(rows.tolist(), both[side], strict=True)
            }
            filled = ([by_row[row] for row in own if by_row[row] is not None] for own in sets)
            self._sides.append(np.fromiter(filled, object))

    def __iter__(self) -> Iterator[score_files.Block]:
        references, probes = self._sides
        with one_thread_each():
            yield from score_files.scored(self._compare, references, probes, self._partners)


def _columns(sets: Sequence[SampleSet]) -> score_files.Columns:
    public = (name for name in vars(sets[0]) if not name.startswith("_"))
    names = dict.fromkeys(["template_id", "subject_id", *public])
    return {
        name: [str(getattr(each, name, "")) for each in sets]
        for name in names
        if name not in _NOT_COLUMNS
    }
