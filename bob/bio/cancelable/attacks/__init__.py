"""What an adversary recovers from templates, and which templates they can link."""

from .adversary import Adversary
from .inversion import inversion_figures
from .knowledge import Leak
from .linkage import linkage_figures

__all__ = ["Adversary", "Leak", "inversion_figures", "linkage_figures"]
