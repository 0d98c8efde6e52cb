"""How templates are scored. Higher scores mean more alike."""

from .base import Comparator, FunctionComparator, Scorer, Sides
from .bloom import BloomDistance
from .real import Asymmetric, Cosine
from .symbols import EqualSymbols

__all__ = [
    "Asymmetric",
    "BloomDistance",
    "Comparator",
    "Cosine",
    "EqualSymbols",
    "FunctionComparator",
    "Scorer",
    "Sides",
]
