"""Cancelable biometrics for deep templates."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .keys import Key
    from .schemes import BioHash, BloomFilter, IoMGRP, IoMURP, MLPHash, RandHash, Scheme

__all__ = ["BioHash", "BloomFilter", "IoMGRP", "IoMURP", "Key", "MLPHash", "RandHash", "Scheme"]


def __getattr__(name: str) -> Any:
    # Every `bob` command imports this package, so nothing heavy loads before it is asked for.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".keys" if name == "Key" else ".schemes", __name__), name)
