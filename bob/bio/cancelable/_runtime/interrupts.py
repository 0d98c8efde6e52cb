"""Ctrl-C ends a command promptly, with status 130."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from .files import discard_unfinished

STATUS = 130
_SECONDS_TO_TIDY = 5


def restore_ctrl_c() -> None:
    """Undo dask_jobqueue, which Bob imports: it turns Ctrl-C into an exit with status 0."""
    module = getattr(signal.getsignal(signal.SIGINT), "__module__", None) or ""
    if module.startswith("dask_jobqueue") and _in_main_thread():
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def interruptible() -> Iterator[None]:
    """Run a command. After Ctrl-C it may tidy up briefly, and then the process ends.

    Python itself would wait for every busy thread, and go on if some code caught the interrupt.
    """
    if not _in_main_thread():
        yield
        return
    deadline = threading.Timer(_SECONDS_TO_TIDY, _stop)

    def interrupt(*_: object) -> NoReturn:
        if deadline.is_alive():
            _stop()
        deadline.start()
        logging.disable()  # Dask would report every task that is cut off.
        raise KeyboardInterrupt

    restore_ctrl_c()
    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(STATUS) from None
    finally:
        if deadline.is_alive():
            _stop()
        signal.signal(signal.SIGINT, before)


def _stop() -> NoReturn:
    try:
        for child in multiprocessing.active_children():
            child.kill()
        discard_unfinished()
        print("\nStopped.", file=sys.stderr, flush=True)
        sys.stdout.flush()
    finally:
        os._exit(STATUS)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
