"""A scheme as a step on Bob's samples, and its comparator as a Bob algorithm."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from bob.bio.base.pipelines import BioAlgCheckpointWrapper, BioAlgorithm
from bob.pipelines import Sample, SampleSet

from ..acquisition import Failure, embed
from ..errors import InputError
from ..protocol import key_ids
from ..schemes import Scheme

Vectors = Sequence[np.ndarray | Failure]
Templates = list[np.ndarray | None]


class Protector(TransformerMixin, BaseEstimator):
    """Protects Samples or SampleSets of embeddings in a scenario.

    Unlike ``wrap(["sample"], scheme)``, it passes over a sample that failed to load.
    """

    def __init__(self, scheme: Scheme, scenario: str = "normal") -> None:
        self.scheme = scheme
        self.scenario = scenario

    def fit(self, samples: Sequence[Sample], y: None = None) -> Self:
        self.scheme = self.fitted_scheme(embed(None, samples))
        return self

    def transform(self, samples: Sequence[Any]) -> list[Any]:
        if samples and isinstance(samples[0], SampleSet):
            return [SampleSet(self._transform(s.samples, s), parent=s) for s in samples]
        return self._transform(samples, None)

    def fitted_scheme(self, background: Vectors) -> Scheme:
        """The scheme, centred on the background if it takes a centre and has none."""
        if self.scheme.__sklearn_is_fitted__():
            return self.scheme
        vectors = [vector for vector in background if not isinstance(vector, Failure)]
        if not vectors:
            raise InputError(
                "Centring needs embeddings of other subjects, and the database has no training "
                "samples. Give EmbeddingDatabase a background=, or use a protocol that has some."
            )
        return copy.copy(self.scheme).fit(np.stack(vectors))

    def _transform(self, samples: Sequence[Sample], parent: SampleSet | None) -> list[Sample]:
        labels = [labels_of(sample, sample if parent is None else parent) for sample in samples]
        templates = protect(self.scheme, self.scenario, labels, embed(None, samples))
        return [Sample(t, parent=sample) for t, sample in zip(templates, samples, strict=True)]

    def _more_tags(self) -> dict[str, Any]:
        return {"requires_fit": not self.scheme.__sklearn_is_fitted__()}


def labels_of(sample: Sample, owner: Sample | SampleSet) -> tuple[str, str]:
    """The subject and the sample's name, from which key IDs come."""
    subject, name = getattr(owner, "subject_id", None), getattr(sample, "key", None)
    if subject is None or name is None:
        raise InputError("Keys follow from labels, so every sample needs a subject_id and a key.")
    return str(subject), str(name)


def protect(
    scheme: Scheme,
    scenario: str,
    labels: Sequence[tuple[str, str]],
    vectors: Vectors,
    probe: bool = False,
) -> Templates:
    """Each vector's template, or None for a failure. Labels are dropped along with their rows."""
    rows = [i for i, vector in enumerate(vectors) if not isinstance(vector, Failure)]
    templates: Templates = [None] * len(vectors)
    if rows:
        ids = key_ids(scenario, [labels[i][0] for i in rows], [labels[i][1] for i in rows])
        method = scheme.probe if probe else scheme.transform
        for i, template in zip(
            rows, method(np.array([vectors[i] for i in rows]), ids), strict=True
        ):
            templates[i] = template
    return templates


class TemplateComparison(BioAlgCheckpointWrapper):
    """Scores sets of templates, fusing scores by ``"max"`` or ``"mean"``, never the templates.

    Bob checkpoints nothing in a pipeline whose algorithm has this base class. That keeps
    unprotected features off the disk, and stale templates out of the scores.
    """

    def __init__(self, scheme: Scheme, fusion: str = "max") -> None:
        if fusion not in ("max", "mean"):
            raise InputError(f"fusion must be 'max' or 'mean', not {fusion!r}.")
        self.scheme = scheme
        self.fusion = fusion

    create_templates_from_samplesets = BioAlgorithm.create_templates_from_samplesets
    score_sample_templates = BioAlgorithm.score_sample_templates

    def create_templates(self, feature_sets: Sequence[Any], enroll: bool) -> list[list[Any]]:
        return [list(templates) for templates in feature_sets]

    def compare(
        self, enroll_templates: Sequence[Any], probe_templates: Sequence[Any]
    ) -> np.ndarray:
        """Scores of shape (references, probes); NaN where a set holds no template."""
        sides = [list(sets) for sets in (enroll_templates, probe_templates)]
        sizes = [np.array([len(own) for own in sets], int) for sets in sides]
        fused = np.full((len(sizes[0]), len(sizes[1])), np.nan)
        if not (sizes[0].any() and sizes[1].any()):
            return fused
        stacks = (np.array([template for own in sets for template in own]) for sets in sides)
        scores = self.scheme.bulk_comparator().compare(*stacks)
        for axis, counts in enumerate(size[size > 0] for size in sizes):
            if counts.max() > 1:
                starts = np.cumsum(counts) - counts
                if self.fusion == "max":
                    scores = np.maximum.reduceat(scores, starts, axis)
                else:
                    scores = np.add.reduceat(scores, starts, axis) / np.expand_dims(
                        counts, 1 - axis
                    )
        if scores.shape == fused.shape:
            return scores
        fused[np.ix_(sizes[0] > 0, sizes[1] > 0)] = scores
        return fused
