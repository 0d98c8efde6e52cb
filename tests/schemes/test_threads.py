import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from bob.bio.cancelable._runtime import compute


def test_threads_follow_the_blas_limit():
    with threadpool_limits(1):
        assert set(compute.in_threads(lambda _: threading.get_ident(), range(8))) == {
            threading.get_ident()
        }


def test_a_single_threaded_blas_of_another_package_costs_no_core(monkeypatch):
    libraries = [SimpleNamespace(num_threads=n) for n in (4, 1)]
    monkeypatch.setattr(compute, "_blas", lambda: SimpleNamespace(lib_controllers=libraries))
    monkeypatch.setattr(compute, "_cores", lambda: 8)
    assert compute.thread_count() == 4


def test_threads_do_not_multiply():
    def numpy_threads(_):
        return [blas["num_threads"] for blas in threadpool_info() if "numpy" in blas["filepath"]]

    before = numpy_threads(None)
    assert {n for counts in compute.in_threads(numpy_threads, range(4)) for n in counts} <= {1}
    assert numpy_threads(None) == before


def test_results_keep_their_order_and_the_earliest_error_is_raised():
    assert compute.in_threads(abs, range(-99, 0)) == list(range(99, 0, -1))
    with pytest.raises(KeyError, match="40"):
        compute.in_threads(dict.fromkeys(range(40)).__getitem__, range(99))


def test_a_forked_child_has_threads_of_its_own():
    code = (
        "import os, threading; from bob.bio.cancelable._runtime import compute;"
        "compute.thread_count = compute._cores = lambda: 2;"
        "meet = lambda: compute.in_threads(threading.Barrier(2).wait, [60, 60]);"
        "meet(); child = os.fork(); print(sorted(meet()), flush=True); child and os.wait()"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).count(b"[0, 1]") == 2


def test_overlapping_holders_restore_the_limit():
    before = compute.thread_count()
    first, second = compute.one_thread_each(), compute.one_thread_each()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert compute.thread_count() == 1
    second.__exit__(None, None, None)
    assert compute.thread_count() == before


def test_workers_that_start_at_once_leave_nothing_to_compile(tmp_path):
    code = (
        "import numpy as np; from bob.bio.cancelable import BioHash, Key;"
        "s = BioHash(Key.from_seed(0)); t = s.transform(np.eye(16)); print(s.compare(t, t).trace())"
    )
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}

    def start():
        return subprocess.Popen([sys.executable, "-c", code], env=settings, stdout=subprocess.PIPE)

    first = [process.communicate()[0] for process in [start() for _ in range(3)]]
    again = start().communicate()[0]
    assert all(output.endswith(b"16.0\n") for output in [*first, again])
    assert b"data saved" in b"".join(first) and b"data saved" not in again
