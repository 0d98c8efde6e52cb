"""Which row of a label list belongs to each embedding."""

import re
from itertools import filterfalse, product

import numpy as np

from ..errors import InputError
from ..labels import canonical_label
from . import names
from .labels import Labels, is_counter, is_unique, is_whole, sample_columns

_BY_ROW = "If the order is the same, leave the names out of the list."


def join(ours: Labels, theirs: Labels) -> tuple[np.ndarray, str] | None:
    """The list's row for each of ours, and its column of names; None if they pair by order."""
    pairs = list(product(_naming(ours), _naming(theirs)))
    named = [(a, b) for a, b in pairs if _joinable(a, ours.columns[a], b)]
    for key in (canonical_label, _without_suffix, _stem):
        found = {}
        for a, b in named:
            x, y = ours.columns[a].tolist(), theirs.columns[b].tolist()
            rows = _rows([*map(key, x)], [*map(key, y)])
            if rows is not None and len(set(rows)) == len(set(x)):
                found[rows] = b
        if len(found) > 1:
            raise InputError(
                f"{names.listing(found.values())} pair its rows with different embeddings; name "
                "one with --samples."
            )
        for rows, name in found.items():
            return np.array(rows), name
    _require_same_order(ours, theirs, pairs)
    return None


def _naming(labels: Labels) -> list[str]:
    """The columns that could name samples."""
    if "samples" in labels.roles:
        return [labels.roles["samples"]]
    titled = names.usual(labels.columns, (*names.SUBJECTS, *names.MAYBE_SUBJECTS))
    subjects = {labels.roles.get("subjects"), *filterfalse(names.is_row_name, titled)}
    distinct = [
        name
        for name, text in labels.columns.items()
        if len(set(text.tolist())) > 0.9 * len(text) and not names.FRACTION.fullmatch(text[0])
    ]
    found = dict.fromkeys([*sample_columns(labels.columns), *distinct])
    return [name for name in found if name not in subjects]


def _joinable(a: str, ours: np.ndarray, b: str) -> bool:
    """An index names nothing, and other whole numbers do only under titles that say so."""
    titled = all(names.is_row_name(n) or names.usual([n], names.SAMPLES) for n in (a, b))
    if not is_whole(ours):
        return True
    return (a == b or titled) and not (is_counter(a, ours) or names.is_index(b))


def _without_suffix(name: str) -> str:
    return names.FILE.sub("", canonical_label(name).replace("\\", "/").removeprefix("./"))


def _stem(name: str) -> str:
    return re.sub(".*/", "", _without_suffix(name))


def _rows(ours: list[str], theirs: list[str]) -> tuple[int, ...] | None:
    places = {name: row for row, name in enumerate(theirs)}
    if len(places) < len(theirs) or not places.keys() >= set(ours):
        return None
    return tuple(places[name] for name in ours)


def _require_same_order(ours: Labels, theirs: Labels, pairs: list[tuple[str, str]]) -> None:
    """Pairing by order is safe only if no names speak against it."""
    for a, b in pairs:
        x, y = ours.columns[a], theirs.columns[b]
        if is_whole(x) != is_whole(y) or x[0].startswith("arr_"):
            continue
        if np.array_equal(x, y) or [*map(_stem, x.tolist())] == y.tolist():
            continue
        if len(theirs.columns) == 1 and not set(x) & set(y):
            continue  # The list's one column is its subjects.
        if (is_counter(a, x) or is_counter(b, y)) and set(x) != set(y):
            continue
        stems = set(map(_stem, y.tolist()))
        if missing := [name for name in x.tolist() if _stem(name) not in stems]:
            fault = f"lacks {len(missing):,} of the samples in {a!r}, such as {missing[0]!r}"
        else:
            fault = f"does not agree with {a!r}" if is_unique(y) else "names a sample twice"
        raise InputError(f"its column {b!r} {fault}. {_BY_ROW} --samples names another column.")
