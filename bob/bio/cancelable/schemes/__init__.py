"""The cancelable schemes, and the parts that new ones are made of."""

from .base import Scheme
from .biohash import BioHash
from .bloom_filter import BloomFilter
from .controls import KeyOnly, Reversible
from .iom_grp import IoMGRP
from .iom_urp import IoMURP
from .maps import GaussianMap, OrthogonalMap
from .mlp_hash import MLPHash
from .quantised import QuantisedScheme
from .rand_hash import RandHash
from .stream import Stream

PAPER_SCHEMES = (BioHash, MLPHash, BloomFilter, IoMGRP, IoMURP, RandHash)
CONTROLS = (KeyOnly, Reversible)
BUILT_IN = (*PAPER_SCHEMES,)
"""The registry: every scheme that its name finds, and that the word ``all`` runs."""

__all__ = [
    "BUILT_IN",
    "CONTROLS",
    "PAPER_SCHEMES",
    "BioHash",
    "BloomFilter",
    "GaussianMap",
    "IoMGRP",
    "IoMURP",
    "KeyOnly",
    "MLPHash",
    "OrthogonalMap",
    "QuantisedScheme",
    "RandHash",
    "Reversible",
    "Scheme",
    "Stream",
]
