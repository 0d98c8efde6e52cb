"""Cancelable biometrics for deep templates."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .keys import Key
    from .schemes import (
        ABH,
        AVET,
        IMM,
        SWG,
        BioHash,
        BloomFilter,
        CIoM,
        FuzzyCommitment,
        IoMGRP,
        IoMURP,
        MLPHash,
        RandHash,
        Scheme,
    )
    from .store import Store
    from .system import System

__all__ = [
    "ABH",
    "AVET",
    "IMM",
    "SWG",
    "BioHash",
    "BloomFilter",
    "CIoM",
    "FuzzyCommitment",
    "IoMGRP",
    "IoMURP",
    "Key",
    "MLPHash",
    "RandHash",
    "Scheme",
    "Store",
    "System",
]

_HOMES = {"Key": ".keys", "Store": ".store", "System": ".system"}


def __getattr__(name: str) -> Any:
    # Every `bob` command imports this package, so nothing heavy loads before it is asked for.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".schemes"), __name__), name)
