"""The nodes of a job's Dask graph, from which each criterion takes what it needs."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from dask.delayed import Delayed

from .. import scoring
from .._runtime.compute import one_thread_each
from .._runtime.dask_tasks import constant, task
from ..embeddings import Embeddings
from ..errors import WriteError, describe
from ..metrics import Tally
from ..protocol import Protocol
from ..scenarios import STOLEN
from ..system import Records, System
from ..system.graph import Protected, protected_at_once, protecting
from .design import Design
from .job import Job, Outcome

_DRAWS_PER_CHUNK = 2**27  # Rows times features squared: a second or so with a key for each row.
_SHARES_JOINED_AT_ONCE = 4
_OWN_PAIR_COST = 2**10  # A compare() of the author's own, against one of the package's kernels.
_SLOW_PAIR_COST = 2**16  # From here on, a pair costs more than a call for each reference.
_CROSS_FITTED = "fitted on some of the persons and evaluated on the others, in turn"


class Planner:
    """The nodes that the jobs of one data set share. Its embeddings travel once."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.data = constant("embeddings", design.data)
        self.background = constant("background", design.options.background)
        self._shared: dict[Any, Delayed] = {}

    def shared(self, name: Any, make: Callable[[], Delayed]) -> Delayed:
        """The node of that name, which is made once."""
        if name not in self._shared:
            self._shared[name] = make()
        return self._shared[name]


class Plan:
    """The nodes of one job. Each is made when a criterion first asks for it.

    Attributes
    ----------
    splits
        One for each fitted system. There are several only for a trained scheme without a
        background.
    note
        The caveat that such figures carry.
    awaited
        Shared nodes that will meet the templates. Dask would put those off, and hold every job's
        templates until it had made them all; so no template is begun before them.
    """

    def __init__(self, planner: Planner, job: Job) -> None:
        self.planner, self.job, self.design = planner, job, planner.design
        self.options, self.scheme = self.design.options, job.scheme()
        self.splits = self.design.splits(
            self.scheme is not None and self.scheme.needs_background, job.seed
        )
        if self.pair_cost >= _SLOW_PAIR_COST:
            self.splits = [own._replace(protocol=own.protocol.sparing()) for own in self.splits]
        self.note = _CROSS_FITTED if len(self.splits) > 1 else ""
        self.awaited: list[Delayed] = []

    @cached_property
    def systems(self) -> list[Delayed]:
        """For each split its fitted ``System``, which the scheme's other scenarios share."""
        return [self.fitted(split.training) for split in self.splits]

    @cached_property
    def protected(self) -> list[Delayed]:
        """For each split, its ``Protected`` rows."""
        if self.scheme is None:
            return [guarded(_as_they_are)(self.systems[0], self.planner.data)]
        return [
            self.protect(system, split.protocol.rows)
            for system, split in zip(self.systems, self.splits, strict=True)
        ]

    @property
    def pair_cost(self) -> int:
        """How long a comparison takes, against one of the package's kernels."""
        own = self.scheme is not None and self.scheme.writes("compare")
        return getattr(self.scheme, "pair_cost", _OWN_PAIR_COST if own else 1)

    def fitted(self, training: np.ndarray) -> Delayed:
        """The ``System`` that has learned from the marked rows, or else from the background."""
        job, planner = self.job, self.planner
        return planner.shared(
            (job.label, job.seed, training.tobytes()),
            lambda: guarded(_fit, job, training)(planner.data, planner.background),
        )

    def protect(self, system: Delayed, rows: np.ndarray) -> Delayed:
        """Some rows, ``Protected`` by a system in the job's scenario."""
        job, data = self.job, self.design.data
        keys = int(np.clip(_DRAWS_PER_CHUNK // data.vectors.shape[1] ** 2, 16, 4096))
        system = guarded(_first)(system, *self.awaited)
        built_in = job.variant is not None and job.variant.built_in
        if built_in and job.scenario == STOLEN and len(rows) == len(data):
            return guarded(protected_at_once, job.seed)(system, self.planner.data)
        return protecting(
            system, self.planner.data, data.subjects, rows, job.scenario, keys, job.seed, guarded
        )

    @cached_property
    def tally(self) -> Delayed:
        """The ``Tally`` of the pairs that figures are about."""
        return self.tally_of(self.design.evaluated)

    @cached_property
    def development(self) -> Delayed | None:
        """The ``Tally`` of the development rows, if there is a split."""
        mask = self.design.development
        return None if mask is None else self.tally_of(lambda protocol: protocol.within(mask))

    def tally_of(self, chosen: Callable[[Any], Protocol]) -> Delayed:
        """The ``Tally`` of the pairs that a function picks from each split's. All share bins."""
        shares = []
        for protected, split in zip(self.protected, self.splits, strict=True):
            protocol = chosen(split.protocol)
            n = scoring.share_count(protocol, self.pair_cost)
            # One node, so that it travels once; after the bins, so that Dask does not put it off.
            pairs = guarded(_first, protocol)(self._bins)
            shares += [
                guarded(_count, slice(i, None, n))(protected, pairs, self._bins) for i in range(n)
            ]
        while len(shares) > _SHARES_JOINED_AT_ONCE:
            starts = range(0, len(shares), _SHARES_JOINED_AT_ONCE)
            shares = [guarded(_join)(*shares[i : i + _SHARES_JOINED_AT_ONCE]) for i in starts]
        return guarded(_tally)(*shares)

    @cached_property
    def _bins(self) -> Delayed:
        return guarded(_bins, self.splits[0].protocol)(self.protected[0])


def guarded(function: Callable[..., Any], *constants: Any) -> Callable[..., Delayed]:
    """A task on one thread, whose error becomes a failed outcome that later tasks pass on."""
    return task(_guarded, partial(function, *constants), name=function.__name__)


def _guarded(call: Callable[..., Any], *inputs: Any) -> Any:
    for given in inputs:
        if isinstance(given, Outcome) and given.error:
            return given
    try:
        with one_thread_each():
            return call(*inputs)
    except WriteError:
        raise
    except (Exception, SystemExit) as error:
        return Outcome(error=describe(error))


def _fit(job: Job, training: np.ndarray, data: Embeddings, background: Embeddings | None) -> System:
    scheme, d = job.scheme(), data.vectors.shape[1]
    if scheme is None:
        return System.unprotected(d)
    system = System.fit(scheme, data.take(training) if training.any() else background, d)
    system.info.facts()  # Found once, before the system travels.
    return system


def _first(value: Any, *_awaited: Any) -> Any:
    return value


def _as_they_are(system: System, data: Embeddings) -> Protected:
    records = Records(data.vectors)
    return Protected(system, np.arange(len(data)), records, records)


def _bins(protocol: Protocol, protected: Protected) -> scoring.Bins:
    return scoring.Bins.of(protected.sides(), protocol)


def _count(share: slice, protected: Protected, pairs: Protocol, bins: scoring.Bins) -> Any:
    return scoring.count(protected.sides(), pairs, bins, share)


def _join(*shares: scoring.Counted) -> scoring.Counted:
    return scoring.joined(shares)


def _tally(*shares: scoring.Counted) -> Tally:
    return scoring.tally_of(scoring.joined(shares))
