"""Whether a scheme computes what a built-in one does, found by trying."""

import copy

import numpy as np

from ..errors import InputError
from ..schemes import PAPER_SCHEMES, Reversible, Scheme
from ..system import System
from ..system.records import alike

DESIGNS: tuple[type[Scheme], ...] = (*PAPER_SCHEMES, Reversible)
"""The schemes whose insides some attack knows."""


def design_of(system: System, X: np.ndarray) -> Scheme | None:
    """A scheme of a class in ``DESIGNS`` that has the system's settings and gives its templates."""
    scheme, d = system.scheme, system.n_features
    for kind in () if system.info.randomised else DESIGNS:
        names = [name for name in kind._get_param_names() if hasattr(scheme, name)]
        design = kind(**{name: getattr(scheme, name) for name in names})
        design.__dict__["name"] = scheme.name  # It enters the key derivation.
        try:
            if design._purpose(d) != scheme._purpose(d):
                continue
        except InputError:  # A parameter of the same name means something else.
            continue
        if scheme.centre:
            design.mean_ = scheme.mean_
        if alike(copy.copy(design).transform(X), system.anew().enrol(X).values):
            return design
    return None
