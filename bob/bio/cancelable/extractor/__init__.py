"""The paper's four extractors, and users' own. Each loads its libraries when it first runs."""

from ..acquisition.media import open_image
from .base import plain_pipeline
from .face import ArcFace
from .iris import IrisDenseNet, IrisUnwrapper
from .onnx_model import OnnxModel
from .own_model import PythonModel
from .vein import VeinDenseNet
from .voice import EcapaTdnn

__all__ = [
    "ArcFace",
    "EcapaTdnn",
    "IrisDenseNet",
    "IrisUnwrapper",
    "OnnxModel",
    "PythonModel",
    "VeinDenseNet",
    "open_image",
    "plain_pipeline",
]
