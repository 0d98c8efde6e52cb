"""Clocks."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

# In a small process of its own, because a child's peak memory starts at its parent's size.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
run = subprocess.run(sys.argv[1:], capture_output=True, text=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(run.stderr if run.returncode else 0)
"""

type Row = tuple[str, float, float]
"""A case, our seconds, and the seconds of what it is compared with."""


def once(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def best(function: Callable[[], object], budget: float = 0.4) -> float:
    """The least time of the calls that fit the budget. A first call of over 3 s stands alone."""
    least, spent, calls = math.inf, 0.0, 0
    while not calls or (least <= 3 and (calls < 4 or spent < budget)):
        seconds = once(function)
        least, spent, calls = min(least, seconds), spent + seconds, calls + 1
    return least


def command(words: str, folder: str, threads: int | None = None) -> tuple[float, float]:
    """The seconds and the peak gigabytes of a command line, start-up included."""
    limit = {} if threads is None else {"OMP_NUM_THREADS": str(threads)}
    program, *arguments = words.split()
    line = [str(Path(sys.executable).with_name(program)), *arguments]
    measured = subprocess.check_output(
        [sys.executable, "-c", _MEASURE, *line], cwd=folder, env=os.environ | limit
    )
    seconds, kilobytes = map(float, measured.split())
    return seconds, kilobytes / 1e6
