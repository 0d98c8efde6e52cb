"""A scheme before its jobs are planned: brought to the wanted size, checked and identified."""

from dataclasses import dataclass, replace
from typing import Any

from .._runtime.fingerprint import fingerprint
from ..errors import InputError, describe
from ..keys import Key
from ..schemes import CONTROLS
from ..schemes.catalogue import Variant
from ..system import System
from ..system.provenance import witness
from ..testing import check_system
from .design import Design

_SIZING_STEPS = 6


@dataclass(frozen=True)
class Candidate:
    """A variant on one data set.

    For a user's scheme, ``digest`` identifies its code and ``behaviour`` whatever that calls. If
    it cannot run or breaks the contract, ``error`` says so, and it gets no figure. It is
    ``ranked`` if it gives scores and is no control.
    """

    variant: Variant
    ranked: bool = False
    digest: str = ""
    behaviour: str = ""
    error: str = ""


def candidate(variant: Variant, design: Design) -> Candidate:
    """Examine a variant. A mistake in a built-in scheme's parameters stops the whole run."""
    data, bits = design.data, design.options.bits
    if bits is not None and "length" in variant.parameters:
        raise InputError(f"--bits sets the length, and so does {variant.label}; give one of them.")
    try:
        if bits is not None and variant.cls not in CONTROLS:
            variant = _sized(variant, design, bits)
        digest = "" if variant.built_in else fingerprint(variant)
        system = _fitted(variant, design)
        if variant.built_in:
            if variant.parameters:
                system.scheme.parameters(data.vectors.shape[1])
            return Candidate(variant, variant.cls not in CONTROLS and not system.info.decides)
        check_system(system, data.vectors)
        few = witness(system)
        scores = system.match(
            system.enrol(data.vectors[:4], seed=0), system.query(data.vectors[:4])
        )
        return Candidate(variant, not system.info.decides, digest, fingerprint([few, scores]))
    except (Exception, SystemExit) as error:
        if variant.built_in and (variant.parameters or bits) and isinstance(error, InputError):
            raise InputError(f"{variant.label} on {data.name}: {error}") from error
        return Candidate(variant, error=describe(error))


def _fitted(variant: Variant, design: Design) -> System:
    seed = design.options.seed
    scheme = variant.build(Key.from_seed(seed))
    training = design.training(design.splits(scheme.needs_background, seed)[0])
    return System.fit(scheme, training, design.data.vectors.shape[1])


def _sized(variant: Variant, design: Design, bits: int) -> Variant:
    """The variant whose records are nearest to a size, found by trying lengths."""

    def given(**parameters: Any) -> Variant:
        return replace(variant, parameters=parameters | variant.parameters)

    scheme = variant.build(Key.from_seed(0))
    if hasattr(scheme, "for_bits"):
        return given(**scheme.for_bits(bits, design.data.vectors.shape[1]))
    if "length" not in scheme.get_params():
        return variant
    sizes: dict[int, int] = {}
    length = 64
    while length not in sizes and len(sizes) < _SIZING_STEPS:
        sizes[length] = _fitted(given(length=length), design).info.bits
        length = max(round(length * bits / sizes[length]), 2)
    return given(length=min(sizes, key=lambda length: abs(sizes[length] - bits)))
