"""Clocks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

BOB = str(Path(sys.executable).with_name("bob"))

Row = tuple[str, float, float]
"""A case, our seconds, and the seconds of what it is compared with."""


def best(function: Callable[[], object], budget: float = 0.4) -> float:
    """The least time of the calls that fit the budget. A first call of over 3 s stands alone."""
    times: list[float] = []
    while len(times) < 4 or sum(times) < budget:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
        if min(times) > 3:
            break
    return min(times)


def command(words: str, folder: str, threads: int | None = None) -> tuple[float, float]:
    """The seconds and the peak gigabytes of `bob WORDS`, start-up included."""
    limit = {} if threads is None else {"OMP_NUM_THREADS": str(threads)}
    start = time.perf_counter()
    with Path(folder, "log").open("w+") as log:
        process = subprocess.Popen(
            [BOB, *words.split()], cwd=folder, env=os.environ | limit, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise RuntimeError(f"bob {words} failed:\n{log.read()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6
