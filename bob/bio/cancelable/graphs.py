"""Nodes of Dask graphs whose arguments Dask neither searches, hashes nor shows in a name."""

import warnings
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from dask.delayed import Delayed, delayed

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


class _Call:
    """Like ``functools.partial``, whose arguments Dask would print when a task fails."""

    def __init__(self, function: Callable[..., Any], constants: tuple[Any, ...]) -> None:
        self._function, self._constants = function, constants

    def __call__(self, *inputs: Any) -> Any:
        return self._function(*self._constants, *inputs)


def _identity(value: Any) -> Any:
    return value
