"""All of a Bob database's embeddings, on any Dask client."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from bob.pipelines import DelayedSample, Sample

from .._runtime.dask_tasks import constant, execute, task
from .._runtime.files import as_cell, atomic
from .._runtime.outputs import Kind, has_arrays, starts_with
from ..embeddings import Embeddings
from ..errors import InputError
from .cache import EmbeddingCache
from .embedding import BATCH_SIZE, BadExtractor, Failure, attempt, settle

EMBEDDINGS = Kind(
    "a file of embeddings", has_arrays("embeddings", "subjects", "samples", "persons", "source")
)
LEFT_OUT = Kind("a list of samples left out", starts_with(rb"sample,reason\r\n"))

_MAX_TASKS = 2000


def labelled_samples(database: Any, groups: Sequence[str]) -> tuple[list[Sample], list[str]]:
    """Each sample of the groups once, with its ``subject_id``; and the group of each.

    ``train`` is the background. A sample that two groups share is of the group ``dev+eval``.
    """
    samples: dict[tuple[str, str], Sample] = {}
    memberships: dict[tuple[str, str], set[str]] = defaultdict(set)
    for group, sample, owner in _with_owners(database, groups):
        subject = getattr(sample, "subject_id", getattr(owner, "subject_id", None))
        if subject is None or not hasattr(sample, "key"):
            raise InputError("The database's samples must have a key and a subject_id.")
        if not hasattr(sample, "subject_id"):
            sample = DelayedSample.from_sample(sample, subject_id=subject)
        samples.setdefault((str(subject), str(sample.key)), sample)
        memberships[str(subject), str(sample.key)].add(group)
    if not samples:
        raise InputError(f"The database has no samples in the group {' or '.join(groups)}.")
    return list(samples.values()), ["+".join(sorted(own)) for own in memberships.values()]


def _with_owners(database: Any, groups: Sequence[str]) -> Iterator[tuple[str, Sample, Any]]:
    for group in dict.fromkeys(groups):
        if group == "train":
            yield from ((group, sample, None) for sample in database.background_model_samples())
        elif group in database.groups():
            # Probes that list their rivals take time and memory in the square of the subjects.
            repeated = getattr(database, "probes_are_references", False)
            probes = [] if repeated else database.probes(group)
            for owner in [*database.references(group), *probes]:
                yield from ((group, sample, owner) for sample in owner)


def embed_on(
    client: Any,
    transformer: Any,
    samples: Sequence[Sample],
    cache: EmbeddingCache,
    batch_size: int = BATCH_SIZE,
) -> list[np.ndarray | Failure]:
    """:func:`embed` with a progress bar, on a Dask client, a named scheduler, or None."""
    step = batch_size * math.ceil(len(samples) / batch_size / _MAX_TASKS)
    extractor = constant("extractor", transformer)
    pieces = (samples[start : start + step] for start in range(0, len(samples), step))
    tasks = [task(_embed, piece, cache, batch_size)(extractor) for piece in pieces]
    results: list[Any] = [None] * len(tasks)
    with tqdm(total=len(tasks), desc="Extracting", unit="batch", disable=None) as progress:

        def finished(number: int, piece: Any) -> None:
            results[number] = piece
            progress.update()

        execute(tasks, client or "single-threaded", finished)
    return settle([result for piece in results for result in piece])


def _embed(samples: list[Sample], cache: EmbeddingCache, batch_size: int, extractor: Any) -> Any:
    return attempt(extractor, samples, cache, batch_size)


def collect(
    name: str,
    samples: Sequence[Sample],
    groups: Sequence[str],
    results: Sequence[np.ndarray | Failure],
    source: str,
) -> tuple[Embeddings, dict[str, str]]:
    """The embeddings that there are, and the reason for each sample that has none."""
    pairs = list(zip(samples, results, strict=True))
    failures = {str(s.key): result.reason for s, result in pairs if isinstance(result, Failure)}
    rows = [
        (vector, s.subject_id, s.key, getattr(s, "person_id", s.subject_id), group)
        for (s, vector), group in zip(pairs, groups, strict=True)
        if not isinstance(vector, Failure)
    ]
    if not rows:
        key, reason = next(iter(failures.items()))
        raise BadExtractor(f"None of the {len(pairs):,} samples gave an embedding; {key}: {reason}")
    vectors, subjects, keys, persons, kept = zip(*rows, strict=True)
    columns = {"group": kept}
    return Embeddings.create(name, vectors, subjects, keys, persons, source, columns), failures


def left_out_path(output: Path) -> Path:
    """Where the samples that an output lacks are listed."""
    return output.with_name(f"{output.name}.left-out.csv")


def write_left_out(output: Path, reasons: Mapping[str, str]) -> Path:
    """List the samples that an output lacks, in a file beside it."""
    path = left_out_path(output)
    rows = [map(as_cell, row) for row in sorted(reasons.items())]
    with (
        atomic(path, private=True) as scratch,
        scratch.open("w", newline="", encoding="utf-8", errors="backslashreplace") as f,
    ):
        csv.writer(f).writerows([("sample", "reason"), *rows])
    return path
