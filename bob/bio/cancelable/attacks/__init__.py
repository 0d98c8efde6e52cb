"""What an adversary recovers from templates, and which templates they can link."""

from .adversary import Adversary
from .base import Attack
from .inversion import inversion_figures
from .knowledge import Knowledge, Leak
from .linkage import linkage_figures
from .own import own_attacks

__all__ = [
    "Adversary",
    "Attack",
    "Knowledge",
    "Leak",
    "inversion_figures",
    "linkage_figures",
    "own_attacks",
]
