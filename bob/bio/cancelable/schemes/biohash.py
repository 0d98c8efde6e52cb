"""BioHash."""

from typing import Any

import numpy as np

from ..keys import Key
from .batches import SideBySide
from .maps import OrthogonalMap
from .quantised import QuantisedScheme
from .stream import Stream


class BioHash(SideBySide, QuantisedScheme):
    """Project on keyed orthonormal vectors, and keep which results exceed their mean.

    Teoh, Ngo and Goh, "BioHashing", Pattern Recognition 37(11), 2004.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    length
        Bits in a template; by default the number of features. Beyond that number, independent
        orthonormal blocks are stacked.
    asymmetric
        Score the stored bits against the real values that :meth:`probe` returns.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(3, 128))
    >>> scheme = BioHash(Key.generate(), length=64)
    >>> templates = scheme.transform(X, key_ids=["ann", "ann", "bo"])
    >>> templates.shape, scheme.compare(templates[:1], templates).shape
    ((3, 64), (1, 3))
    """

    name = "biohash"
    title = "BioHash"

    def __init__(
        self, key: Key, length: int | None = None, *, centre: bool = False, asymmetric: bool = False
    ) -> None:
        super().__init__(key, centre=centre)
        self.length = length
        self.asymmetric = asymmetric

    def settings(self, n_features: int) -> dict[str, Any]:
        return {"length": self._length(n_features)}

    def draw(self, stream: Stream, n_features: int) -> list[OrthogonalMap]:
        length = self._length(n_features)
        return [
            OrthogonalMap(stream, n_features, min(n_features, length - start))
            for start in range(0, length, n_features)
        ]

    def project(self, parameters: list[OrthogonalMap], X: np.ndarray) -> np.ndarray:
        blocks = [block(X) for block in parameters]
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)
