"""The built-in attacks, the usually strongest first."""

from .back_projection import BackProjection
from .base import Attack
from .commitment import ParityChecks
from .learned import Learned
from .posterior import Posterior
from .search import Search

BUILT_IN: tuple[type[Attack], ...] = (
    Posterior,
    BackProjection,
    ParityChecks,
    Search,
    Learned,
)
