"""The one rule for outputs, which every command applies before it does any work.

An input, or a file that this package did not write, is never replaced. What cannot be made again
is replaced only when asked. Nothing of an earlier run is left beside fresh results.
"""

import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from .files import PathLike

type Recogniser = Callable[[Path], bool]

_HEAD_BYTES = 65_536


@dataclass(frozen=True)
class Kind:
    """A kind of output, declared beside the code that writes it.

    ``name`` reads like ``"a template file"``. ``recognise`` says whether an existing file is of
    this kind and from this package, in any release; an error means no. A ``precious`` file is
    replaced only when the user asks.
    """

    name: str
    recognise: Recogniser
    precious: bool = False

    def holds(self, path: Path) -> bool:
        """Whether the path leads to a file of this kind."""
        try:
            return path.is_file() and self.recognise(path)
        except Exception:  # Parsers raise all sorts on other people's files.
            return False

    def claim(
        self, path: PathLike, inputs: Iterable[PathLike | None] = (), replace: bool = False
    ) -> None:
        """Refuse unless this kind may be written there. Inputs that name no file are ignored."""
        path = Path(path)
        _require_folder(path)
        if not os.path.lexists(path):
            return
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file to write.")
        if path.exists() and any(p and os.path.exists(p) and path.samefile(p) for p in inputs):
            raise InputError(f"{path} is also an input; name another output.")
        if path.is_file() and not path.stat().st_size:
            return  # As from mktemp: there is nothing to lose.
        if not self.holds(path):
            raise InputError(
                f"{path} exists and is not {self.name} of bob.bio.cancelable, so it is never "
                "replaced. Name another output, or move it away."
            )
        if self.precious and not replace:
            raise InputError(
                f"{path} is already {self.name}. Name another output, or give --replace to lose it."
            )

    @contextmanager
    def renewing(self, folder: Path, pattern: str) -> Iterator[None]:
        """If the block ends well, remove the matching files of this kind that it did not write."""
        earlier = {path: _stamp(path) for path in folder.glob(pattern) if self.holds(path)}
        yield
        for path, stamp in earlier.items():
            if path.exists() and _stamp(path) == stamp:
                path.unlink()
                with suppress(OSError):  # It stops at the first folder that is not empty.
                    for parent in path.relative_to(folder).parents[:-1]:
                        (folder / parent).rmdir()


def starts_with(pattern: bytes) -> Recogniser:
    """Recognise files whose start matches a regular expression, in which ``.`` is any byte."""

    def recognise(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_HEAD_BYTES), re.DOTALL) is not None

    return recognise


def has_arrays(*names: str) -> Recogniser:
    """Recognise ``.npz`` files that hold all these arrays."""

    def recognise(path: Path) -> bool:
        with zipfile.ZipFile(path) as archive:
            return {f"{name}.npy" for name in names} <= set(archive.namelist())

    return recognise


def _require_folder(path: Path) -> None:
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: you may not write in {folder}.")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns
