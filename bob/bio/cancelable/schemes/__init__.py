"""The cancelable schemes, and the parts that new ones are made of."""

from .abh import ABH
from .avet import AVET
from .base import Scheme
from .biohash import BioHash
from .bloom_filter import BloomFilter
from .c_iom import CIoM
from .controls import KeyOnly, Reversible
from .fuzzy_commitment import FuzzyCommitment
from .imm import IMM
from .iom_grp import IoMGRP
from .iom_urp import IoMURP
from .maps import GaussianMap, OrthogonalMap
from .mlp_hash import MLPHash
from .quantised import QuantisedScheme
from .rand_hash import RandHash
from .stream import Stream
from .swg import SWG

PAPER_SCHEMES = (BioHash, MLPHash, BloomFilter, IoMGRP, IoMURP, RandHash)
CONTROLS = (KeyOnly, Reversible)
BUILT_IN = (*PAPER_SCHEMES, AVET, ABH, IMM, SWG, CIoM, FuzzyCommitment)
"""The registry: every scheme that its name finds, and that the word ``all`` runs."""

__all__ = [
    "ABH",
    "AVET",
    "BUILT_IN",
    "CONTROLS",
    "IMM",
    "PAPER_SCHEMES",
    "SWG",
    "BioHash",
    "BloomFilter",
    "CIoM",
    "FuzzyCommitment",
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
