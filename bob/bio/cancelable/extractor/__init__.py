"""The paper's four feature extractors. Each loads its libraries when it first runs."""

from .base import plain_pipeline
from .face import ArcFace
from .iris import IrisDenseNet, IrisUnwrapper
from .vein import VeinDenseNet
from .voice import EcapaTdnn

__all__ = [
    "ArcFace",
    "EcapaTdnn",
    "IrisDenseNet",
    "IrisUnwrapper",
    "VeinDenseNet",
    "plain_pipeline",
]
