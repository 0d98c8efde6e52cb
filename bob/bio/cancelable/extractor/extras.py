"""The optional libraries, and how to install them."""

from importlib import import_module
from importlib.util import find_spec

from ..errors import InputError

_MODULES = {
    "face": ("torch", "torchvision", "skimage", "cv2", "bob.bio.face"),
    "voice": ("torch", "speechbrain", "bob.bio.spear"),
    "vein": ("torch", "timm"),
    "iris": ("torch", "timm", "cv2"),
    "onnx": ("onnx", "onnxruntime"),
}
_THEN = {"face": " && pip install --no-deps bob.bio.face==8.0.1"}


class MissingExtra(InputError, ImportError):
    """An ImportError too, so that it is never taken for the fault of one sample."""


def require(extra: str) -> None:
    """Stop with the install command unless the libraries of an extra are there."""
    if absent := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise MissingExtra(
            f"This needs the {extra} extra ({', '.join(absent)} not found). "
            f"Install it with: pip install 'bob.bio.cancelable[{extra}]'{_THEN.get(extra, '')}"
        )
    if extra == "voice":
        try:
            import_module("soundfile")
        except OSError as error:
            raise MissingExtra(
                "bob.bio.spear's PySoundFile has overwritten soundfile, and finds no libsndfile. "
                "Mend it with: pip install --force-reinstall --no-deps soundfile"
            ) from error
