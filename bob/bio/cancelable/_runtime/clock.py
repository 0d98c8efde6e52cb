"""A thread's processor time, without what numba spends on compiling and loading kernels."""

import threading
import time
from typing import Any

from numba.core import event


class _Compiling(event.Listener):
    def __init__(self) -> None:
        self.spent = _Spent()

    def on_start(self, _: Any) -> None:
        self.spent.depth += 1
        if self.spent.depth == 1:
            self.spent.seconds -= time.thread_time()

    def on_end(self, _: Any) -> None:
        self.spent.depth -= 1
        if self.spent.depth == 0:
            self.spent.seconds += time.thread_time()


class _Spent(threading.local):
    depth, seconds = 0, 0.0


_compiling = _Compiling()
event.register("numba:compiler_lock", _compiling)


def working_time() -> float:
    """Seconds, of which only differences within one thread mean anything."""
    return time.thread_time() - _compiling.spent.seconds
