"""ArcFace, through bob.bio.face."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.files import PathLike
from ..errors import InputError
from .base import Network

_SIZE = (112, 112)


class ArcFace(Network):
    """Bob's 112 x 112 crop and IResNet-100: 512 features.

    Parameters
    ----------
    weights
        An IResNet-100 state dict, as ``.safetensors`` or ``.pth``. With none here or in
        ``bob config``, ``bob.bio.face`` downloads its own.
    annotation_type, fixed_positions
        As a Bob database gives them. With no annotation type, whole images are scaled.
    """

    modality = "face"
    has_published_weights = True

    def __init__(
        self,
        weights: PathLike | None = None,
        annotation_type: str | list[str] | None = "eyes-center",
        fixed_positions: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(weights)
        self.annotation_type = annotation_type
        self.fixed_positions = fixed_positions

    def check(self) -> None:
        if sys.version_info >= (3, 12):
            raise InputError("bob.bio.face runs ArcFace only on Python 3.11; install it there.")
        super().check()

    def transform(self, X: Sequence[np.ndarray], annotations: Any = None) -> Any:
        """The embeddings of images in Bob's layout; None for a face without its annotations."""
        self.check()
        crops = self._crop(X, annotations)
        found = [crop for crop in crops if crop is not None]
        embeddings = iter(super().transform(found) if found else ())
        return [None if crop is None else next(embeddings) for crop in crops]

    def _crop(self, X: Sequence[np.ndarray], annotations: Any) -> list[np.ndarray | None]:
        from bob.bio.face.color import gray_to_rgb
        from bob.bio.face.preprocessor.Scale import scale
        from bob.bio.face.utils import cropped_positions_arcface, make_cropper

        images = [gray_to_rgb(image) if image.ndim == 2 else image for image in X]
        if self.annotation_type is None:
            return [scale(image[None], _SIZE)[0] for image in images]
        positions = cropped_positions_arcface(self.annotation_type)
        cropper, _ = make_cropper(_SIZE, positions, self.fixed_positions)
        return cropper.transform(images, annotations)

    def _more_tags(self) -> dict[str, Any]:
        annotated = self.annotation_type is not None and self.fixed_positions is None
        extra_input = [("annotations", "annotations")] if annotated else []
        return {**super()._more_tags(), "bob_transform_extra_input": extra_input}

    @classmethod
    def _load(cls, weights: Path | None) -> Callable[[Sequence[np.ndarray]], np.ndarray]:
        from bob.bio.face.embeddings.pytorch import IResnet100, RunnableModel
        from bob.bio.face.pytorch.backbones.iresnet import iresnet100

        from .weights import DEVICE, fill, read_foreign

        if weights is None:
            return IResnet100(memory_demanding=True).transform
        model = iresnet100()
        fill(model, read_foreign(weights), f"{weights} does not hold an IResNet-100")
        return RunnableModel(
            lambda: model.to(DEVICE), lambda pixels: (pixels - 127.5) / 128, memory_demanding=True
        ).transform
