"""A scheme as a step on Bob's samples, and its comparator as a Bob algorithm."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from bob.bio.base.pipelines import BioAlgCheckpointWrapper, BioAlgorithm
from bob.pipelines import Sample, SampleSet

from ..acquisition import Failure, embed
from ..comparators import FunctionComparator, Sides
from ..comparators.fused import FusedSets, checked_fusion
from ..embeddings import Embeddings
from ..errors import InputError
from ..scenarios import PER_SAMPLE, scenario_named
from ..schemes import Scheme
from ..system import System
from ..system.kinds import MissingKey

type Vectors = Sequence[np.ndarray | Failure]

_USE_THE_PIPELINE = "Bob's own algorithms cannot run it; use protect_pipeline."


class Acquired(NamedTuple):
    """A row for each sample, and which are ``present``. A failure's row is a stand-in."""

    vectors: np.ndarray
    present: np.ndarray

    @classmethod
    def of(cls, vectors: Vectors) -> Self | None:
        """None if every sample failed."""
        present = np.array([not isinstance(vector, Failure) for vector in vectors], bool)
        if not present.any():
            return None
        rows = np.where(present, np.arange(len(present)), present.argmax())
        return cls(np.array([vectors[row] for row in rows.tolist()]), present)


class Protector(TransformerMixin, BaseEstimator):
    """Protects Samples or SampleSets of embeddings in a scenario.

    Unlike ``wrap(["sample"], scheme)``, it passes over a sample that failed to load.
    """

    def __init__(self, scheme: Scheme, scenario: str = "normal") -> None:
        self.scheme = scheme
        self.scenario = scenario

    def fit(self, samples: Sequence[Sample], y: None = None) -> Self:
        background = background_of(self.scheme, subjects_of(samples), embed(None, samples))
        if background is not None:
            self.scheme = System.fit(self.scheme, background, background.vectors.shape[1]).scheme
        return self

    def transform(self, samples: Sequence[Any]) -> list[Any]:
        if samples and isinstance(samples[0], SampleSet):
            return [SampleSet(self._transform(s.samples, s), parent=s) for s in samples]
        return self._transform(samples, None)

    def _transform(self, samples: Sequence[Sample], parent: SampleSet | None) -> list[Sample]:
        labels = [labels_of(sample, sample if parent is None else parent) for sample in samples]
        templates: Any = [None] * len(samples)
        if (acquired := Acquired.of(embed(None, samples))) is not None:
            scenario, (subjects, names) = scenario_named(self.scenario), np.array(labels).T
            # Bob hands over a few samples at a time, so their numbers would repeat.
            key_ids = names if scenario == PER_SAMPLE else scenario.key_ids(subjects)
            values = self.scheme.transform(acquired.vectors, key_ids)
            templates = [t if ok else None for t, ok in zip(values, acquired.present, strict=True)]
        return [Sample(t, parent=sample) for t, sample in zip(templates, samples, strict=True)]

    def __sklearn_tags__(self) -> Tags:
        return replace(
            super().__sklearn_tags__(), requires_fit=not self.scheme.__sklearn_is_fitted__()
        )


def labels_of(sample: Sample, owner: Sample | SampleSet) -> tuple[str, str]:
    """The subject and the sample's name, from which key IDs come."""
    subject, name = getattr(owner, "subject_id", None), getattr(sample, "key", None)
    if subject is None or name is None:
        raise InputError("Keys follow from labels, so every sample needs a subject_id and a key.")
    return str(subject), str(name)


def subjects_of(samples: Sequence[Sample]) -> list[str | None]:
    """Each sample's subject, if it has one."""
    found = (getattr(sample, "subject_id", None) for sample in samples)
    return [None if subject is None else str(subject) for subject in found]


def background_of(
    scheme: Scheme, subjects: list[str | None], vectors: Vectors
) -> Embeddings | None:
    """The training samples that were acquired; None if the scheme needs no more fitting."""
    if scheme.__sklearn_is_fitted__():
        return None
    acquired = Acquired.of(vectors)
    if acquired is None:
        raise InputError(
            f"{scheme.name} learns from embeddings of other subjects, and the database has no "
            "training samples. Give EmbeddingDatabase a background=, or use a protocol with some."
        )
    if None in subjects and scheme.writes("fit"):
        raise InputError(f"{scheme.name} is trained, so every training sample needs a subject_id.")
    labels = None if None in subjects else np.array(subjects)[acquired.present]
    return Embeddings.create("the training samples", acquired.vectors[acquired.present], labels)


class TemplateComparison(BioAlgCheckpointWrapper):
    """Scores sets of templates, fusing scores by ``"max"`` or ``"mean"``, never the templates.

    Bob checkpoints nothing in a pipeline whose algorithm has this base class. That keeps
    unprotected features off the disk, and stale templates out of the scores.
    """

    def __init__(self, scheme: Scheme, fusion: str = "max") -> None:
        self.scheme = scheme
        self.fusion = checked_fusion(fusion)

    create_templates_from_samplesets = BioAlgorithm.create_templates_from_samplesets
    score_sample_templates = BioAlgorithm.score_sample_templates

    def create_templates(self, feature_sets: Sequence[Any], enroll: bool) -> list[list[Any]]:
        return [list(templates) for templates in feature_sets]

    def compare(
        self, enroll_templates: Sequence[Any], probe_templates: Sequence[Any]
    ) -> np.ndarray:
        """Scores of shape (references, probes); NaN where a set holds no template."""
        scheme = self.scheme.under(None)
        own = scheme.writes("compare")
        if scheme.has_own_probes or (own and not scheme.__sklearn_is_fitted__()):
            raise InputError(f"{scheme.name} has probes or a state of its own. {_USE_THE_PIPELINE}")
        scheme.key = MissingKey(_USE_THE_PIPELINE)
        sides = [[list(own) for own in sets] for sets in (enroll_templates, probe_templates)]
        stacks = (np.array([template for own in sets for template in own]) for sets in sides)
        members = [_numbered(sets) for sets in sides]
        comparator = FunctionComparator(scheme.compare) if own else scheme.comparator
        fused, *numbers = FusedSets(Sides(comparator, *stacks), members, self.fusion).sides()
        return fused.compare(*numbers)


def _numbered(sets: list[list[Any]]) -> list[list[int]]:
    rows = count()
    return [list(islice(rows, len(own))) for own in sets]
