"""Finding the samples that a list names, with or without their extension and leading folders."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from posixpath import commonpath, dirname

import numpy as np

from ..labels import canonical_label

MISSING, AMBIGUOUS = -1, -2

# Only these, since the end of `ann.lee` or of `s1.l` is part of the name.
_EXTENSION = re.compile(
    r"\.(wav|flac|mp3|m4a|aac|ogg|opus|sph|aiff?|wma|amr|pcm|raw|mp4|avi|mov|mkv|webm|jpe?g|jp2|png"
    r"|bmp|tiff?|p[bgpn]m|gif|webp|heic|wsq|np[yz]|pth?|pkl|h5|hdf5|mat|bin|txt|csv|json)$",
    re.IGNORECASE,
)


class SampleNames:
    """The names of a data set's samples.

    A name fits a sample if, without their extensions, one of the two paths ends in the other.
    Of those that fit, an equal name comes first, and then an equal path.
    """

    def __init__(self, samples: np.ndarray) -> None:
        self.samples: list[str] = samples.tolist()
        self._exact = {name: row for row, name in enumerate(self.samples)}

    def rows(self, names: Sequence[str]) -> np.ndarray:
        """Each name's row, or ``MISSING`` or ``AMBIGUOUS``.

        If none fits, the list and the data may each have a root folder that the other lacks.
        """
        rows = np.fromiter(map(self._exact.get, names, repeat(MISSING)), np.int32)
        for i in np.flatnonzero(rows == MISSING).tolist():
            rows[i] = self._row(names[i])
        if len(rows) and (rows == MISSING).all():
            paths = [_path(name) for name in names]
            root = commonpath([dirname(path) for path in paths])
            # Its last folders may be a subject's, so as few as possible are left out.
            for cut in (match.end() for match in re.finditer("/", f"{root}/") if root):
                shorter = np.array([self._row(path[cut:]) for path in paths], np.int32)
                if (shorter != MISSING).any():
                    return shorter
        return rows

    def candidates(self, name: str) -> list[int]:
        """The rows that fit a name best."""
        if name in self._exact:
            return [self._exact[name]]
        path = _path(name)
        if alike := self._by_path.get(path):
            spelt = [row for row in alike if _tidy(self.samples[row]) == _tidy(name)]
            return spelt or alike
        shorter = (row for end in _endings(path) for row in self._by_path.get(end, ()))
        return [*self._by_ending.get(path, ()), *shorter]

    def clash(self, names: Sequence[str], rows: np.ndarray) -> tuple[str, str, str] | None:
        """Two names of different files that fit one sample, and that sample; None if none do."""
        longest: dict[int, str] = {}
        shared = np.flatnonzero(np.bincount(rows)[rows] > 1).tolist()
        for i in sorted(shared, key=lambda i: -len(_path(names[i]))):
            other = longest.setdefault(rows[i], names[i])
            if not f"/{_path(other)}".endswith(f"/{_path(names[i])}"):
                return other, names[i], self.samples[rows[i]]
        return None

    def _row(self, name: str) -> int:
        found = self.candidates(name)
        return found[0] if len(found) == 1 else AMBIGUOUS if found else MISSING

    @cached_property
    def _by_path(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self.samples):
            rows[_path(name)].append(row)
        return rows

    @cached_property
    def _by_ending(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = defaultdict(list)
        for path, own in self._by_path.items():
            for end in _endings(path):
                rows[end] += own
        return rows


def _tidy(name: str) -> str:
    pieces = canonical_label(name).replace("\\", "/").split("/")
    return "/".join(piece for piece in pieces if piece not in ("", "."))


def _path(name: str) -> str:
    return _EXTENSION.sub("", _tidy(name))


def _endings(path: str) -> list[str]:
    """The path without its first folder, without its first two, and so on."""
    return [path[match.end() :] for match in re.finditer("/", path)]
