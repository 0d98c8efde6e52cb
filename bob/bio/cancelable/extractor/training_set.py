"""The images that an extractor is trained and validated on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from tqdm import tqdm

from bob.pipelines import Sample

from .._runtime.compute import in_threads
from ..acquisition.embedding import Failure, load
from ..errors import InputError
from ..protocol import codes
from .iris import IrisUnwrapper

# By the last digit of a sample's name. The iris paper holds image 9 back for a closed-set test.
_SPLITS = {"vein": ("12345", "6"), "iris": ("0123456", "78")}


@dataclass(frozen=True)
class TrainingSet:
    """Images with their class numbers, the rows of either use, and the samples left out."""

    images: list[np.ndarray] = field(repr=False)
    labels: np.ndarray
    training: np.ndarray
    validation: np.ndarray
    left_out: dict[str, str]

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    def digest(self) -> str:
        sha = hashlib.sha256()
        for array in (self.labels, self.training, *self.images):
            sha.update(array.tobytes())
        return sha.hexdigest()


def read_training_set(database: Any, modality: str) -> TrainingSet:
    """Load the background samples of SDUMLA or CASIA-Iris-Thousand, and unwrap the irises."""
    for_training, for_validation = _SPLITS[modality]
    samples = database.background_model_samples()
    samples = [sample for sample in samples if sample.key[-1] in for_training + for_validation]
    unwrapper = IrisUnwrapper.for_database(database) if modality == "iris" else None
    results = dict(zip((s.key for s in samples), _images(samples, unwrapper), strict=True))
    left_out = {key: r.reason for key, r in results.items() if isinstance(r, Failure)}
    samples = [sample for sample in samples if sample.key not in left_out]
    trains = np.array([sample.key[-1] in for_training for sample in samples], dtype=bool)
    subjects = np.array([sample.subject_id for sample in samples])
    if len(set(subjects[trains])) < 2 or trains.all():
        raise InputError(
            f"The training persons of {database.name} give too few usable images: training needs "
            f"two subjects and a validation image, and {len(left_out):,} images were left out."
        )
    images = [results[sample.key] for sample in samples]
    training, validation = np.flatnonzero(trains), np.flatnonzero(~trains)
    return TrainingSet(images, codes(subjects), training, validation, left_out)


def _images(samples: Sequence[Sample], unwrapper: IrisUnwrapper | None) -> list[Any]:
    def read(sample: Sample) -> np.ndarray | Failure:
        loaded = load(sample)
        progress.update()
        if isinstance(loaded, Failure):
            return loaded
        return loaded.data if unwrapper is None else unwrapper.strip(loaded.data)

    with tqdm(total=len(samples), desc="Reading", unit="image", disable=None) as progress:
        return in_threads(read, samples)
