"""A PipelineSimple with a scheme after its extractor."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from dask.delayed import Delayed
from sklearn.pipeline import Pipeline

from bob.bio.base.pipelines import BioAlgDaskWrapper, PipelineSimple
from bob.pipelines import Sample, SampleSet, estimator_requires_fit

from .._runtime.dask_tasks import constant, task
from .._runtime.files import PathLike
from ..acquisition import EmbeddingCache
from ..acquisition.embedding import attempt, settle
from ..errors import InputError
from ..scenarios import scenario_named
from ..schemes import Scheme
from .guard import guard_command
from .scores import Roster, Scores
from .steps import Protector, TemplateComparison, Vectors, background_of, subjects_of

_SAMPLES_PER_TASK = 128
_STORED_SAMPLES_PER_TASK = 8192


def protect_pipeline(
    pipeline: PipelineSimple | None,
    scheme: Scheme,
    scenario: str = "normal",
    *,
    fusion: str = "max",
    cache: PathLike | None = None,
) -> ProtectedPipeline:
    """Put a scheme after a pipeline's extractor, and its comparator in place of the algorithm.

    Parameters
    ----------
    pipeline
        None if the database's samples are embeddings already.
    scenario
        ``"normal"``, ``"stolen"`` or ``"per-sample"``.
    fusion
        ``"max"`` or ``"mean"`` of the scores, where a template has several samples.
    cache
        A folder for the extractor's unprotected output. Without it, only scores reach the disk.
    """
    if isinstance(pipeline, ProtectedPipeline):
        raise InputError(f"The pipeline has the scheme {pipeline.scheme.name} already; name one.")
    if pipeline is not None and not isinstance(pipeline, PipelineSimple):
        raise InputError(f"pipeline must be a PipelineSimple, not a {type(pipeline).__name__}.")
    extractor = None if pipeline is None else pipeline.transformer
    return ProtectedPipeline(extractor, scheme, scenario, fusion, cache)


class _Unwrapped(TemplateComparison, BioAlgDaskWrapper):
    """Bob adds no Dask wrappers where it sees this base; the pipeline makes its own graph."""


@dataclass(eq=False)
class ProtectedPipeline(PipelineSimple):
    """What :func:`protect_pipeline` returns.

    It embeds, protects and scores in batches, and writes nothing but the score file.
    """

    extractor: Any
    scheme: Scheme
    scenario: str = "normal"
    fusion: str = "max"
    cache: PathLike | None = None
    partition_size: int | None = field(default=None, repr=False)
    n_partitions: int | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.scheme, Scheme):
            raise InputError("scheme must be a scheme with its key, such as BioHash(key).")
        scenario_named(self.scenario)
        self._protector = Protector(self.scheme, self.scenario)
        before = [] if self.extractor is None else [("extractor", self.extractor)]
        transformer = Pipeline([*before, ("protector", self._protector)])
        self.transformer, self.biometric_algorithm = (
            transformer,
            _Unwrapped(self.scheme, self.fusion),
        )
        self._as_built = list(transformer.steps), self.biometric_algorithm
        guard_command(ProtectedPipeline)

    def __call__(
        self,
        background_model_samples: Sequence[Sample],
        biometric_reference_samples: Sequence[SampleSet],
        probe_samples: Sequence[SampleSet],
        score_all_vs_all: bool = True,
        return_templates: bool = False,
    ) -> Scores:
        steps = getattr(self.transformer, "steps", None)
        if (steps, self.biometric_algorithm) != self._as_built or return_templates:
            raise InputError(
                "A protected pipeline takes no further step, algorithm or score normalisation. "
                "Build the pipeline first, and protect it last."
            )
        background = list(background_model_samples)
        if background and self.extractor is not None and estimator_requires_fit(self.extractor):
            self.extractor.fit(background)
        roster = Roster(biometric_reference_samples, probe_samples, score_all_vs_all)
        cache = None
        if self.cache is not None and self.extractor is not None:
            cache = EmbeddingCache(self.cache, self.extractor, roster.samples)
        extractor = constant("extractor", self.extractor)
        others = background if estimator_requires_fit(self._protector) else []
        training = task(background_of, self.scheme, subjects_of(others))
        nodes = (
            self._embedded(extractor, cache, roster.samples),
            training(self._embedded(extractor, cache, others)),
        )
        return Scores(roster, *nodes, self.scheme, self.scenario, self.fusion)

    def write_scores(self, scores: Scores) -> Scores:
        """Nothing is written until :meth:`post_process` knows the file."""
        return scores

    def post_process(self, score_paths: Scores, filename: str) -> Delayed:
        """A graph that writes the score file, which Bob computes on its client."""
        return score_paths.to_file(filename)

    def _embedded(
        self, extractor: Delayed, cache: EmbeddingCache | None, samples: list[Sample]
    ) -> Delayed:
        size = _STORED_SAMPLES_PER_TASK if self.extractor is None else _SAMPLES_PER_TASK
        if self.n_partitions:
            size = len(samples) // self.n_partitions + 1
        size = self.partition_size or size
        batches = (samples[start : start + size] for start in range(0, len(samples), size))
        return task(_join)(*(task(_embed, batch, cache)(extractor) for batch in batches))


def _embed(samples: list[Sample], cache: EmbeddingCache | None, extractor: Any) -> Vectors:
    return attempt(extractor, samples, cache)


def _join(*batches: Vectors) -> Vectors:
    return settle(list(chain.from_iterable(batches)))
