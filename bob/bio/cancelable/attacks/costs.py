"""What a scheme costs to attack, counted and not timed, so that results repeat on any machine."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from ..metrics.estimate import NotAvailable
from ..schemes import OrthogonalMap, QuantisedScheme
from ..schemes.inputs import unit_rows
from ..schemes.maps import keyed_maps
from ..system import System
from ..system.kinds import tried_rows
from ..system.records import arrays_of

MAX_VALUES = 2**23
"""Most numbers in one intermediate array."""

MAX_WEIGHTS = 2**26
"""Most matrix entries held at once."""

_FEWEST_ROWS = 32
_DRAW = 32  # A random number, or a step outside BLAS, takes as long as this many multiply-adds.
_GATHER = 96  # So does fetching a value by its index,
_READING = 150  # a symbol's share in a round of the search,
_LINE = 40_000  # a line of Python,
_DECISION = 2_500_000  # and a decision, unless the scheme states its ``pair_cost``.
_TRIED_ROWS = 8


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
    query, reading, pair
        Multiply-adds for a search to protect a row, to read its template, and to compare a pair.
    named
        Whether a record is made of named arrays.
    """

    features: int
    weights: int
    values: int
    building: int
    scratch: int
    query: int
    reading: int
    pair: int
    named: bool

    @classmethod
    def of(cls, system: System) -> Self:
        """Measure a system, unless it is too large for any attack."""
        system = system.anew()
        scheme, d = system.scheme, system.n_features
        parameters = scheme.parameters(d) if scheme.writes("draw") else None
        maps = keyed_maps(parameters)
        rows = unit_rows(tried_rows(d)[0][:_TRIED_ROWS])
        record = system.enrol(rows[:1], seed=0).values
        length = width = sum(array.size for array in arrays_of(record))
        if isinstance(scheme, QuantisedScheme):
            width = np.size(scheme.project(parameters, rows[:1]))
        values = max(d, width, *(own.n_out for own in maps))
        if values * _FEWEST_ROWS > MAX_VALUES:
            raise NotAvailable(f"the scheme is too large to attack: {values:,} values for each row")
        weights = sum(own.n_in * own.n_out for own in maps)
        rotations = [
            (own.n_in * max(own.n_in, own.n_out), own.n_out)
            for own in maps
            if isinstance(own, OrthogonalMap)
        ]
        building = _DRAW * weights + sum(size * steps for size, steps in rotations)
        scratch = 2 * max((size for size, _ in rotations), default=0)
        learned = [value for name, value in vars(scheme).items() if name.endswith("_")]
        query = weights + _DRAW * values + _work_in([parameters, learned])
        query += _python_work(lambda n: system.enrol(rows[:n], seed=0))
        reading, named = _LINE + _READING * length, bool(record.dtype.names)
        return cls(
            d,
            weights,
            values,
            building,
            scratch,
            query,
            reading,
            _pair(system, rows, length),
            named,
        )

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


def _work_in(thing: Any) -> int:
    """What it takes to use each number in some arrays once: as a weight, or as an index."""
    if isinstance(thing, np.ndarray):
        return thing.size * (_GATHER if thing.dtype.kind in "ui" and thing.itemsize > 1 else 1)
    if isinstance(thing, dict | list | tuple):
        return sum(map(_work_in, thing.values() if isinstance(thing, dict) else thing))
    return 0


def _pair(system: System, rows: np.ndarray, length: int) -> int:
    """The work of one comparison."""
    scheme = system.scheme
    if hasattr(scheme, "pair_cost") or not scheme.writes("compare"):
        return int(getattr(scheme, "pair_cost", length))
    references, probes = system.enrol(rows, seed=0), system.query(rows)
    own = _python_work(lambda n: system.match(references[:1], probes[:n]))
    return max(own + _DRAW * length, _DECISION * system.info.decides)


def _python_work(run: Callable[[int], Any]) -> int:
    """The work that each further row causes in Python, by counting the lines that run.

    It is rounded to a power of two, since libraries' versions differ in a line or two.
    """
    run(_TRIED_ROWS)  # The first call may compile, import or draw.
    lines = 0

    def count(*_: Any) -> Any:
        nonlocal lines
        lines += 1
        return count

    totals, earlier = [], sys.gettrace()
    for rows in (_TRIED_ROWS // 2, _TRIED_ROWS):
        lines = 0
        sys.settrace(count)
        try:
            run(rows)
        finally:
            sys.settrace(earlier)
        totals.append(lines)
    each = max(totals[1] - totals[0], 0) // (_TRIED_ROWS // 2)
    return _LINE * (1 << each.bit_length() >> 1)
