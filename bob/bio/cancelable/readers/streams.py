"""Opening a file through its compression, which its name tells."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..errors import InputError

_STREAMS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_TAR = (".tar", ".tgz")


def unpacked(path: Path) -> Path:
    """``a.csv`` for ``a.csv.gz`` or ``a.csv.tar.gz``."""
    while path.suffix.lower() in (*_STREAMS, *_TAR, ".zip"):
        path = path.with_suffix("")
    return path


def kind_of(path: Path) -> str:
    """The suffix inside any compression. A packed file that has none is text."""
    inner = unpacked(path)
    return inner.suffix.lower() or (".txt" if inner != path else "")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, or those of the one file in an archive."""
    suffix = path.suffix.lower()
    with ExitStack() as stack:
        file: Any
        if suffix in _TAR or (suffix in _STREAMS and path.stem.lower().endswith(".tar")):
            tar = stack.enter_context(tarfile.open(path))
            file = tar.extractfile(_only([member.name for member in tar if member.isfile()]))
        elif suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            file = archive.open(_only([n for n in archive.namelist() if not n.endswith("/")]))
        else:
            file = _STREAMS[suffix](path) if suffix in _STREAMS else path.open("rb")
        yield stack.enter_context(file)


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """The file's text, with its line ends as they are."""
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding} is no known encoding.") from None
    with open_bytes(path) as file, io.TextIOWrapper(file, encoding, newline="") as text:
        yield text


def _only(members: list[str]) -> str:
    files = [name for name in members if not PurePosixPath(name).name.startswith(".")]
    if len(files) != 1:
        raise InputError(f"the archive holds {len(files):,} files, not one. Unpack it first.")
    return files[0]
