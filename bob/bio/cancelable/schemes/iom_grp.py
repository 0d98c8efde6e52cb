"""Index-of-max hashing with Gaussian random projections."""

from typing import Any

import numpy as np

from ..keys import Key
from .batches import SideBySide
from .inputs import whole
from .maps import GaussianMap
from .quantised import MAX_CHOICES, QuantisedScheme
from .stream import Stream


class IoMGRP(SideBySide, QuantisedScheme):
    """For each symbol, project on keyed Gaussian vectors and keep the index of the largest.

    Jin, Hwang, Lai, Kim and Teoh, "Ranking-based locality sensitive hashing-enabled cancelable
    biometrics: index-of-max hashing", IEEE TIFS 13(2), 2017.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    length
        Symbols in a template (m); by default the number of features.
    projections
        Vectors for each symbol (q).
    asymmetric
        Score the stored indices against the real values that :meth:`probe` returns.

    Examples
    --------
    >>> bool(IoMGRP(Key.generate(), projections=4).transform(np.eye(16)).max() < 4)
    True
    """

    name = "iom-grp"
    title = "IoM-GRP"

    def __init__(
        self,
        key: Key,
        length: int | None = None,
        projections: int = 16,
        *,
        centre: bool = False,
        asymmetric: bool = False,
    ) -> None:
        super().__init__(key, centre=centre)
        self.length = length
        self.projections = projections
        self.asymmetric = asymmetric

    def settings(self, n_features: int) -> dict[str, Any]:
        projections = whole("projections", self.projections, 2, MAX_CHOICES)
        return {"length": self._length(n_features), "projections": projections}

    def draw(self, stream: Stream, n_features: int) -> GaussianMap:
        return GaussianMap(stream, n_features, self._length(n_features) * int(self.projections))

    def project(self, parameters: GaussianMap, X: np.ndarray) -> np.ndarray:
        return parameters(X).reshape(len(X), -1, self.projections)
