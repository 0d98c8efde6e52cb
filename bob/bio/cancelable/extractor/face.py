"""ArcFace, through bob.bio.face."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.files import PathLike
from .._runtime.fingerprint import file_digest
from .._runtime.settings import path_setting
from ..errors import InputError
from .base import Network

_SIZE = (112, 112)
_BOBS_CHECKPOINT = "73e07ba7"  # In its name, as the start of its SHA-256.


class ArcFace(Network):
    """Bob's 112 x 112 crop and IResNet-100: 512 features.

    Parameters
    ----------
    weights
        An IResNet-100 state dict, as ``.safetensors`` or ``.pth``. With none here or in
        ``bob config``, ``bob.bio.face`` downloads its own. That one, known by ``73e07ba7`` in its
        name or its SHA-256, runs with a BatchNorm ``eps`` of 2e-5, and any other with 1e-5.
    annotation_type, fixed_positions
        As a Bob database gives them. With no annotation type, whole images are scaled. Within
        a bounding box, Bob's MTCNN finds the eyes, for which it needs TensorFlow.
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
        crops = []
        for image, own in zip(images, annotations or [None] * len(images), strict=True):
            marks = self.fixed_positions or own or {}
            if "topleft" in marks and not {"leye", "reye"} & marks.keys():
                crops += _box_cropper().transform([image], [marks])
            else:
                crops += cropper.transform([image], [own])
        return crops

    def _more_tags(self) -> dict[str, Any]:
        annotated = self.annotation_type is not None and self.fixed_positions is None
        extra_input = [("annotations", "annotations")] if annotated else []
        return {"bob_transform_extra_input": extra_input}

    @classmethod
    def _load(cls, weights: Path | None) -> Callable[[Sequence[np.ndarray]], np.ndarray]:
        from bob.bio.face.embeddings.pytorch import RunnableModel
        from bob.bio.face.pytorch.backbones.iresnet import iresnet100

        from .weights import DEVICE, fill, read_foreign

        if weights is None:
            return _bobs_network().transform
        model = iresnet100()
        fill(model, read_foreign(weights), f"{weights} does not hold an IResNet-100")
        if _is_bobs_checkpoint(weights):
            for layer in model.modules():
                if hasattr(layer, "running_var"):
                    layer.eps = 2e-5  # A state dict does not record it.
        return RunnableModel(
            lambda: model.to(DEVICE), lambda pixels: (pixels - 127.5) / 128, memory_demanding=True
        ).transform


def _bobs_network() -> Any:
    """Its constructor downloads and unpacks in place, so workers take turns and one does that."""
    from filelock import FileLock

    from bob.bio.face.embeddings.pytorch import IResnet100

    folder = path_setting("bob_data_dir") or Path.home() / "bob_data"
    with ExitStack() as stack:
        with suppress(OSError):  # Nobody downloads into a folder that is read-only.
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "iresnet.lock"))
        return IResnet100(memory_demanding=True)


def _is_bobs_checkpoint(weights: Path) -> bool:
    if _BOBS_CHECKPOINT in weights.name:
        return True
    return file_digest(weights).hex().startswith(_BOBS_CHECKPOINT)


@cache
def _box_cropper() -> Any:
    """As in Bob's own IResNet pipelines."""
    if find_spec("tensorflow") is None:
        raise InputError(
            "This database marks faces by bounding boxes, and ArcFace aligns them by the eyes. "
            "Install tensorflow, with which Bob's MTCNN finds them, or annotate leye and reye."
        )
    from bob.bio.face.annotator import MTCNN
    from bob.bio.face.utils import cropped_positions_arcface, make_cropper

    positions = cropped_positions_arcface() | {"topleft": (0, 0), "bottomright": _SIZE}
    annotator = MTCNN(min_size=40, factor=0.709, thresholds=(0.1, 0.2, 0.2))
    return make_cropper(_SIZE, positions, annotator=annotator)[0]
