"""Reading the user's files."""

from pathlib import Path
from typing import Any

import numpy as np

from ..embeddings import Embeddings
from ..files import PathLike


def read_embeddings(path: PathLike, *, labelled: bool = True, **options: Any) -> Embeddings:
    """Read labelled embeddings from an ``.npz`` file."""
    with np.load(path, allow_pickle=False) as file:
        X = file["embeddings"]
        subjects = file["subjects"] if labelled or "subjects" in file else np.arange(len(X))
        labels = subjects, file.get("samples"), file.get("persons")
        return Embeddings.create(Path(path).stem, X, *labels, str(file.get("source", "")))
