"""Writing files safely."""

import os
import re
import secrets
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from ..errors import InputError, WriteError

type PathLike = str | os.PathLike[str]

KEY_FILE_FORMAT = "bob.bio.cancelable key"

_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)\s*[=+\-@']|[\t\r]")
_unfinished: set[Path] = set()


@contextmanager
def atomic(path: PathLike, *, private: bool = False, overwrite: bool = True) -> Iterator[Path]:
    """Yield a scratch file that becomes ``path`` if the block ends without an error.

    A private file is readable by its owner alone from the moment it exists. A key file is never
    replaced, whatever ``overwrite`` says: the templates made with it would be lost too.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    if path.is_file():
        with path.open("rb") as file:
            overwrite = overwrite and KEY_FILE_FORMAT.encode() not in file.read(64)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{secrets.token_hex(8)}{path.suffix}")
    _unfinished.add(scratch)
    try:
        scratch.touch(0o600 if private else 0o666, exist_ok=False)
        yield scratch
        if overwrite:
            scratch.replace(path)
        else:
            with scratch.open("r+b") as file:
                os.fsync(file.fileno())  # A key must outlast a power cut.
            try:
                os.link(scratch, path)
            except FileExistsError:
                raise InputError(f"{path} exists and is never overwritten.") from None
    except OSError as error:
        if isinstance(error, WriteError) or str(error.filename or scratch) != str(scratch):
            raise  # It is about another file.
        raise WriteError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        scratch.unlink(missing_ok=True)
        _unfinished.discard(scratch)


def discard_unfinished() -> None:
    """Remove what any thread is still writing, before the process ends without waiting for it."""
    for scratch in _unfinished.copy():
        scratch.unlink(missing_ok=True)


def save_arrays(path: PathLike, arrays: Mapping[str, Any]) -> None:
    """Write a private ``.npz``. After a failure, ``numpy.savez`` would leave its archive open."""
    import numpy as np

    with atomic(path, private=True) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def file_name(text: str) -> str:
    """A plain file name for any text. Different texts get different names."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", text.lower()).strip("-")[:80]
    return (
        plain if plain == text else f"{plain or 'x'}-{sha256(ascii(text).encode()).hexdigest()[:8]}"
    )


def as_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    """Undo :func:`as_cell`."""
    return cell.removeprefix("'")
