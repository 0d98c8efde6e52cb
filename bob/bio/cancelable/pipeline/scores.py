"""The scores of one group of a database, as a Dask graph."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from dask.delayed import Delayed

from bob.pipelines import Sample, SampleSet

from .._runtime.compute import one_thread_each
from .._runtime.dask_tasks import task
from ..acquisition import Failure
from ..comparators.fused import FusedSets
from ..embeddings import Embeddings
from ..errors import InputError
from ..protocol import every_pair, listed_partners
from ..scenarios import scenario_named
from ..schemes import BUILT_IN, Scheme
from ..scoring import Scored, score_files, scored
from ..system import System
from ..system.graph import Protected, protecting
from ..testing import check_system
from .steps import Acquired, Vectors, labels_of

logger = logging.getLogger(__name__)

_KEYS_PER_TASK = 512
_NOT_COLUMNS = ("data", "samples", "key", "references", "annotations")  # As in Bob's writer.


class Roster:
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
        self,
        roster: Roster,
        vectors: Delayed,
        background: Delayed,
        scheme: Scheme,
        scenario: str,
        fusion: str,
    ) -> None:
        self._roster = roster
        subjects = np.array([subject for subject, _ in roster.labels])
        acquired = task(_acquired, roster.labels)(vectors)
        system = task(_fitted, scheme)(background, acquired)
        rows, keys = np.arange(len(subjects)), scenario_named(scenario)
        # No template is stored, so a randomised scheme may as well repeat its scores.
        protected = protecting(system, acquired, subjects, rows, keys, _KEYS_PER_TASK, seed=0)
        sets = task(_Scorer, fusion, roster.members, roster.partners, name="sets")
        self._scorer = sets(protected, acquired)

    def to_file(self, path: str) -> Delayed:
        """A graph that writes the score file."""
        columns = _columns(self._roster.references), _columns(self._roster.probes)
        return task(score_files.write_scores, path, *columns)(self._scorer)

    def __iter__(self) -> Iterator[SampleSet]:
        roster = self._roster
        for block in list(self._scorer.compute(scheduler="sync")):
            for probe in np.unique(block.probes):
                own = block.probes == probe
                pairs = zip(block.scores[own], block.references[own], strict=True)
                scores = [Sample(score, parent=roster.references[i]) for score, i in pairs]
                yield SampleSet(scores, parent=roster.probes[probe])


def _acquired(labels: list[tuple[str, str]], vectors: Vectors) -> Acquired:
    failures = [
        (name, v) for (_, name), v in zip(labels, vectors, strict=True) if isinstance(v, Failure)
    ]
    if (acquired := Acquired.of(vectors)) is None:
        name, failure = failures[0]
        raise InputError(f"No sample gave an embedding. For example, {name}: {failure.reason}")
    for name, failure in failures:
        logger.warning("Failure to acquire %s: %s", name, failure.reason)
    return acquired


def _fitted(scheme: Scheme, background: Embeddings | None, acquired: Acquired) -> System:
    system = System.fit(scheme, background, acquired.vectors.shape[1])
    if type(scheme) not in BUILT_IN:
        check_system(system, acquired.vectors)
    return system


class _Scorer:
    """The templates by set. Iterating over it gives the scores."""

    def __init__(
        self,
        fusion: str,
        members: tuple[list[list[int]], list[list[int]]],
        partners: list[np.ndarray] | None,
        protected: Protected,
        acquired: Acquired,
    ) -> None:
        present = acquired.present.tolist()
        self._members = [[[r for r in rows if present[r]] for rows in sets] for sets in members]
        self._fusion, self._partners, self._protected = fusion, partners, protected

    def __iter__(self) -> Iterator[Scored]:
        sides = FusedSets(self._protected.sides(), self._members, self._fusion).sides()
        everyone = every_pair(len(sides.references), len(sides.probes))
        blocks = everyone if self._partners is None else listed_partners(self._partners)
        with one_thread_each():
            yield from scored(sides, blocks)


def _columns(sets: Sequence[SampleSet]) -> score_files.Columns:
    public = (name for name in vars(sets[0]) if not name.startswith("_"))
    names = dict.fromkeys(["template_id", "subject_id", *public])
    return {
        name: [str(getattr(each, name, "")) for each in sets]
        for name in names
        if name not in _NOT_COLUMNS
    }
