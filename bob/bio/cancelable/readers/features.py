"""Which columns of a table are the embeddings. Where two readings are plausible, none is taken."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import takewhile

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..results import natural_order
from . import names
from .columns import Table, is_text, numbers
from .options import ReadOptions

MOST_LABELS = 16
"""More columns of numbers than this are an embedding."""
_EDGE = 8
"""How many columns at either end may be something else than features."""
_UNLIKE = 6
"""Robust standard deviations between a feature and a column that is evidently none."""


def find_features(table: Table, options: ReadOptions) -> list[str]:
    claimed = [getattr(options, role) for role in names.ROLES if options.labels is None]
    folded = {name.casefold() for name in claimed if name}
    columns = [name for name in table.columns if name.casefold() not in folded]
    found = _chosen(columns, options.embeddings) if options.embeddings else _evident(table, columns)
    return sorted(found, key=natural_order) if len(series(found)) == 1 else found


def series(columns: list[str]) -> list[list[str]]:
    """The columns grouped as f0, f1, f2... are, the longest group first."""
    groups = defaultdict(list)
    for name in columns:
        groups[re.sub(r"\d+", "0", name).casefold()].append(name)
    return sorted(groups.values(), key=len, reverse=True)


def holds_vectors(column: pa.Array) -> bool:
    if is_text(column):
        return bool(re.match(r"[\[\s]*\[\s*([-+.\deE]+[,\s]+){2}", column[0].as_py() or ""))
    inner = column.type
    while pa.types.is_nested(inner) and hasattr(inner, "value_type"):
        inner = inner.value_type
    return inner != column.type and (pa.types.is_floating(inner) or pa.types.is_integer(inner))


def _chosen(columns: list[str], wanted: str) -> list[str]:
    """The columns that --embeddings gives as a name, a pattern, or FIRST:LAST."""
    folded, pattern = [name.casefold() for name in columns], wanted.casefold()
    first, _, last = pattern.partition(":")
    if first in folded and last in folded:
        found = columns[folded.index(first) : folded.index(last) + 1]
    else:
        found = [name for name in columns if fnmatchcase(name.casefold(), pattern)]
    return found or [names.named(columns, wanted, "embeddings")]


def _evident(table: Table, columns: list[str]) -> list[str]:
    kind = cache(partial(_kind, table))
    indices = [name for name in columns if names.is_index(name) and kind(name) != "real"]
    labels = {*names.usual_labels(columns), *indices, *table.index}
    # Among features named a, b, c..., y is one of them.
    labels -= {"y"} if {"x", "z"} <= set(columns) else set()
    columns = [name for name in columns if name not in labels]
    longest, *others = series(columns) or [[]]
    if vectors := [name for name in columns if holds_vectors(table.columns[name])]:
        reals = [name for name in columns if name not in vectors and kind(name) == "real"]
        numbered = [name for name in longest if name not in vectors]
        return [_one_vector(vectors, max(numbered, reals, key=len))]
    if len(longest) > 2 and len(longest) > len(columns) / 4:
        features = longest
        fractions = any(kind(name) == "real" for name in features[:: len(features) // 32 + 1])
        doubtful = [
            name
            for group in others
            for name in group
            if kind(name) == "real" or (len(group) > 2 and not fractions)
        ]
        if features[0].isdigit():  # Columns without names have their labels at either end.
            edges = ("text", "counter", "whole") if fractions else ("text", "counter")
            start, stop = (
                len(list(takewhile(lambda name: kind(name) in edges, ordered)))
                for ordered in (features, features[::-1])
            )
            features = features[start : len(features) - stop]
            doubtful += _unlike(table, features) or _before_text(table, features)
    else:
        features = [name for name in columns if kind(name) != "text"]
        whole = [name for name in features if kind(name) in ("whole", "counter")]
        doubtful = (whole if len(whole) < len(features) else []) or _unlike(table, features)
    rest = [name for name in features if name not in doubtful]
    if len(rest) < 2:
        raise InputError(
            "found no columns of numbers. Check that the cells are parted by commas, "
            "semicolons or tabs, or name the columns with --embeddings."
        )
    if doubtful:
        raise InputError(
            f"{names.listing(doubtful)} may or may not be among the features. Give their first "
            f"and last columns, as in --embeddings '{rest[0]}:{rest[-1]}'."
        )
    return features


def _one_vector(vectors: list[str], spread: list[str]) -> str:
    """The column of vectors, unless another one or the ``spread`` columns could be meant."""
    usual = names.usual(vectors, names.EMBEDDINGS)
    vectors = usual or vectors
    rival = len(spread) > (MOST_LABELS if usual else 2)
    if len(vectors) > 1 or rival:
        columns = [f"{spread[0]}:{spread[-1]}"] if rival else []
        raise InputError(
            f"the embeddings could be any of {names.listing([*vectors, *columns])}; name one "
            "with --embeddings."
        )
    return vectors[0]


def _kind(table: Table, name: str) -> str:
    column = table.columns[name]
    values = numbers(column)
    finite = values[np.isfinite(values)]
    bracketed = is_text(column) and re.search(r"\[-?\d+\.\d+$|^-?\d+\.\d+]", str(column[0]))
    if bracketed or ((finite % 1).any() and len(finite) > len(values) / 10):
        return "real"
    if len(finite) < len(values):
        return "text"
    if len(values) > 2 and (np.diff(values) == 1).all():
        return "counter"
    return "whole" if values.any() else "zero"


def _before_text(table: Table, features: list[str]) -> list[str]:
    """A column of text among the first few, with the numbers that come before it."""
    text = [np.isnan(numbers(table.columns[name])).all() for name in features[:_EDGE]]
    return features[: max((i + 1 for i, found in enumerate(text) if found), default=0)]


def _unlike(table: Table, features: list[str]) -> list[str]:
    """Columns at either end whose values lie, or spread, as those of no column between them do."""
    if len(features) < 12:
        return []
    X = np.array([numbers(table.columns[name][:500]) for name in features])
    X = X[:, np.isfinite(X).all(axis=0)]
    if not X.size:
        return []
    edge = min(_EDGE, len(X) // 6)
    odd = _outlying(X.mean(axis=1), edge)
    if X.shape[1] >= 20:
        odd |= _outlying(np.log(X.std(axis=1) + 1e-30), edge)
    return [name for name, bad in zip(features, odd & X.any(axis=1), strict=True) if bad]


def _outlying(values: np.ndarray, edge: int) -> np.ndarray:
    distance = np.abs(values - np.median(values))
    return distance > max(_UNLIKE * 1.4826 * np.median(distance), 2 * distance[edge:-edge].max())
