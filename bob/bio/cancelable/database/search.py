"""Finding a data set's files in a user's copy, however it was unpacked."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import InputError


def find_files(
    directory: Path, keys: Iterable[str], extensions: Sequence[str], depth: int
) -> dict[str, Path]:
    """The file of each key that has one, anywhere under the directory and in any letter case.

    The last ``depth`` parts of a path identify it. Earlier extensions are preferred.
    """
    if not directory.is_dir():
        raise InputError(f"{directory} is not a folder.")
    wanted = {_tail(key, depth): key for key in keys}
    found: dict[str, dict[str, Path]] = {extension: {} for extension in extensions}
    for path in walk(directory):
        stem, extension = os.path.splitext(path)
        key, files = wanted.get(_tail(stem, depth)), found.get(extension.lower())
        if key is None or files is None:
            continue
        if key in files and not files[key].samefile(path):
            raise InputError(
                f"Both {files[key]} and {path} could be the sample {key}. "
                "Name a folder that holds only one of them."
            )
        files[key] = Path(path)
    return {key: path for files in reversed(found.values()) for key, path in files.items()}


def _tail(path: str, depth: int) -> tuple[str, ...]:
    return tuple(path.lower().replace(os.sep, "/").split("/")[-depth:])


def walk(directory: Path, onerror: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """Every file, through links too, but through no folder twice."""
    visited = set()
    for folder, subfolders, files in os.walk(directory, onerror=onerror, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and n.upper() != "__MACOSX")
        yield from (os.path.join(folder, name) for name in sorted(files))
