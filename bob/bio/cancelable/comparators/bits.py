"""Packing symbols into machine words, and counting their bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import uint64
from numba.extending import intrinsic

from ..compute import kernel
from ..errors import InputError

_LOW_BITS = np.uint64(0x0101010101010101)


def _popcount(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


def _eight_bytes(_context: Any, octets: Any, index: Any) -> Any:
    def load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return uint64(octets, index), load


popcount: Any = intrinsic(_popcount)
"""The number of set bits. LLVM picks the best instructions that the processor has."""

eight_bytes: Any = intrinsic(_eight_bytes)
"""The word at any offset into a contiguous byte array."""


def largest_symbol(templates: np.ndarray) -> int:
    """The largest symbol, of templates that must hold whole numbers from 0 up."""
    kind = templates.dtype.kind
    if templates.ndim != 2 or kind not in "bui" or (kind == "i" and templates.min() < 0):
        raise InputError(
            f"This comparator takes whole numbers from 0 up, not these {templates.dtype} "
            "values. A scheme with real-valued templates needs `comparator = Cosine()` or "
            "its own compare(); real-valued probes need asymmetric=True."
        )
    return int(templates.max())


def as_bytes(templates: np.ndarray, width: int) -> np.ndarray:
    """Shape (width, rows, length): each symbol's lowest byte, then its next, and so on."""
    if width == 1:
        return np.ascontiguousarray(templates, np.uint8)[None]
    return np.array([templates.astype(np.uint64) >> (8 * i) for i in range(width)]).astype(np.uint8)


@kernel
def pack_planes(octets: np.ndarray, planes: int, words: int, lanes: int) -> tuple[np.ndarray, int]:
    """Pack each bit plane of :func:`as_bytes` into ``words`` words of 64 symbols.

    Returns tiles of ``lanes`` rows, each in the order word, plane, row, and the planes that the
    lowest bytes need. Symbols are shuffled within a word, which no comparison notices.
    """
    _, rows, length = octets.shape
    flat = octets.reshape(-1)
    tiles = np.zeros(((rows + lanes - 1) // lanes, words * planes * lanes), np.uint64)
    seen = np.uint64(0)
    for plane in range(planes):
        shift = np.uint64(plane % 8)
        tile = lane = 0
        for row in range(rows):
            start = (plane // 8 * rows + row) * length
            for w in range((length + 63) // 64):
                word = np.uint64(0)
                first, count = start + 64 * w, min(64, length - 64 * w)
                if count == 64:
                    for k in range(8):
                        eight = eight_bytes(flat, first + 8 * k)
                        seen |= eight
                        word |= ((eight >> shift) & _LOW_BITS) << np.uint64(k)
                else:
                    for k in range(count):
                        one = np.uint64(flat[np.uint64(first + k)])
                        seen |= one
                        word |= ((one >> shift) & np.uint64(1)) << np.uint64(k)
                tiles[tile, (w * planes + plane) * lanes + lane] = word
            tile, lane = (tile + 1, 0) if lane + 1 == lanes else (tile, lane + 1)
    needed = 8
    while needed > 1 and not seen & (_LOW_BITS << np.uint64(needed - 1)):
        needed -= 1
    return tiles, needed
