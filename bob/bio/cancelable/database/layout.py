"""Which files of a user's folder are samples, and which folders are their subjects."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..acquisition.media import IMAGES, RECORDINGS
from ..errors import InputError
from ..labels import canonical_labels
from ..results import natural_order
from .search import walk

_SESSION = re.compile(r"(?i)(session|sess?|visit|day|take)[-_ ]?(\d+|[a-z])|\d{4}-\d\d-\d\d")
_SET = re.compile(r"(?i)train(ing)?|dev|val(id|idation)?|eval|test|gallery|enroll?|probes?")


class Listing(NamedTuple):
    """The paths of a folder's samples, in the order of their names, and how many files are none."""

    files: list[PurePosixPath]
    ignored: int


def list_samples(directory: Path, extensions: Sequence[str] = ()) -> Listing:
    """The images, or the recordings, or the files with these extensions. None is hidden."""
    if not directory.is_dir():
        raise InputError(f"{directory} is not a folder.")
    found = (PurePosixPath(Path(p).relative_to(directory)) for p in walk(directory, _refuse))
    visible = [file for file in found if not file.name.startswith(".")]
    present = {file.suffix.lower() for file in visible}
    wanted = {f".{extension.lstrip('.').lower()}" for extension in extensions}
    if not wanted and (images := present & IMAGES) and (recordings := present & RECORDINGS):
        raise InputError(
            f"{directory} holds both images and recordings. Choose with --extension "
            f"{min(images)} or --extension {min(recordings)}; the option may be repeated."
        )
    files = [file for file in visible if file.suffix.lower() in (wanted or IMAGES | RECORDINGS)]
    if not files:
        kinds = f"{' or '.join(sorted(wanted))} files" if wanted else "images or recordings"
        others = ", ".join(sorted(present - {""})[:8])
        offer = (
            f" Its files end in {others}: name a model's input with --extension, or give "
            "embeddings straight to `cancelable benchmark`."
        )
        raise InputError(f"{directory} holds no {kinds}.{offer if others else ''}")
    files.sort(key=lambda file: [*map(natural_order, file.parts)])
    return Listing(files, len(visible) - len(files))


def subject_levels(files: Sequence[PurePosixPath], given: int | str | None) -> range:
    """The places in each path of the folders that name a subject. The first names the person."""
    deepest = max(files, key=lambda file: len(file.parts))
    depth = len(deepest.parts) - 1
    if not depth:
        raise InputError(
            f"{deepest} is in no subject's folder. Lay the files out as "
            f"SUBJECT/SAMPLE{deepest.suffix}, and name the folder above the subjects."
        )
    if given is None:
        level = _evident_level(files, deepest)
        return range(level, level + 1)
    choices = {f"{n + 1}": range(n, n + 1) for n in range(depth)}
    choices |= {f"{n + 1},{n + 2}": range(n, n + 2) for n in range(depth - 1)}
    if str(given) not in choices:
        raise InputError(
            f"--subjects is the level of the subjects' folders in a path such as {deepest}: "
            f"{' or '.join(choices)}, not {given}."
        )
    return choices[str(given)]


def label(parts: Iterable[str]) -> str:
    """A path as text, even if its names are not UTF-8."""
    return os.fsencode("/".join(parts)).decode(errors="backslashreplace")


def require_distinct(subjects: Iterable[str]) -> None:
    """Refuse two folders that would be read as one subject."""
    names = sorted(set(subjects))
    seen: dict[str, str] = {}
    for name, spelling in zip(names, canonical_labels(names).tolist(), strict=True):
        if (other := seen.setdefault(spelling, name)) != name:
            raise InputError(
                f"The folders {other!r} and {name!r} spell one subject. Merge or rename them."
            )


def name_parts(subjects: Mapping[PurePosixPath, str]) -> list[str]:
    """What stands before the number in names such as ``ring_1``, if a subject has several such."""
    counts = Counter((own, re.sub(r"[-_ ]*\d+$", "", file.stem)) for file, own in subjects.items())
    recurring = [pair for pair, count in counts.items() if count > 1]
    kinds = Counter(own for own, _ in recurring)
    return sorted({part for own, part in recurring if kinds[own] > 1}, key=natural_order)


def _refuse(error: OSError) -> None:
    raise InputError(f"Cannot look for samples in {error.filename}: {error.strerror}.")


def _evident_level(files: Sequence[PurePosixPath], deepest: PurePosixPath) -> int:
    """The first level with several folders, if those below it are sessions by their names."""
    folders = {file.parent.parts for file in files}
    levels = [{parts[n] for parts in folders if n < len(parts)} for n in range(len(deepest.parts))]
    levels.pop()
    level = next((n for n, names in enumerate(levels) if len(names) > 1), len(levels) - 1)
    if all(_SESSION.fullmatch(name) or _SET.fullmatch(name) for name in levels[level]):
        doubt = f"The folder {deepest.parts[level]} in {deepest} does not look like a subject."
    elif not all(_SESSION.fullmatch(name) for names in levels[level + 1 :] for name in names):
        doubt = f"Several folders in {deepest} could be the subject."
    else:
        return level
    choices = [f"--subjects {n} for {name}" for n, name in enumerate(deepest.parent.parts, 1)]
    if level + 1 < len(levels):
        choices.append(f"--subjects {level + 1},{level + 2} for a person and an eye or finger")
    raise InputError(f"{doubt} Give the level of the subjects' folders: {', or '.join(choices)}.")
