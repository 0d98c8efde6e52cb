"""Finding the subjects, samples and persons among a file's arrays or columns."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..labels import label_text
from ..protocol import codes
from . import names
from .arrays import Array, Arrays
from .options import ReadOptions

type Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Labels:
    """Columns of text, and the name of the one that has each role, such as ``subjects``."""

    columns: Columns
    roles: dict[str, str]


def as_text(array: Array) -> np.ndarray:
    return label_text(array.load().ravel())


def load_columns(arrays: Arrays, counts: Collection[int], options: ReadOptions) -> Labels:
    """The arrays that have one value for each row, with the roles that the options give them."""
    roles = {
        role: names.named(list(arrays), wanted, role)
        for role in names.ROLES
        if (wanted := getattr(options, role)) is not None
    }
    for name in roles.values():
        check_count(name, arrays[name], counts)
        counts = [arrays[name].size]
    joining = names.usual(arrays, (*names.SAMPLES, "name", "id"))
    needed = {*roles.values(), *(joining if options.labels else names.usual_labels(arrays))}
    columns = {}
    for name, array in arrays.items():
        if name in needed and _fits(array, counts):
            columns[name] = as_text(array)
        elif array.shape and _fits(array, counts):
            with suppress(InputError, UnicodeError):  # Such as a pickle that nothing needs
                columns[name] = as_text(array)
    return Labels(columns, roles)


def find_labels(arrays: Arrays, counts: Collection[int], options: ReadOptions) -> Labels:
    """The labels that a file has. Their number is one of ``counts``."""
    found = load_columns(arrays, counts, options)
    likely = names.usual(arrays, (*names.SUBJECTS, *names.MAYBE_SUBJECTS))
    if likely and not found.roles and not found.columns.keys() & set(likely):
        check_count(likely[0], arrays[likely[0]], counts)
    return assign_roles(found, options)


def assign_roles(labels: Labels, options: ReadOptions) -> Labels:
    """Give the roles that no option gave to the columns that evidently have them."""
    columns, roles = labels.columns, dict(labels.roles)
    if "subjects" not in roles and options.subject_folder is None:
        free = {name: text for name, text in columns.items() if name not in roles.values()}
        if found := _find_subjects(free):
            roles["subjects"] = found
    if roles:  # A matrix's other side may have had labels too.
        rows = len(columns[next(iter(roles.values()))])
        columns = {name: text for name, text in columns.items() if len(text) == rows}
    free = {name: text for name, text in columns.items() if name not in roles.values()}
    for role, usual in (
        ("samples", sample_columns(free)),
        ("persons", names.usual(free, names.PERSONS)),
    ):
        if usual:
            roles.setdefault(role, usual[0])
    if options.subject_folder is not None:
        paths = [name for name in sample_columns(free) if _has_folders(free[name])]
        if source := labels.roles.get("samples") or next(iter(paths), roles.get("samples")):
            name = f"folder {options.subject_folder} of {source}"
            columns = columns | {name: _folders(columns[source], options.subject_folder)}
            roles["subjects"] = name
    if "subjects" not in roles and (options.labelled or options.subject_folder is not None):
        raise InputError(_no_subjects(columns))
    return Labels(columns, roles)


def sample_columns(columns: Columns) -> list[str]:
    """The columns that name samples, by their titles or as their values do."""
    vague = [*names.usual(columns, ("name", "id")), *filter(names.is_anonymous, columns)]
    return [
        *names.usual(columns, names.SAMPLES),
        *(name for name in vague if is_unique(columns[name]) and not is_whole(columns[name])),
        *(name for name, text in columns.items() if are_files(text)),
    ]


def is_unique(text: np.ndarray) -> bool:
    return len(set(text.tolist())) == len(text)


def is_whole(text: np.ndarray) -> bool:
    return all(map(str.isdecimal, text.tolist()))


def are_files(text: np.ndarray) -> bool:
    return all(map(names.FILE.search, text.tolist()))


def is_counter(name: str, text: np.ndarray) -> bool:
    """Whether the column numbers rows, as a pandas index does, even of joined tables."""
    if not ((names.is_index(name) or name.isdigit()) and is_whole(text)):
        return False
    if names.is_index(name):
        return True
    values = text.astype(float)
    rises = np.diff(values) == 1
    return bool((rises | (values[1:] == values[0])).all() and 2 * rises.sum() >= len(values))


def check_count(name: str, array: Array, counts: Collection[int]) -> None:
    if not _fits(array, counts):
        raise InputError(
            f"{name!r} has shape {array.shape}, but {next(iter(counts)):,} embeddings need "
            "one label each."
        )


def _fits(array: Array, counts: Collection[int]) -> bool:
    return len(array.axes) <= 1 and array.size in counts


def _find_subjects(columns: Columns) -> str | None:
    """The one plausible column. Only a title that says "subject" outweighs the other columns."""
    if sure := names.usual(columns, names.SUBJECTS):
        return _agreed([name for name in sure if not is_unique(columns[name])] or sure[:1], columns)
    possible = [name for name, text in columns.items() if _may_be_subjects(name, text)]
    repeating = [name for name in possible if not is_unique(columns[name])]
    titled = names.usual(possible, names.MAYBE_SUBJECTS)
    found = [name for name in titled if name in repeating] or titled[:1]
    found = found or [name for name in repeating if names.is_anonymous(name)]
    if not found:
        return None
    return _agreed(list(dict.fromkeys([*found, *_rivals(found[0], possible, columns)])), columns)


def _rivals(chosen: str, possible: list[str], columns: Columns) -> list[str]:
    """The other columns that could be the subjects, given what the chosen one's title says."""
    ours = columns[chosen]
    sizes = {n: len(set(text.tolist())) for n, text in columns.items() if len(text) == len(ours)}
    repeating = [name for name, size in sizes.items() if size < len(ours)]
    others = [name for name in possible if name in sizes]
    if chosen in repeating and sizes[chosen] == 2:  # Two subjects, or left and right?
        finer = [n for n in repeating if sizes[n] > 2 and not is_counter(n, columns[n])]
    else:
        finer = []
    if names.usual([chosen], names.OWNERS):
        return [*finer, *names.usual(others, names.OWNERS)]
    paths = [name for name in sizes if _has_other_folders(columns[name], ours, chosen)]
    return [*(n for n in others if n in repeating or not names.is_row_name(n)), *finer, *paths]


