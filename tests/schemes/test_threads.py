import threading
from types import SimpleNamespace

from threadpoolctl import threadpool_info, threadpool_limits

from bob.bio.cancelable import compute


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
