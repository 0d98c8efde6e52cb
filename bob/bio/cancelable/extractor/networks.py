"""The vein and iris networks, each with the loss and the optimiser of its paper."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torch.nn import functional
from torchvision.transforms import v2

from ..errors import InputError
from . import weights


class Embedder(nn.Module):
    """A timm backbone with global average pooling, between an image and its embedding."""

    features: int

    def __init__(self, backbone: str, size: int, imagenet: bool = False) -> None:
        super().__init__()
        if backbone not in timm.list_models() + timm.list_pretrained():
            raise InputError(f"timm has no network named {backbone!r}.")
        self.backbone = timm.create_model(backbone, pretrained=imagenet, num_classes=0)
        self.features = cast(int, self.backbone.head_hidden_size)
        self.size = size

    def forward(self, inputs: Tensor) -> Tensor:
        return self.backbone(inputs)

    def inputs(self, images: Iterable[np.ndarray]) -> Tensor:
        """A batch from 8-bit images in Bob's layout; augmented in training, if the paper does."""
        colour = (
            torch.tensor(np.asarray(i), dtype=torch.float32).expand(3, -1, -1) for i in images
        )
        return torch.stack([self._input(image / 255) for image in colour]).to(weights.DEVICE)

    @torch.inference_mode()
    def embed(self, images: Sequence[np.ndarray]) -> np.ndarray:
        batches = (range(i, min(i + 32, len(images))) for i in range(0, len(images), 32))
        return np.vstack([self(self.inputs(images[i] for i in b)).cpu().numpy() for b in batches])

    def _input(self, image: Tensor) -> Tensor:
        raise NotImplementedError

    def classifier(self, classes: int) -> nn.Module:
        """The layer from embeddings and their labels to logits, which only training uses."""
        raise NotImplementedError

    def optimiser(self, parameters: Iterable[Tensor], rate: float) -> tuple[Any, Any]:
        """The optimiser, and the scheduler that follows the validation loss, or None."""
        raise NotImplementedError


class VeinEmbedder(Embedder):
    """Kuzu et al. (2020)."""

    def __init__(self, backbone: str, size: int, imagenet: bool = False) -> None:
        super().__init__(backbone, size, imagenet)
        pooled, self.features = self.features, 1024
        self.neck = nn.Sequential(
            nn.BatchNorm1d(pooled),
            nn.Dropout(0.5),
            nn.Linear(pooled, self.features),
            nn.BatchNorm1d(self.features),
        )

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.normalize(self.neck(self.backbone(inputs)))

    def _input(self, image: Tensor) -> Tensor:
        return (v2.functional.resize(image, [self.size, self.size]) - 0.5) / 0.5

    def classifier(self, classes: int) -> nn.Module:
        return AngularMargin(self.features, classes)

    def optimiser(self, parameters: Iterable[Tensor], rate: float) -> tuple[Any, Any]:
        sgd = torch.optim.SGD(parameters, rate, momentum=0.9, weight_decay=0.01)
        return sgd, torch.optim.lr_scheduler.ReduceLROnPlateau(sgd)


class IrisEmbedder(Embedder):
    """Hafner et al. (2021)."""

    def _input(self, image: Tensor) -> Tensor:
        shape = [self.size, self.size]
        resize = v2.RandomResizedCrop(shape) if self.training else v2.Resize(shape)
        stacked = resize(image.repeat(1, 4, 1))
        return v2.functional.normalize(stacked, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)

    def classifier(self, classes: int) -> nn.Module:
        return _Linear(self.features, classes)

    def optimiser(self, parameters: Iterable[Tensor], rate: float) -> tuple[Any, Any]:
        return torch.optim.Adam(parameters, rate), None


class AngularMargin(nn.Module):
    """Scaled cosines between unit embeddings and class centres; the true angle gets a margin."""

    def __init__(self, features: int, classes: int, scale: float = 32, margin: float = 0.5) -> None:
        super().__init__()
        self.centres = nn.Parameter(nn.init.xavier_uniform_(torch.empty(classes, features)))
        self.scale, self.margin = scale, margin

    def forward(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        cosines = embeddings @ functional.normalize(self.centres).T
        true = cosines.gather(1, labels[:, None])
        angles = true.clamp(-1 + 1e-6, 1 - 1e-6).acos() + self.margin
        # Past pi the cosine rises again, which would reward the worst embeddings.
        beyond = true - self.margin * math.sin(self.margin)
        return self.scale * cosines.scatter(
            1, labels[:, None], torch.where(angles < math.pi, angles.cos(), beyond)
        )


class _Linear(nn.Linear):
    def forward(self, embeddings: Tensor, labels: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(embeddings)


EMBEDDERS: dict[str, type[Embedder]] = {"vein": VeinEmbedder, "iris": IrisEmbedder}


def load_embedder(path: Path, modality: str) -> Embedder:
    """The trained network in a file from ``cancelable train``, ready to run."""
    tensors, notes = weights.read(path)
    if not notes.get("best_epoch"):
        raise InputError(f"{path} does not hold the weights of a finished training run.")
    if notes["modality"] != modality:
        raise InputError(f"{path} holds {notes['modality']} weights, not {modality} weights.")
    embedder = EMBEDDERS[modality](notes["backbone"], notes["size"])
    weights.fill(embedder, tensors, f"{path} does not hold a {notes['backbone']}")
    return embedder.eval().to(weights.DEVICE)
