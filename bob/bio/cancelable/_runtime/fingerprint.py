"""A digest of an object's values, code and files that is the same in every process.

Pickles will not do: they hold only the names of importable code and of weights files, and
cloudpickle gives each class from a config file a random ID.
"""

import hashlib
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import UUID, uuid4

import numpy as np

_CLASS_BOOKKEEPING = {"__dict__", "__weakref__", "__module__", "__slotnames__", "_abc_impl"}


@dataclass(frozen=True)
class Nonce:
    """Tells an object and its copies from all others, and is no part of its fingerprint."""

    value: UUID = field(default_factory=uuid4)


def fingerprint(thing: Any) -> str:
    """A SHA-256 that changes with a value, a line of code, or a file that a value names."""
    return _Digester().digest(thing).hex()


class _Digester:
    def __init__(self) -> None:
        # The objects are kept alive beside their digests, so that no id is used twice.
        self._seen: dict[int, tuple[Any, bytes]] = {}

    def digest(self, thing: Any) -> bytes:
        if id(thing) not in self._seen:
            self._seen[id(thing)] = (thing, b"a cycle")
            sha = hashlib.sha256(type(thing).__qualname__.encode())
            if isinstance(thing, bytes):
                sha.update(thing)
            else:
                for piece in self._parts(thing):
                    sha.update(self.digest(piece))
            self._seen[id(thing)] = (thing, sha.digest())
        return self._seen[id(thing)][1]

    def _parts(self, thing: Any) -> list[Any]:
        if isinstance(thing, Nonce):
            return []
        if thing is None or isinstance(thing, int | float | complex | logging.Logger):
            return [repr(thing).encode()]
        if isinstance(thing, str | os.PathLike):
            return [ascii(os.fspath(thing)).encode(), *_named_files(os.fspath(thing))]
        if isinstance(thing, list | tuple):
            return list(thing)
        if isinstance(thing, set | frozenset):
            return sorted(map(self.digest, thing))
        if isinstance(thing, dict):
            return list(thing.items())
        if isinstance(thing, type | FunctionType | CodeType | ModuleType):
            return _code(thing)
        return _state(thing)


def _state(thing: Any) -> list[Any]:
    if type(thing).__module__.startswith("torch") and hasattr(thing, "detach"):
        thing = thing.detach().cpu().double().numpy()
    if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        return [thing.dtype.str.encode(), thing.shape, thing.tobytes()]
    if isinstance(thing, staticmethod | classmethod):
        return [thing.__func__]
    if isinstance(thing, property):
        return [thing.fget]
    if hasattr(thing, "__wrapped__"):
        return [type(thing), thing.__wrapped__]
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:
        # A native handle, such as an ONNX session. The cache's check of behaviour covers it.
        return [type(thing)]
    return [
        type(thing),
        *(list(piece) if isinstance(piece, Iterator) else piece for piece in reduced),
    ]


def _code(thing: type | FunctionType | CodeType | ModuleType) -> list[Any]:
    """Code from a module counts by its file; code from a config file, by what it holds."""
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_consts, thing.co_names]
    if isinstance(thing, ModuleType):
        return [thing.__name__.encode(), *_module(thing.__name__)]
    origin = _module(thing.__module__)
    pieces: list[Any] = [thing.__qualname__.encode(), *origin]
    if isinstance(thing, type):
        members = {} if origin else vars(thing)
        return [*pieces, thing.__bases__, _subset(members, members.keys() - _CLASS_BOOKKEEPING)]
    pieces += [thing.__code__, thing.__defaults__, thing.__kwdefaults__]
    pieces += [cell.cell_contents for cell in thing.__closure__ or ()]
    return pieces if origin else [*pieces, _subset(thing.__globals__, _names(thing.__code__))]


def _subset(namespace: Mapping[str, Any], names: set[str]) -> list[Any]:
    return [(name.encode(), namespace[name]) for name in sorted(names & namespace.keys())]


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _module(name: str | None) -> list[bytes]:
    """What identifies an imported module's code; nothing for a config file or a main script."""
    module = sys.modules.get(name or "")
    if name == "__main__" or getattr(module, "__spec__", None) is None:
        return []
    version = getattr(sys.modules.get(str(name).partition(".")[0]), "__version__", "")
    file = getattr(module, "__file__", None) or ""
    if not file.endswith(".py"):
        return [f"{name} {version}".encode()]
    # A module of a package may call on its neighbours.
    pattern = "*.py" if getattr(module, "__package__", "") else Path(file).name
    return [f"{name} {version}".encode(), _sources(Path(file).parent, pattern)]


@cache
def _sources(folder: Path, pattern: str) -> bytes:
    return b"".join(file_digest(file) for file in sorted(folder.glob(pattern)))


def _named_files(text: str | bytes) -> list[bytes]:
    """The content of the file that the text names, or of the files in the folder that it names."""
    if not os.path.exists(text):
        return []
    path = Path(os.fsdecode(text))
    if os.path.isfile(text):
        return [file_digest(path)]
    # A bare word such as "data" is a parameter far more often than a folder.
    if len(path.parts) > 1 and os.path.isdir(text):
        return [file_digest(file) for file in sorted(path.iterdir()) if file.is_file()]
    return []


def file_digest(path: Path) -> bytes:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
