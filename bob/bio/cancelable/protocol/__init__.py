"""Who is compared with whom."""

from .blocks import EVERY_BLOCK, Block, Listed, Protocol, Split, every_pair, listed_partners
from .pairs import Pairs
from .rows import codes, dealt, halves, rows_by_code, spread_over_persons, turns
from .trials import Trials

__all__ = [
    "EVERY_BLOCK",
    "Block",
    "Listed",
    "Pairs",
    "Protocol",
    "Split",
    "Trials",
    "codes",
    "dealt",
    "every_pair",
    "halves",
    "listed_partners",
    "rows_by_code",
    "spread_over_persons",
    "turns",
]
