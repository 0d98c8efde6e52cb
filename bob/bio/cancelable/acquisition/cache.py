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
from .embedding import Failure, embed

_WITNESSES = 4
_ROUNDING = 1e-4
"""The relative distance up to which two devices count as giving the same embedding."""

_ROLE_IN_PROTOCOL = ("references", "template_id")


@dataclass(frozen=True)
class Entry:
    """The file of one array."""

    path: Path

    def read(self) -> np.ndarray | None:
        """The array; None if it is absent or damaged."""
        try:
            return np.load(self.path, allow_pickle=False)
        except (FileNotFoundError, ValueError, EOFError):
            return None

    def write(self, array: np.ndarray) -> None:
        with atomic(self.path, private=True) as scratch:
            np.save(scratch, array)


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
    """

    def __init__(self, directory: PathLike, transformer: Any, samples: Sequence[Sample] = ()):
        identity = fingerprint(transformer)[:32]  # first, for running it may load a model into it
        behaviour = _behaviour(transformer, samples)
        directory = Path(directory).absolute()
        directory.mkdir(0o700, parents=True, exist_ok=True)
        for folder in sorted(directory.glob(f"{identity}-*")):
            if _alike(Entry(folder / "behaviour.npy").read(), behaviour):
                break
        else:
            folder = directory / f"{identity}-{secrets.token_hex(4)}"
            folder.mkdir(0o700)
            Entry(folder / "behaviour.npy").write(behaviour)
        self.folder = folder

    def entry(self, sample: Sample) -> Entry:
        """Where the embedding of a sample that is in memory belongs."""
        content = sorted(item for item in vars(sample).items() if item[0] not in _ROLE_IN_PROTOCOL)
        return Entry(self.folder / f"{fingerprint(content)}.npy")


def _behaviour(transformer: Any, samples: Sequence[Sample]) -> np.ndarray:
    """The embeddings of the first few samples that have one."""
    vectors: list[np.ndarray] = []
    for start in range(0, len(samples), _WITNESSES):
        results = embed(transformer, samples[start : start + _WITNESSES])
        if vectors := [result for result in results if not isinstance(result, Failure)]:
            break
    return np.array(vectors, dtype=np.float32)


def _alike(recorded: np.ndarray | None, fresh: np.ndarray) -> bool:
    return (
        recorded is not None
        and recorded.shape == fresh.shape
        and bool(np.linalg.norm(recorded - fresh) <= _ROUNDING * np.linalg.norm(fresh))
    )
