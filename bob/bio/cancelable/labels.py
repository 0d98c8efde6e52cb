"""One spelling for each label, so that a subject never gets two keys."""

import re
import unicodedata
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError

#: A number as programs write a float. 007, 1e3 and 1,000 are names.
_FLOAT = re.compile(r"-?(0|[1-9][0-9]*)(\.|,(?![0-9]{3}$))[0-9]+([eE][+-][0-9]{1,2})?")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.000")
_INVISIBLE = dict.fromkeys(map(ord, "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"))


def canonical_labels(labels: ArrayLike) -> np.ndarray:
    """One file's labels as text, with one spelling of each number, space and accent.

    ``1.0`` becomes ``1``, any run of spaces one plain space (or none, at either end), and accents
    are composed (NFC). ``007`` stays apart from ``7``. A missing label is empty.

    Raises
    ------
    InputError
        If two spellings of one number may be two names, as ``1.1`` and ``1.10`` may.
    """
    text = label_text(labels)
    given = text.ravel().tolist()
    tidy = {label: _tidy(label) for label in set(given)}
    _refuse_lookalikes(set(tidy.values()))
    spelling = {label: _number(tidied) for label, tidied in tidy.items()}
    return np.array([spelling[label] for label in given], dtype=str).reshape(text.shape)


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
    if not _FLOAT.fullmatch(label):
        return label
    digits = format(Decimal(label.replace(",", ".")), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _refuse_lookalikes(labels: set[str]) -> None:
    """Among whole numbers 1.0 is 1. Among others, the digits after a point may be a name."""
    floats = {label: _number(label) for label in sorted(filter(_FLOAT.fullmatch, labels))}
    if not any("." in number or _THOUSANDS.fullmatch(label) for label, number in floats.items()):
        return
    seen = {label: label for label in labels - floats.keys()}
    for label, number in floats.items():
        if (other := seen.setdefault(number, label)) != label:
            raise InputError(
                f"the labels {other!r} and {label!r} are one number, but may be two names. "
                "Spell them alike, or put a letter before every label."
            )
