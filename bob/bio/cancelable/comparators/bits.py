"""Packing symbols into machine words, and counting their bits."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from ..errors import InputError


@intrinsic
def popcount(_context: Any, word: Any) -> Any:
    """The number of set bits. LLVM picks the best instructions that the processor has."""
    return word(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


def bits_per_symbol(*sides: np.ndarray) -> int:
    """The bits that the largest symbol needs."""
    for templates in sides:
        kind = templates.dtype.kind
        if templates.ndim != 2 or kind not in "bui" or (kind == "i" and templates.min() < 0):
            raise InputError(
                f"This comparator takes whole numbers from 0 up, not these {templates.dtype} "
                "values. A scheme with real-valued templates needs `comparator = Cosine()` or "
                "its own compare(); real-valued probes need asymmetric=True."
            )
    return max(1, *(int(templates.max()).bit_length() for templates in sides))


def packed(bits: np.ndarray, word: type, multiple: int = 1) -> np.ndarray:
    """Pack the last axis into words, whose number is a multiple of ``multiple``."""
    octets = np.packbits(bits, axis=-1, bitorder="little")
    missing = -octets.shape[-1] % (np.dtype(word).itemsize * multiple)
    if missing:
        zeros = np.zeros((*octets.shape[:-1], missing), np.uint8)
        octets = np.concatenate([octets, zeros], axis=-1)
    return np.ascontiguousarray(octets).view(word)
