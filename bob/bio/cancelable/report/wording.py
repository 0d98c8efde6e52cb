"""Figures, notes and lists as they read in a sentence."""

from collections.abc import Iterable

from ..measures import measure
from ..results import Figure
from .view import printable

_SUFFIXES = {"%": "%", "nats": " nats", "bits": " bits"}


def at_least(figure: Figure) -> bool:
    """Whether the value is only a lower bound."""
    return figure.high is None and "at least" in figure.note and figure.metric == "guess_bits"


def number(figure: Figure, *, floor: bool = False) -> str:
    """The value with its unit, and with its floor if that is asked for."""
    shown = measure(figure.metric)
    text = "at least " * at_least(figure) + shown.text(figure.value or 0.0)
    text += _SUFFIXES.get(shown.unit, "")
    if floor and figure.floor is not None:
        return f"{text} (floor {shown.text(figure.floor)}{'%' * (shown.unit == '%')})"
    return text


def sentence(note: str) -> str:
    """A note with a capital and a full stop."""
    text = printable(note).rstrip(".")
    return text and f"{text[0].upper()}{text[1:]}."


def joined(items: Iterable[str]) -> str:
    """``a, b and c``."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
