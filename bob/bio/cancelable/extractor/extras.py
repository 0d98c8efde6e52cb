"""The optional libraries, and how to install them."""

from importlib.util import find_spec

from ..errors import InputError

_MODULES = {
    "face": ("torch", "safetensors", "bob.bio.face"),
    "voice": ("torch", "speechbrain", "bob.bio.spear"),
    "vein": ("torch", "safetensors", "timm"),
    "iris": ("torch", "safetensors", "timm", "cv2"),
    "onnx": ("onnxruntime",),
}


class MissingExtra(InputError, ImportError):
    """An ImportError too, so that it is never taken for the fault of one sample."""


def require(extra: str) -> None:
    """Stop with the install command unless the libraries of an extra are there."""
    if absent := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise MissingExtra(
            f"This needs the {extra} extra ({', '.join(absent)} not found). "
            f"Install it with: pip install 'bob.bio.cancelable[{extra}]'"
        )
