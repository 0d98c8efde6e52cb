"""Records as rows of bytes."""

import numpy as np

RAW = 0
"""In place of a symbol's bits: the records' own bytes."""


def bits_for(values: np.ndarray) -> int:
    """The bits that a symbol of these records needs: 1, 4, 8, or ``RAW``."""
    if values.dtype.kind not in "ui" or values.min() < 0:
        return RAW
    return next((bits for bits in (1, 4, 8) if values.max() < 2**bits), RAW)


def packed(values: np.ndarray, bits: int) -> np.ndarray:
    """A row of bytes for each record. Symbols fill a byte from its high end, and zeros the rest."""
    if bits == RAW:
        return np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1)
    symbols = values.astype(np.uint8, copy=False)
    if bits == 4:
        symbols = np.pad(symbols, [(0, 0), (0, symbols.shape[1] % 2)])
        return symbols[:, ::2] << 4 | symbols[:, 1::2]
    return np.packbits(symbols, axis=1) if bits == 1 else symbols


def unpacked(content: bytes, count: int, bits: int, like: np.ndarray) -> np.ndarray:
    """Undo :func:`packed` for ``count`` records, of the type and shape of those of ``like``."""
    if bits == RAW:
        return np.frombuffer(content, like.dtype).reshape(count, *like.shape[1:]).copy()
    rows = np.frombuffer(content, np.uint8).reshape(count, -1)
    if bits == 4:
        rows = np.stack([rows >> 4, rows & 15], axis=2).reshape(count, -1)
    return (np.unpackbits(rows, axis=1) if bits == 1 else rows)[:, : like.shape[1]].astype(
        like.dtype
    )
