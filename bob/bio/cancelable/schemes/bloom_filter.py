"""Bloom filters."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.compute import kernel
from ..comparators import BloomDistance, Comparator
from ..errors import MAX_FEATURES, MAX_TEMPLATE_LENGTH, InputError
from ..keys import Key
from .base import Scheme
from .batches import SideBySide
from .inputs import flag, whole
from .quantised import above_mean
from .stream import Stream

_MAX_WORD_SIZE = 16


class BloomKey(NamedTuple):
    """The feature behind each bit, of shape (blocks, words, bits), and each block's XOR word."""

    features: np.ndarray
    masks: np.ndarray


class BloomFilter(SideBySide, Scheme):
    """Binarise at the mean, cut the bits into words, and mark each block's words in a filter.

    Rathgeb, Breitinger and Busch, "Alignment-free cancelable iris biometric templates based on
    adaptive Bloom filters", ICB 2013; the permutation follows Gomez-Barrero et al., 2016.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    word_size
        Bits in a word. Each block's filter has ``2 ** word_size`` bits.
    block_size
        Words in a block. Bits that fill no whole block are left out.
    permute
        Shuffle the bits by the key first. Without it the key is only an XOR word for each
        block, as in 2013, and templates can be linked without any key.

    Examples
    --------
    >>> BloomFilter(Key.generate()).transform(np.eye(40)).shape
    (40, 32)
    """

    name = "bloom-filter"
    title = "Bloom filters"

    def __init__(
        self,
        key: Key,
        word_size: int = 4,
        block_size: int = 4,
        permute: bool = True,
        *,
        centre: bool = False,
    ) -> None:
        super().__init__(key, centre=centre)
        self.word_size = word_size
        self.block_size = block_size
        self.permute = permute

    @property
    def comparator(self) -> Comparator:  # type: ignore[override]
        return BloomDistance(2 ** whole("word_size", self.word_size, 1, _MAX_WORD_SIZE))

    def settings(self, n_features: int) -> dict[str, Any]:
        word_size = whole("word_size", self.word_size, 1, _MAX_WORD_SIZE)
        block_size = whole("block_size", self.block_size, 1, MAX_FEATURES)
        length = n_features // (word_size * block_size) * 2**word_size
        if not 0 < length <= MAX_TEMPLATE_LENGTH:
            raise InputError(
                f"word_size={word_size} and block_size={block_size} give {length:,} bits for "
                f"{n_features} feature(s); a template has 1 to {MAX_TEMPLATE_LENGTH:,}."
            )
        permute = flag("permute", self.permute)
        return {"word_size": word_size, "block_size": block_size, "permute": permute}

    def for_bits(self, bits: int, n_features: int) -> dict[str, int]:
        """The block size that gives about so many bits, of those that leave out fewest features."""
        size = whole("word_size", self.word_size, 1, _MAX_WORD_SIZE)

        def misfit(words: int) -> tuple[int, int]:
            blocks, unused = divmod(n_features, size * words)
            return abs(blocks * 2**size - bits), unused

        return {"block_size": min(range(1, max(n_features // size, 1) + 1), key=misfit)}

    def draw(self, stream: Stream, n_features: int) -> BloomKey:
        bits = self.word_size * self.block_size
        blocks = n_features // bits
        order = (
            stream.permutation(n_features)
            if self.permute
            else np.tile(np.arange(n_features, dtype=np.uint32), (*stream.keys, 1))
        )
        used = np.ascontiguousarray(order[..., : blocks * bits])
        features = used.reshape(*stream.keys, blocks, self.block_size, self.word_size)
        return BloomKey(features, stream.integers(2**self.word_size, blocks))

    def apply(self, parameters: BloomKey, X: np.ndarray) -> np.ndarray:
        return _mark(above_mean(X), *parameters)


@kernel
def _mark(bits: np.ndarray, features: np.ndarray, masks: np.ndarray) -> np.ndarray:
    blocks, words, word_size = features.shape[-3:]
    all_features, all_masks = (
        features.reshape(-1, blocks, words, word_size),
        masks.reshape(-1, blocks),
    )
    filters = np.zeros((len(bits), blocks << word_size), np.uint8)
    for row in range(len(bits)):
        key = row * len(all_masks) // len(bits)
        for block in range(blocks):
            for i in range(words):
                word = 0
                for j in range(word_size):
                    word = 2 * word + bits[row, all_features[key, block, i, j]]
                filters[row, (block << word_size) + (word ^ all_masks[key, block])] = 1
    return filters
