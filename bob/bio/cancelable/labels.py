"""One spelling for each label, so that a subject never gets two keys."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError

#: A number as programs write a float. 007, 1e3 and 1,000 are names.
FLOAT = re.compile(r"-?(0|[1-9][0-9]*)(\.|,(?![0-9]{3}$))[0-9]+([eE][+-][0-9]{1,2})?")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.000")
_INVISIBLE = dict.fromkeys(map(ord, "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"))


def canonical_labels(labels: ArrayLike) -> np.ndarray:
    """One file's labels as text, with one spelling of each whole number, space and accent.

    ``1.0`` becomes ``1``. ``007`` stays apart from ``7``, and ``1.10`` from ``1.1``.

    Raises
    ------
    InputError
        If two spellings of a whole number may be two names, as ``1.0`` and ``1`` beside ``1.5``.
    """
    return tidy_labels(labels, _number, _refuse_lookalikes)


def tidy_labels(
    labels: ArrayLike,
    spell: Callable[[str], str] | None = None,
    check: Callable[[set[str]], None] | None = None,
) -> np.ndarray:
    """Labels as text. Any run of spaces is one plain space, or none at either end, and accents are
    composed (NFC). A missing label is empty. ``check`` sees them before ``spell`` changes each.
    """
    text = label_text(labels)
    given = text.ravel().tolist()
    tidy = {label: _tidy(label) for label in set(given)}
    if check:
        check(set(tidy.values()))
    if spell:
        tidy = {label: spell(tidied) for label, tidied in tidy.items()}
    return np.array([tidy[label] for label in given], dtype=str).reshape(text.shape)


def canonical_label(label: str) -> str:
    """The spelling that :func:`canonical_labels` gives to one label."""
    return _number(_tidy(label))


def label_text(labels: ArrayLike) -> np.ndarray:
    """Labels as they are written: the float 7.0 is ``7``, and a missing one is empty."""
    # Without the type, NumPy would turn a NaN in a list of text into "nan".
    values = labels if isinstance(labels, np.ndarray) else np.asarray(labels, dtype=object)
    if values.dtype.kind in "Uiub" and not np.ma.is_masked(values):
        return np.asarray(values).astype(str)
    import pandas as pd  # Slow to import, and labels are mostly text already.

    cells = zip(values.ravel().tolist(), pd.isna(np.asarray(values)).ravel(), strict=True)
    text = ["" if missing or cell is None else _text(cell) for cell, missing in cells]
    return np.array(text, dtype=str).reshape(values.shape)


def _text(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode()
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _tidy(label: str) -> str:
    visible = label if label.isascii() else label.translate(_INVISIBLE)
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def _number(label: str) -> str:
    if not FLOAT.fullmatch(label):
        return label
    value = Decimal(label.replace(",", "."))
    return format(value.to_integral(), "f") if value == value.to_integral() else label


def _refuse_lookalikes(labels: set[str]) -> None:
    """Among whole numbers 1.0 is 1. Among others, the digits after a point may be a name."""
    floats = {label: _number(label) for label in sorted(filter(FLOAT.fullmatch, labels))}
    if not any(number == label or _THOUSANDS.fullmatch(label) for label, number in floats.items()):
        return
    seen = {label: label for label in labels - floats.keys()}
    for label, number in floats.items():
        if (other := seen.setdefault(number, label)) != label:
            raise InputError(
                f"the labels {other!r} and {label!r} are one number, but may be two names. "
                "Spell them alike, or put a letter before every label."
            )
