"""Kaldi's archives of vectors, and the ``.scp`` lists that point into them.

The libraries for this format run the shell commands that a list may hold, or are not free to use.
"""

import re
import struct
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from ..errors import InputError
from .columns import Table
from .options import ReadOptions, about, check_size
from .streams import open_bytes, open_text

_TYPES = {b"FV ": "<f4", b"DV ": "<f8", b"FM ": "<f4", b"DM ": "<f8"}
_LONGEST_KEY = 4096
_BYTES_A_NUMBER = 64
_ONE_EACH = "each key needs one vector. Pool the frames of a matrix first."

type Entry = tuple[str, np.ndarray]


def is_text_archive(path: Path) -> bool:
    """Whether the file starts as ``KEY  [ 0.1 ...`` does."""
    with open_bytes(path) as file:
        return bool(re.match(rb"\s*[^\s,;\"]+ +\[\s*[-+.\d]", file.read(_LONGEST_KEY)))


def read_ark(path: Path, options: ReadOptions) -> Table:
    with open_bytes(path) as file:
        return _table((key, _vector(file, key, options)) for key in iter(lambda: _key(file), ""))


def read_scp(path: Path, options: ReadOptions) -> Table:
    with open_text(path, options.encoding) as file:
        places = [_place(i, line) for i, line in enumerate(file, 1) if line.strip()]
    return _table(_pointed_at(path, places, options))


def _place(number: int, line: str) -> tuple[str, str, int]:
    """The key, the file and the offset in it."""
    found = re.fullmatch(r"(\S+)\s+([^|]+?)(?::(\d+))?", line.strip())
    if not found:
        raise InputError(
            f"line {number:,} is not KEY FILE:OFFSET. A command is never run: have Kaldi's "
            "copy-vector write an archive."
        )
    if found[2].endswith("]"):
        raise InputError(
            f"line {number:,} asks for a range of an entry, and only whole ones are read. Have "
            "Kaldi's copy-feats or copy-vector write the ranges to an archive."
        )
    return found[1], found[2], int(found[3] or 0)


def _pointed_at(
    scp: Path, places: list[tuple[str, str, int]], options: ReadOptions
) -> Iterator[Entry]:
    for name, run in groupby(places, key=lambda place: place[1]):
        tried = Path(name), scp.parent / name, scp.parent / Path(name).name
        archive = next(filter(Path.is_file, tried), None)
        if archive is None:
            raise InputError(f"it points into {name}, which is neither there nor beside it.")
        rivals = [] if tried[0].is_absolute() else filter(Path.is_file, tried)
        if rival := next((other for other in rivals if not other.samefile(archive)), None):
            raise InputError(
                f"its {name} could be {archive.absolute()} or {rival.absolute()}. Write the whole "
                "path in the list, or move one of them away."
            )
        with about(archive), open_bytes(archive) as file:
            for key, _, offset in run:
                if offset and archive != tried[0]:
                    _require_key(file, key, offset)
                file.seek(offset)
                yield key, _vector(file, key, options)


def _require_key(file: IO[bytes], key: str, offset: int) -> None:
    """An archive that was found beside the list may only share its name with the right one."""
    expected = f"{key} ".encode()
    file.seek(max(offset - len(expected), 0))
    if file.read(len(expected)) != expected:
        raise InputError(f"it does not hold {key!r} where the list says.")


def _key(file: IO[bytes]) -> str:
    """The next key, or nothing at the end of the file."""
    key = b""
    while (byte := file.read(1)) and not (key and byte.isspace()):
        key += byte.strip()
        if len(key) > _LONGEST_KEY:
            raise ValueError
    return key.decode().removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")


def _vector(file: IO[bytes], key: str, options: ReadOptions) -> np.ndarray:
    start = file.read(2)
    if start != b"\0B":
        return _text_vector(start, file, key, options)
    kind = file.read(3)
    if kind.startswith(b"CM"):
        raise InputError(
            f"{key!r} is a compressed matrix. Unpack it with Kaldi's copy-feats --compress=false; "
            f"{_ONE_EACH}"
        )
    if kind not in _TYPES:
        raise InputError(f"{key!r} is neither a vector nor a matrix of real numbers.")
    *rows, length = (struct.unpack("<xI", file.read(5))[0] for _ in range(1 + (b"M" in kind)))
    if rows not in ([], [1]):
        raise InputError(f"{key!r} has {rows[0]:,} rows, and {_ONE_EACH}")
    options.check_features(length)
    dtype = np.dtype(_TYPES[kind])
    return np.frombuffer(file.read(length * dtype.itemsize), dtype, count=length)


def _text_vector(start: bytes, file: IO[bytes], key: str, options: ReadOptions) -> np.ndarray:
    longest = options.max_features * _BYTES_A_NUMBER
    text = (start + file.readline(longest)).strip()
    if text == b"[":  # A matrix starts on the next line.
        text += file.readline(longest).strip()
    if not (text.startswith(b"[") and text.endswith(b"]")):
        raise InputError(f"{key!r} is not followed by one line of [ numbers ], and {_ONE_EACH}")
    cells = text[1:-1].replace(b", ", b" ").split()
    options.check_features(len(cells))
    try:
        return np.array(list(map(float, cells)))
    except ValueError:
        raise InputError(f"the vector of {key!r} holds something that is no number.") from None


def _table(entries: Iterator[Entry]) -> Table:
    keys, vectors = [], []
    for key, vector in entries:
        keys.append(key)
        vectors.append(vector)
        check_size((len(keys), len(vector)))
    if not keys:
        raise InputError("it is empty.")
    ends = np.cumsum([0, *map(len, vectors)])
    column = pa.ListArray.from_arrays(ends, np.concatenate(vectors))
    return Table({"key": pa.array(keys), "embedding": column}, len(keys))
