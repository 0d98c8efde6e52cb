"""Unprotected embeddings on disk, for users who ask for it."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bob.pipelines import Sample

from .._runtime.files import PathLike, atomic
from .._runtime.fingerprint import fingerprint
from .embedding import Failure, attempt, load_for, settle, steps_of

_WITNESSES = 4
_PATIENCE = 32
"""After this many samples with no embedding, the extractor itself is judged."""
_ROUNDING = 1e-4
"""The relative distance up to which two devices count as giving the same embedding."""

_ROLE_IN_PROTOCOL = {"references", "template_id"}


@dataclass(frozen=True)
class CacheFile:
    """The file of one array."""

    path: Path

    def read(self) -> np.ndarray | None:
        """The array; None if it is absent or damaged."""
        try:
            return np.load(self.path, allow_pickle=False)
        except FileNotFoundError, ValueError, EOFError:
            return None

    def write(self, array: np.ndarray) -> None:
        # Opened without truncating, which makes ext4 write each small file out at once.
        with atomic(self.path, private=True) as scratch, scratch.open("r+b") as file:
            np.save(file, array)


class EmbeddingCache:
    """A folder of one extractor's embeddings, for :func:`embed`. Its owner alone can read it.

    An entry is found by the sample's data and attributes, and by the extractor's parameters, its
    code and the files that its parameters name. Failures are not stored. The object holds only a
    path, so it travels to Dask workers, which need to see the same file system.

    Parameters
    ----------
    directory
        May be shared by any number of extractors.
    transformer
        The extractor, already fitted if it needs that.
    samples
        The samples of the run. The first few are extracted afresh and compared with what the
        cache recorded, which reveals weights and code that the extractor finds by itself.
    batch_size
        The most samples that the extractor may be given at once.
    """

    def __init__(
        self,
        directory: PathLike,
        transformer: Any,
        samples: Sequence[Sample] = (),
        batch_size: int = _WITNESSES,
    ):
        identity = fingerprint(transformer)[:32]  # first, for running it may load a model into it
        witnesses = _witnesses(transformer, samples, batch_size)
        behaviour = np.array([vector for _, vector in witnesses], dtype=np.float32)
        directory = Path(directory).absolute()
        directory.mkdir(0o700, parents=True, exist_ok=True)
        for folder in sorted(directory.glob(f"{identity}-*")):
            if _alike(CacheFile(folder / "behaviour.npy").read(), behaviour):
                break
        else:
            folder = directory / f"{identity}-{secrets.token_hex(4)}"
            folder.mkdir(0o700)
            CacheFile(folder / "behaviour.npy").write(behaviour)
        self.folder = folder
        for sample, vector in witnesses:
            if not isinstance(loaded := load_for(list(steps_of(transformer)), sample), Failure):
                self.entry(loaded).write(vector)

    def entry(self, sample: Sample) -> CacheFile:
        """Where the embedding of a sample that is in memory belongs."""
        names = sorted(vars(sample).keys() - _ROLE_IN_PROTOCOL)
        content = [ascii(names).encode(), *(vars(sample)[name] for name in names)]
        return CacheFile(self.folder / f"{fingerprint(content)}.npy")


def _witnesses(
    transformer: Any, samples: Sequence[Sample], batch_size: int
) -> list[tuple[Sample, np.ndarray]]:
    """The first few samples that have an embedding, each with it."""
    results: list[np.ndarray | Failure] = []
    while len(results) < len(samples) and all(
        isinstance(r, Failure) for r in results[-_WITNESSES:]
    ):
        if len(results) == _PATIENCE:
            settle(results)
        results += attempt(transformer, samples[len(results) :][:_WITNESSES], None, batch_size)
    pairs = zip(samples, settle(results), strict=False)
    return [(sample, result) for sample, result in pairs if not isinstance(result, Failure)]


def _alike(recorded: np.ndarray | None, fresh: np.ndarray) -> bool:
    return (
        recorded is not None
        and recorded.shape == fresh.shape
        and bool(np.linalg.norm(recorded - fresh) <= _ROUNDING * np.linalg.norm(fresh))
    )
