"""Stored embeddings as a Bob database."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from bob.pipelines import DelayedSample, Sample, SampleSet

from .._runtime.files import PathLike
from ..embeddings import Embeddings
from ..errors import InputError
from ..readers import read_embeddings
from ..readers.options import ReadOptions
from ..readers.trials import read_trials
from .base import PairedDatabase


class EmbeddingDatabase(PairedDatabase):
    """Stored embeddings, for a Bob pipeline that needs no extractor.

    Parameters
    ----------
    path
        Whatever :func:`~bob.bio.cancelable.readers.read_embeddings` reads, or ``Embeddings``.
    protocol, enrol
        See :class:`PairedDatabase`.
    background
        Embeddings of other persons, for steps that learn from data.
    trials
        A list that :func:`~bob.bio.cancelable.readers.trials.read_trials` reads. Its pairs take
        the place of the paper's. Bob scores a pair once, however often it is listed.
    **options
        Passed to the reader, for both files.

    Examples
    --------
    >>> from bob.bio.cancelable.embeddings import Embeddings
    >>> data = Embeddings.create("toy", [[1, 0], [2, 1], [0, 1]], ["a", "a", "b"])
    >>> [(p.template_id, p.references) for p in EmbeddingDatabase(data).probes()]
    [('a_1', ['a_0']), ('b_0', ['a_0'])]
    """

    def __init__(
        self,
        path: PathLike | Embeddings,
        protocol: str = "paper",
        *,
        enrol: int = 1,
        background: PathLike | Embeddings | None = None,
        trials: PathLike | None = None,
        **options: Any,
    ) -> None:
        super().__init__(protocol, enrol)
        self.inputs = [p for p in (path, background, trials) if isinstance(p, str | os.PathLike)]
        self._data = _read(path, options)
        self._background = None if background is None else _read(background, options)
        if self._background is not None:
            self._data.require_others(self._background)
        self.name = self._data.name
        encoding = options.get("encoding", ReadOptions.encoding)
        self._trials = None if trials is None else read_trials(trials, self._data, encoding)

    @property
    def source(self) -> str:
        return self._data.source

    def groups(self) -> list[str]:
        return ["dev"] if self._background is None else ["train", "dev"]

    def background_model_samples(self) -> list[Sample]:
        return [] if self._background is None else _as_samples(self._background)

    def probes(self, group: str = "dev") -> list[SampleSet]:
        if self._trials is not None and self.protocol != "paper":
            raise InputError(f"A list of trials names its own pairs; leave out {self.protocol}.")
        return super().probes(group)

    def _partners(self, samples: list[Sample]) -> Iterable[np.ndarray]:
        return super()._partners(samples) if self._trials is None else self._trials.partners()

    def _evaluated(self, group: str) -> list[Sample]:
        return _as_samples(self._data)


def _read(path: PathLike | Embeddings, options: dict[str, Any]) -> Embeddings:
    return path if isinstance(path, Embeddings) else read_embeddings(path, **options)


def _as_samples(data: Embeddings) -> list[Sample]:
    # Delayed, because the repr of a plain Sample prints its data, and Bob logs such reprs.
    labels = (data.samples.tolist(), data.subjects.tolist(), data.persons.tolist())
    return [
        DelayedSample(partial(np.copy, vector), key=key, subject_id=subject, person_id=person)
        for vector, key, subject, person in zip(data.vectors, *labels, strict=True)
    ]
