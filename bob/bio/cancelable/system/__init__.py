"""The engine: one life cycle of fit, enrol, query and match, for every kind of scheme."""

from ..comparators import Sides
from .cycle import System
from .kinds import Info
from .records import Records

__all__ = ["Info", "Records", "Sides", "System"]
