"""From samples to vectors, with every failure kept in its place."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline

from bob.pipelines import Sample

from ..errors import MAX_FEATURES, InputError, describe
from .media import UnknownDepth

if TYPE_CHECKING:
    from .cache import EmbeddingCache

BATCH_SIZE = 16
BATCH_ROUNDING = 1e-2
"""How far the size of a batch may move an embedding, as it does in half precision."""

_NEVER_THE_SAMPLE = (ImportError, MemoryError, UnknownDepth)
_BROKEN_STEP = (OSError, NameError, NotFittedError)
_SUSPICIOUS_RUN = 4
"""This many ValueErrors with no success are laid at the extractor's door."""


@dataclass(frozen=True)
class Failure:
    """A failure to acquire: why a sample has no embedding."""

    reason: str


@dataclass(frozen=True)
class _Crash(Failure):
    """A step raised an error, which may be its own fault rather than the sample's."""

    value_error: bool


class BadExtractor(InputError):
    """The extractor is at fault, so what it has given is not worth keeping."""


class Unreadable(ValueError):
    """A step cannot read the file of one of its samples. The message is the whole reason."""


class Crashed(ValueError):
    """A user's code raised an error within a step. The message is the whole reason."""


@contextmanager
def reading() -> Iterator[None]:
    """Lay any error in the block at the door of the sample that is being read."""
    try:
        yield
    except _NEVER_THE_SAMPLE:
        raise
    except Exception as error:
        raise Unreadable(f"could not be loaded: {describe(error)}") from error


def embed(
    transformer: Any,
    samples: Sequence[Sample],
    cache: EmbeddingCache | None = None,
    batch_size: int = BATCH_SIZE,
) -> list[np.ndarray | Failure]:
    """One float32 vector, or a :class:`Failure`, for each sample.

    Parameters
    ----------
    transformer
        A sample-wrapped estimator or a pipeline of them; None if the samples hold vectors.
    samples
        A flat list. The samples are left as they are.
    cache
        A cache that was made for this transformer.

    Raises
    ------
    InputError
        If the results are not vectors, or the extractor is at fault: it lacks a file, or it
        raises an error for every sample that reaches it.
    """
    return settle(attempt(transformer, samples, cache, batch_size))


def attempt(
    transformer: Any,
    samples: Sequence[Sample],
    cache: EmbeddingCache | None,
    batch_size: int = BATCH_SIZE,
) -> list[np.ndarray | Failure]:
    """The first half of :func:`embed`, for a part of a run. Too few samples cannot be judged."""
    steps = list(steps_of(transformer))
    results: list[np.ndarray | Failure] = []
    for start in range(0, len(samples), batch_size):
        results += _embed_batch(steps, samples[start : start + batch_size], cache)
    return results


def settle(results: list[np.ndarray | Failure]) -> list[np.ndarray | Failure]:
    """The second half of :func:`embed`: judge the extractor by all of its attempts."""
    _check_extractor(results)
    return [Failure(r.reason) if isinstance(r, Failure) else r for r in results]


def moved(one: np.ndarray, other: np.ndarray, tolerance: float = BATCH_ROUNDING) -> bool:
    """Whether two embeddings differ by more than a share of their length."""
    a, b = (np.asarray(vector, np.float64).ravel() for vector in (one, other))
    return a.shape != b.shape or bool(np.linalg.norm(a - b) > tolerance * np.linalg.norm(a))


def require_rows_apart(transformer: Any, samples: Sequence[Sample]) -> None:
    """Refuse an extractor that gives these samples other embeddings in a batch than alone."""
    together, alone = (attempt(transformer, samples, None, size) for size in (len(samples), 1))
    for sample, one, other in zip(samples, together, alone, strict=True):
        if not isinstance(one, Failure) and (isinstance(other, Failure) or moved(one, other)):
            raise BadExtractor(
                f"The extractor gives {sample.key} one embedding in a batch and another by itself. "
                "Call eval() on a torch model, and let no step pad or average over the batch; or "
                "give --batch-size 1."
            )


def load(sample: Sample) -> Sample | Failure:
    """A copy of the sample with its data and its delayed attributes in memory."""
    try:
        with reading():
            loaded = Sample(sample.data, parent=sample)
    except Unreadable as error:
        return Failure(str(error))
    return Failure("could not be loaded") if loaded.data is None else loaded


