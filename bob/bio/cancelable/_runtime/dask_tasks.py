"""Dask graphs whose arguments Dask neither searches, hashes nor shows, and running them."""

import pickle
import warnings
from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

import cloudpickle
import dask

# Or pyarrow would import it within a task, and scikit-learn on another thread find it half done.
import pandas  # noqa: F401
from dask.callbacks import Callback
from dask.delayed import Delayed, delayed
from distributed import KilledWorker, as_completed

from ..errors import InputError, describe
from .interrupts import restore_ctrl_c
from .worker_logs import Discretion, import_failure, withhold_data

# Data goes in the graph, not around it, so that the scheduler can replace a lost worker's copy.
warnings.filterwarnings("ignore", "Sending large graph", module="distributed")
withhold_data()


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

    restore_ctrl_c()
    if isinstance(client, str):
        with Callback(posttask=after_task):
            dask.compute(*graphs, optimize_graph=False, scheduler=client, num_workers=workers)
        return
    if graphs:
        prepare_workers(client)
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
            f"The workers of {lost} job(s) kept dying; their logs may say why. If they need more "
            "memory or time, give it and run the command again: it resumes."
        )


def prepare_workers(client: Any) -> None:
    """Before any secret is sent, keep data out of the workers' logs, and try one worker."""
    client.register_plugin(Discretion())
    if failure := client.submit(import_failure, __name__, pure=False).result():
        raise _cannot_load(failure)


def close(client: Any) -> None:
    """End a distributed client with its workers. Anything else is left alone."""
    if hasattr(client, "cluster"):
        cluster = client.cluster
        client.close()
        if cluster is not None:
            cluster.close()


class _Call:
    """Like ``functools.partial``, whose arguments Dask would print when a task fails."""

    def __init__(self, function: Callable[..., Any], constants: tuple[Any, ...]) -> None:
        self._function, self._constants = function, constants

    def __call__(self, *inputs: Any) -> Any:
        return self._function(*self._constants, *inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (cloudpickle.dumps((self._function, self._constants)),)


def _load(pickled: bytes) -> Callable[..., Any]:
    """Unpickle a call. An error here would kill the worker, so it waits until the task runs."""
    try:
        return _Call(*pickle.loads(pickled))
    except Exception as error:
        return _Unloadable(pickled, describe(error))


class _Unloadable:
    def __init__(self, pickled: bytes, reason: str) -> None:
        self._pickled, self._reason = pickled, reason

    def __call__(self, *inputs: Any) -> Any:
        raise _cannot_load(self._reason)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self._pickled,)  # A worker may have what the scheduler lacks.


def _cannot_load(reason: str) -> InputError:
    return InputError(
        f"A worker cannot load its task ({reason}). The workers need the same packages as this "
        "command, and your own modules installed or on their PYTHONPATH."
    )


def _identity(value: Any) -> Any:
    return value
