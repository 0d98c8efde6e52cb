"""How rows are split into batches, by key and by size, and spread over threads."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from .._runtime.compute import in_threads, thread_count
from .maps import keyed_maps, size_of

type Step = Callable[[Any, np.ndarray], np.ndarray]
"""Gives a result for each prepared row, under some parameters."""

_BLOCKS_PER_THREAD = 4  # With fewer, BLAS shares the work out more evenly than blocks do.
_BYTES_AT_ONCE = 2**24  # Of parameters.
_LARGE_KEYS = 4  # If no more keys' parameters fit, Python is a small part of a key's cost.
_SMALL_KEYS = 2048  # If more fit, it is most of the cost even side by side, and threads only queue.
_KEYS_AT_ONCE = 64
_FEW_ROWS = 64


class SideBySide:
    """A direct base of built-in schemes whose ``draw`` and ``apply`` take several keys at once.

    The stream then has a leading axis of keys, and each key has equally many consecutive rows.
    Subclasses of such a scheme get one key at a time, as every other scheme does.
    """

    rows_at_once = 1024  # BLAS wants many; intermediate arrays should stay small.


class Batching(NamedTuple):
    """How a scheme's work may be split."""

    rows: int
    side_by_side: bool
    threads: bool

    @classmethod
    def of(cls, scheme: object, in_order: bool) -> Self:
        """``in_order`` is for work that draws from one stream, which threads cannot share."""
        tuned = scheme if isinstance(scheme, SideBySide) else SideBySide
        return cls(tuned.rows_at_once, SideBySide in type(scheme).__bases__, not in_order)


def under_one_key(
    step: Step,
    parameters: Any,
    prepared: Callable[[slice], np.ndarray],
    n_rows: int,
    batching: Batching,
) -> np.ndarray:
    """The results of all rows, which are prepared a batch at a time."""
    size = batching.rows
    if n_rows <= size:
        return step(parameters, prepared(slice(0, n_rows)))
    blocks = [slice(start, start + size) for start in range(0, n_rows, size)]
    threads = batching.threads and len(blocks) >= _BLOCKS_PER_THREAD * thread_count()
    for keyed_map in keyed_maps(parameters):
        if threads or n_rows > keyed_map.n_in:
            keyed_map.expect_reuse()
    return _gathered(lambda rows: (rows, step(parameters, prepared(rows))), blocks, n_rows, threads)


def under_many_keys(
    step: Step,
    draw: Callable[[Any], Any],
    prepared: Callable[[list[int]], np.ndarray],
    groups: dict[str, list[int]],
    batching: Batching,
) -> np.ndarray:
    """The results of the rows in ``groups``, by key ID, which are prepared a batch at a time.

    Side by side, keys that have equally few rows go to ``draw`` in lists.
    """
    size, side_by_side = batching.rows, batching.side_by_side
    first = next(iter(groups))
    parameters = draw(first)
    fitting = _BYTES_AT_ONCE // (size_of(parameters) or _BYTES_AT_ONCE)
    by_count: dict[int, list[str]] = {}
    for label, rows in groups.items():
        by_count.setdefault(len(rows), []).append(label)
    batches: list[str | list[str]] = []
    for count, labels in by_count.items():
        if side_by_side and count <= _FEW_ROWS:
            even = -(-len(labels) // (2 * thread_count()))
            width = max(min(fitting, size // count, _KEYS_AT_ONCE, max(even, fitting // 16)), 1)
            batches += [labels[i : i + width] for i in range(0, len(labels), width)]
        else:
            batches += labels

    def protect(labels: str | list[str]) -> tuple[list[int], np.ndarray]:
        if isinstance(labels, list):
            rows = [row for label in labels for row in groups[label]]
            return rows, step(draw(labels), prepared(rows))
        rows, own = groups[labels], parameters if labels == first else draw(labels)
        return rows, under_one_key(step, own, lambda at: prepared(rows[at]), len(rows), batching)

    threads = fitting <= _LARGE_KEYS or (side_by_side and fitting <= _SMALL_KEYS)
    return _gathered(protect, batches, sum(map(len, groups.values())), threads and batching.threads)


def _gathered(
    compute: Callable[[Any], tuple[Any, np.ndarray]],
    batches: Sequence[Any],
    n_rows: int,
    threads: bool,
) -> np.ndarray:
    """One array of the results that ``compute`` gives, with their rows, for each batch."""
    out: Any = None
    lock = threading.Lock()

    def fill(batch: Any) -> None:
        nonlocal out
        rows, result = compute(batch)
        with lock:
            if out is None:
                out = np.empty((n_rows, *result.shape[1:]), result.dtype)
        out[rows] = result

    if threads:
        in_threads(fill, batches)
    else:
        for batch in batches:
            fill(batch)
    return out