def _has_other_folders(paths: np.ndarray, labels: np.ndarray, title: str) -> bool:
    """Whether folders group the rows otherwise than the labels, and finer than titled ones."""
    if not _has_folders(paths):
        return False
    split = [re.split(r"[/\\]", path)[:-1] for path in paths.tolist()]
    levels, ours = [codes(level) for level in zip(*split, strict=False)], codes(labels)
    least = 0 if names.is_anonymous(title) else ours.max()
    finer = any(least < level.max() < len(level) - 1 for level in levels)
    return finer and not any(np.array_equal(level, ours) for level in levels)


def _may_be_subjects(name: str, text: np.ndarray) -> bool:
    if names.usual([name], (*names.SAMPLES, *names.ATTRIBUTES)) or is_counter(name, text):
        return False
    measured = not names.usual_labels([name]) and any(map(names.FRACTION.fullmatch, text[:50]))
    return not (measured or are_files(text) or set(text[:50]) in ({"["}, {"]"}))


def _agreed(candidates: list[str], columns: Columns) -> str:
    """The first of several candidates, provided that they all group the rows alike."""
    if len(candidates) > 1 and len({codes(columns[n]).tobytes() for n in candidates}) > 1:
        raise InputError(
            f"the subjects could be any of {names.listing(candidates)}; name one with --subjects."
            + _folder_hint({name: columns[name] for name in candidates})
        )
    return candidates[0]


def _has_folders(text: np.ndarray) -> bool:
    return bool(re.search(r"[/\\]", text[0]))


def _folders(paths: np.ndarray, level: int) -> np.ndarray:
    found = []
    for path in paths.tolist():
        folders = [part for part in re.split(r"[/\\]", path)[:-1] if part not in ("", ".")]
        if not 0 < abs(level) <= len(folders):
            raise InputError(
                f"{path!r} has no folder {level}. --subject-folder counts 1, 2... from the left, "
                "or -1, -2... from the file."
            )
        found.append(folders[level - (level > 0)])
    return np.array(found)


def _folder_hint(columns: Columns) -> str:
    paths = [str(text[0]) for text in columns.values() if _has_folders(text)]
    if not paths:
        return ""
    return (
        f" If they are a folder in paths such as {paths[0]!r}, use --subject-folder: -1 is the "
        "file's own folder, and 1 the first."
    )


def _no_subjects(columns: Columns) -> str:
    offered = [name for name, text in columns.items() if not is_counter(name, text)] or columns
    choices = f" (such as {names.listing(offered)})" if columns else ""
    return (
        f"found no subject labels. Name their array or column with --subjects{choices}, "
        f"or a list of them with --labels.{_folder_hint(columns)}"
    )
