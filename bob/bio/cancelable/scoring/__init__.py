"""Scoring a protocol's pairs: one walk over them, into counts or into a list."""

from .counting import (
    BINS,
    Bins,
    Counted,
    count,
    joined,
    share_count,
    tally,
    tally_of,
    tally_of_decisions,
)
from .walk import Scored, scored, walk

__all__ = [
    "BINS",
    "Bins",
    "Counted",
    "Scored",
    "count",
    "joined",
    "scored",
    "share_count",
    "tally",
    "tally_of",
    "tally_of_decisions",
    "walk",
]
