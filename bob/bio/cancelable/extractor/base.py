"""What the four extractors share: weights that are checked early and loaded late."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline
from sklearn.utils import Tags

from bob.bio.base.algorithm import Distance
from bob.bio.base.pipelines import PipelineSimple
from bob.pipelines import wrap

from .._runtime.files import PathLike
from .._runtime.settings import OURS, path_setting
from ..errors import InputError, describe
from .extras import require


class Step(TransformerMixin, BaseEstimator):
    """A step of a Bob pipeline that has nothing to fit."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_tags__(self) -> Tags:
        return replace(super().__sklearn_tags__(), requires_fit=False)


class Network(Step):
    """A step that runs a trained network.

    It holds only the path of its weights, so it is cheap to send to a worker; each process loads
    the network once.

    Parameters
    ----------
    weights
        By default, what ``bob config`` holds under ``bob.bio.cancelable.weights.MODALITY``.
    """

    modality: ClassVar[str]
    has_published_weights: ClassVar[bool] = False

    def __init__(self, weights: PathLike | None = None) -> None:
        self.weights = path_setting(self.setting(), weights)

    @classmethod
    def setting(cls) -> str:
        """The ``bob config`` key of the weights."""
        return f"{OURS}.weights.{cls.modality}"

    def check(self) -> None:
        """Raise an InputError if the libraries or the weights are missing."""
        require(self.modality)
        if self.weights is None and not self.has_published_weights:
            raise InputError(
                f"The {self.modality} extractor has no trained weights. Make them with "
                f"`cancelable train {self.modality}`; then give --weights, or run: "
                f"bob config set {self.setting()} FILE"
            )
        if self.weights is not None and not self.weights.exists():
            raise InputError(f"The {self.modality} weights {self.weights} do not exist.")

    def transform(self, X: Sequence[np.ndarray]) -> np.ndarray:
        """The embeddings, of shape (samples, features)."""
        self.check()
        kind: Any = type(self)
        return _loaded(kind, self.weights, _versions(self.weights))(X)

    @classmethod
    def _load(cls, weights: Any) -> Callable[[Sequence[np.ndarray]], np.ndarray]:
        raise NotImplementedError


class TrainedNetwork(Network):
    """A network whose weights come from ``cancelable train``."""

    @classmethod
    def _load(cls, weights: Path) -> Callable[[Sequence[np.ndarray]], np.ndarray]:
        from .networks import load_embedder

        return load_embedder(weights, cls.modality).embed


def plain_pipeline(*steps: Step) -> PipelineSimple:
    """An unprotected Bob pipeline of the steps, with cosine scores."""
    return PipelineSimple(wrap(["sample"], make_pipeline(*steps)), Distance())


@lru_cache(maxsize=2)
def _loaded(kind: Any, weights: Path | None, versions: tuple[int, ...]) -> Any:
    try:
        return kind._load(weights)
    except InputError, ImportError:
        raise
    except Exception as error:  # Whatever it is, it is not the fault of a sample.
        raise InputError(
            f"Cannot load the {kind.modality} network from {weights or 'its publisher'} "
            f"({describe(error)}). Give --weights, or run: bob config set {kind.setting()} PATH"
        ) from error


def _versions(weights: Path | None) -> tuple[int, ...]:
    """Changes when the weights are written again, so that a long-lived worker reloads them."""
    if weights is None:
        return ()
    files = sorted(weights.iterdir()) if weights.is_dir() else [weights]
    return tuple(file.stat().st_ctime_ns for file in files)
