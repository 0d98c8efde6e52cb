"""Compiled kernels, the threads that run them, and those threads' memory."""

import ctypes
import math
import os
import platform
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numba
import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that it is controlled too)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_holders: list[Any] = []
_cores = cache(cpu_count)  # It allows for affinity and for a container's quota.
_pool = cache(lambda: ThreadPoolExecutor(_cores()))  # Starting threads costs more than waking them.
if hasattr(os, "register_at_fork"):  # Windows does not fork.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the result on disk, and release the GIL while running.

    Sums may be reordered, which lets them use SIMD. NaN, infinity and division stay exact.
    """
    jit = partial(numba.njit, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        return jit(cache=False)(function)


class Scratch(threading.local):
    """Memory that each thread uses again and again.

    Dask has its workers return freed memory to the system at once. There, the page faults of a new
    array cost twice as much as filling it with a key's draws.
    """

    def __init__(self, nbytes: int) -> None:
        self._room = np.empty(nbytes, np.uint8)

    def array(self, shape: tuple[int, ...], dtype: type) -> np.ndarray:
        """An empty array, which this thread's next one may overwrite."""
        fits = math.prod(shape) * np.dtype(dtype).itemsize <= len(self._room)
        return np.ndarray(shape, dtype, self._room if fits else None)


def release_memory() -> None:
    """Return freed memory to the system. glibc keeps it for the thread that took it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """As many threads as BLAS may use, so one setting, such as OMP_NUM_THREADS, rules both."""
    if _holders:
        return 1
    # The largest, because packages such as OpenCV bring a BLAS that has only one.
    counts = (library.num_threads for library in _blas().lib_controllers)
    return min(max(counts, default=_cores()), _cores())


@contextmanager
def one_thread_each() -> Iterator[int]:
    """Hold BLAS and :func:`in_threads` to one thread, and yield how many the caller may start."""
    threads = thread_count()
    with _lock:  # BLAS has one setting for the process: the last holder to leave restores it.
        _holders.append(_holders[0] if _holders else _blas().limit(limits=1))
    try:
        yield threads
    finally:
        with _lock:
            limiter = _holders.pop()
            if not _holders:
                limiter.restore_original_limits()


def in_threads[T](function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    """``[function(item) for item in items]`` on :func:`thread_count` threads, this one included."""
    if len(items) < 2 or thread_count() == 1:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    errors: dict[int, Exception] = {}
    turns = iter(range(len(items)))

    def work() -> None:
        try:
            for i in turns:
                results[i] = function(items[i])
        except Exception as error:
            errors[i] = error
        finally:
            deque(turns, maxlen=0)  # After an error or an interrupt, nothing more is begun.

    with one_thread_each() as threads:
        helpers = [_pool().submit(work) for _ in range(min(threads, len(items)) - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    if errors:
        raise errors[min(errors)]
    return results
