"""Dask graphs whose arguments Dask neither searches, hashes nor shows, and running them."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

import dask
from dask.callbacks import Callback
from dask.delayed import Delayed, delayed
from distributed import KilledWorker, as_completed

from ..errors import InputError

# Data goes in the graph, not around it, so that the scheduler can replace a lost worker's copy.
warnings.filterwarnings("ignore", "Sending large graph", module="distributed")


def constant(name: str, value: Any) -> Delayed:
    """A value that is sent once, however many tasks take it."""
    return task(_identity, value, name=name)()


def task(function: Callable[..., Any], *constants: Any, name: str = "") -> Callable[..., Delayed]:
    """``task(f, a)(b)`` is a node that computes ``f(a, b)`` from the result of node ``b``."""
    call = _Call(function, constants)
    prefix = name or function.__name__.strip("_")
    return lambda *inputs: delayed(call, name=prefix, traverse=False)(
        *inputs, dask_key_name=f"{prefix}-{uuid4().hex}"
    )


def execute(
    graphs: Sequence[Delayed],
    client: Any,
    finished: Callable[[int, Any], None],
    workers: int | None = None,
) -> None:
    """Call ``finished`` in this thread with each graph's number and result, as soon as it has one.

    ``client`` is a distributed client, or the name of one of Dask's local schedulers, which gets
    ``workers`` threads or processes. If a graph's workers keep dying, the others finish first.
    """
    numbers = {graph.key: number for number, graph in enumerate(graphs)}

    def after_task(key: Any, result: Any, *_: Any) -> None:
        if key in numbers:
            finished(numbers[key], result)

    if isinstance(client, str):
        with Callback(posttask=after_task):
            dask.compute(*graphs, optimize_graph=False, scheduler=client, num_workers=workers)
        return
    lost = 0
    for future in as_completed(
        client.compute(list(graphs), optimize_graph=False), loop=client.loop
    ):
        try:
            after_task(future.key, future.result())
        except KilledWorker:
            lost += 1
    if lost:
        raise InputError(
            f"The workers of {lost} job(s) kept dying. Give them more memory or time, and run the "
            "command again: it resumes."
        )


class _Call:
    """Like ``functools.partial``, whose arguments Dask would print when a task fails."""

    def __init__(self, function: Callable[..., Any], constants: tuple[Any, ...]) -> None:
        self._function, self._constants = function, constants

    def __call__(self, *inputs: Any) -> Any:
        return self._function(*self._constants, *inputs)


def _identity(value: Any) -> Any:
    return value
