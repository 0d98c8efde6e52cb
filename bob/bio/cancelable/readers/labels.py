"""Finding the subjects, samples and persons among a file's arrays or columns."""

from collections.abc import Collection

import numpy as np

from ..errors import InputError
from ..protocol import codes
from . import names
from .arrays import Array, Arrays
from .options import Options

Labels = dict[str, np.ndarray]


def find_labels(arrays: Arrays, counts: Collection[int], options: Options) -> Labels:
    """The labels that a file has, as text, by role. Their number is one of ``counts``."""
    chosen = {
        role: names.named(list(arrays), wanted, role)
        for role in ("subjects", "samples", "persons")
        if (wanted := getattr(options, role)) is not None
    }
    free = {name: array for name, array in arrays.items() if name not in chosen.values()}
    if "subjects" not in chosen and (found := _find_subjects(free, counts, options)):
        chosen["subjects"] = found
    for name in chosen.values():
        _check_count(name, arrays[name], counts)
        counts = [arrays[name].size]
    free = {n: a for n, a in free.items() if n not in chosen.values() and _fits(a, counts)}
    for role, words in (("samples", names.SAMPLES), ("persons", names.PERSONS)):
        if usual := names.usual(free, words):
            chosen.setdefault(role, usual[0])
    if "samples" not in chosen and (found := _find_unique_names(free)):
        chosen["samples"] = found
    return {role: as_text(arrays[name]) for role, name in chosen.items()}


def as_text(array: Array) -> np.ndarray:
    """Labels as they are written: MATLAB's 7.0 is ``7``, and a missing one is empty."""
    return np.array([_text(label) for label in array.load().ravel().tolist()], dtype=str)


def _text(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode()
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return "" if label is None or label != label else str(label)


def _fits(array: Array, counts: Collection[int]) -> bool:
    return len(array.axes) <= 1 and array.size in counts


def _check_count(name: str, array: Array, counts: Collection[int]) -> None:
    if not _fits(array, counts):
        raise InputError(
            f"{name!r} has shape {array.shape}, but {next(iter(counts)):,} embeddings need "
            "one label each."
        )


def _find_subjects(arrays: Arrays, counts: Collection[int], options: Options) -> str | None:
    sure = names.usual(arrays, names.SUBJECTS)
    likely = names.usual(arrays, names.MAYBE_SUBJECTS)
    anonymous = [name for name in arrays if names.is_anonymous(name)]
    for group in (sure, likely, anonymous):
        labels = {name: as_text(arrays[name]) for name in group if _fits(arrays[name], counts)}
        repeating = {name: text for name, text in labels.items() if not _unique(text)}
        if repeating:
            return _agreed(repeating)
        if labels and group is sure:
            return next(iter(labels))
    if misfits := [name for name in sure + likely if not _fits(arrays[name], counts)]:
        _check_count(misfits[0], arrays[misfits[0]], counts)
    if likely:
        return likely[0]
    if options.labelled:
        raise InputError(_no_subjects(arrays))
    return None


def _agreed(candidates: Labels) -> str:
    """The first of several candidates, provided that they all group the rows alike."""
    if len({codes(text).tobytes() for text in candidates.values()}) > 1:
        raise InputError(
            f"the subjects could be any of {names.listing(candidates)}; name one with --subjects."
        )
    return next(iter(candidates))


def _no_subjects(arrays: Arrays) -> str:
    choices = f" (such as {names.listing(arrays)})" if arrays else ""
    return (
        f"found no subject labels. Name their array or column with --subjects{choices}, "
        "or a list of them with --labels."
    )


def _find_unique_names(arrays: Arrays) -> str | None:
    """A vaguely named column that gives each row a name, which a row counter does not."""
    for name in [*names.usual(arrays, ("name", "id")), *filter(names.is_anonymous, arrays)]:
        text = as_text(arrays[name])
        if _unique(text) and not np.char.isdigit(text).all():
            return name
    return None


def _unique(text: np.ndarray) -> bool:
    return len(set(text)) == len(text)
