"""What a scheme costs to attack, counted and not timed, so that results repeat on any machine."""

from typing import NamedTuple, Self

import numpy as np

from ..metrics.estimate import NotAvailable
from ..schemes import OrthogonalMap, QuantisedScheme, Scheme
from ..schemes.maps import keyed_maps

MAX_VALUES = 2**23
"""Most numbers in one intermediate array."""

MAX_WEIGHTS = 2**26
"""Most matrix entries held at once."""

_FEWEST_ROWS = 32
_DRAW = 32  # A random number, or a step outside BLAS, takes as long as this many multiply-adds.


class Cost(NamedTuple):
    """The sizes of one key's work.

    Attributes
    ----------
    features
        Numbers in an embedding.
    weights
        Entries in the key's matrices.
    values
        Numbers computed for a row before quantisation.
    building
        Multiply-adds to build the matrices.
    scratch
        Numbers held for a while during that.
    """

    features: int
    weights: int
    values: int
    building: int
    scratch: int

    @classmethod
    def of(cls, scheme: Scheme, d: int) -> Self:
        """Measure a scheme on rows of ``d`` features, unless it is too large for any attack."""
        parameters = scheme.parameters(d)
        maps = keyed_maps(parameters)
        row = np.linspace(-1, 2, d, dtype=np.float32)[None]
        projects = isinstance(scheme, QuantisedScheme)
        step = scheme.project if projects else scheme.apply  # type: ignore[attr-defined]
        width = np.size(step(parameters, row / np.linalg.norm(row)))
        values = max(d, width, *(part.n_out for part in maps))
        if values * _FEWEST_ROWS > MAX_VALUES:
            raise NotAvailable(f"the scheme is too large to attack: {values:,} values for each row")
        weights = sum(part.n_in * part.n_out for part in maps)
        rotations = [
            (part.n_in * max(part.n_in, part.n_out), part.n_out)
            for part in maps
            if isinstance(part, OrthogonalMap)
        ]
        building = _DRAW * weights + sum(size * steps for size, steps in rotations)
        scratch = 2 * max((size for size, _ in rotations), default=0)
        return cls(d, weights, values, building, scratch)

    @property
    def row(self) -> int:
        """Multiply-adds to protect one of many rows under a key."""
        return self.weights + _DRAW * self.values

    @property
    def fresh_key(self) -> int:
        """Multiply-adds to protect one row under a new key."""
        return _DRAW * (self.weights + _DRAW * self.values)

    @property
    def inversion(self) -> int:
        """Multiply-adds to invert one template under a new key."""
        return self.building + 2**20 * self.features + _DRAW**3 * self.values

    @property
    def rows_at_once(self) -> int:
        return MAX_VALUES // self.values

    @property
    def keys_at_once(self) -> int:
        """How many keys' matrices fit in memory together; none for the largest schemes."""
        return max(MAX_WEIGHTS * 5 // 4 - self.scratch, 0) // max(self.weights, 1)