def load_for(steps: Sequence[Any], sample: Sample) -> Sample | Failure:
    """As :func:`load`, but a first step that reads the sample's ``file`` itself gets no data."""
    if not steps or getattr(steps[0], "input_attribute", None) != "file":
        return load(sample)
    if not hasattr(sample, "file"):
        raise InputError(
            "This model reads files, but the database's samples have no attribute `file`. Name "
            "the folder of the files in its place."
        )
    if not (os.path.isfile(sample.file) and os.access(sample.file, os.R_OK)):
        return Failure("could not be loaded: it is not a file that you can read")
    return Sample(sample.file, parent=sample)


def steps_of(transformer: Any) -> Iterator[Any]:
    """The steps of a transformer, through any nested pipelines."""
    if isinstance(transformer, Pipeline):
        for _, step in transformer.steps:
            yield from steps_of(step)
    elif transformer not in (None, "passthrough"):
        yield transformer


def estimators_of(transformer: Any) -> list[Any]:
    """The steps of a transformer, without Bob's wrappers."""
    return [getattr(step, "estimator", step) for step in steps_of(transformer)]


def _embed_batch(
    steps: list[Any], samples: Sequence[Sample], cache: EmbeddingCache | None
) -> list[np.ndarray | Failure]:
    # Each item starts as a Sample, and ends as a vector or a Failure.
    items: list[Any] = [load_for(steps, sample) for sample in samples]
    entries = {} if cache is None else {i: cache.entry(items[i]) for i in _pending(items)}
    for i, entry in entries.items():
        if (vector := entry.read()) is not None:
            items[i] = vector
    for step in steps:
        # Bob's wrapper would misalign its extra arguments if it were given a failed sample.
        if rows := _pending(items):
            for i, result in zip(rows, _apply(step, [items[i] for i in rows]), strict=True):
                items[i] = result
    for i in _pending(items):
        items[i] = _as_vector(items[i].data)
        if i in entries and not isinstance(items[i], Failure):
            entries[i].write(items[i])
    return items


def _pending(items: list[Any]) -> list[int]:
    return [i for i, item in enumerate(items) if isinstance(item, Sample)]


def _apply(step: Any, samples: list[Sample]) -> list[Sample | Failure]:
    """Run one step on a batch; if that raises, on each sample alone."""
    estimator = getattr(step, "estimator", step)
    name = type(estimator).__name__
    try:
        outputs = [Sample(output.data, parent=output) for output in step.transform(samples)]
    except (InputError, *_NEVER_THE_SAMPLE):
        raise
    except _BROKEN_STEP as error:
        raise InputError(f"The extractor's step {name} cannot run: {describe(error)}") from None
    except Unreadable as error:
        if len(samples) == 1:
            return [Failure(str(error))]
    except Crashed as error:
        if len(samples) == 1:
            return [_Crash(str(error), value_error=False)]
    except Exception as error:
        if len(samples) == 1:
            return [_Crash(f"{name} raised {describe(error)}", isinstance(error, ValueError))]
    else:
        rejected = Failure(getattr(estimator, "rejection", f"{name} rejected it"))
        return [rejected if s.data is None else s for s in outputs]
    return [_apply(step, [sample])[0] for sample in samples]


def _as_vector(data: Any) -> np.ndarray | Failure:
    array = np.asarray(data)
    if array.dtype.kind not in "fiub" or array.squeeze().ndim != 1 or array.size > MAX_FEATURES:
        raise InputError(
            f"A sample ends as {array.dtype} of shape {array.shape}, not as a vector of up to "
            f"{MAX_FEATURES:,} numbers. Name an extractor after the database."
        )
    with np.errstate(over="ignore"):
        vector = array.astype(np.float32).ravel()
    if not np.isfinite(vector).all():
        return Failure("its embedding holds NaN or infinity")
    return vector if vector.any() else Failure("its embedding is all zeros")


def _check_extractor(results: list[np.ndarray | Failure]) -> None:
    lengths = sorted({len(r) for r in results if not isinstance(r, Failure)})
    if len(lengths) > 1:
        raise BadExtractor(
            f"The samples end as vectors of {lengths[0]:,} to {lengths[-1]:,} numbers. "
            "Name an extractor that gives one length."
        )
    crashes = [r for r in results if isinstance(r, _Crash)]
    if not lengths and (len(crashes) >= _SUSPICIOUS_RUN or any(not c.value_error for c in crashes)):
        raise BadExtractor(f"The extractor fails on every sample: {crashes[0].reason}")
