"""Keeping keys and embeddings out of Dask's logs, and off its workers' disks.

Dask logs whatever it cannot pickle, unpickle or send. So every message of the modules that handle
those bytes is replaced whole, whatever its form, and only the error stays. A task that fails is
logged by its ``repr``, which for those of ``dask_tasks`` holds no data.

This module is sent to workers as code, since they may be unable to import the package.
"""

import logging
import math
import sys
from importlib import import_module
from typing import Any

import cloudpickle
from distributed import WorkerPlugin
from distributed.spill import SpillBuffer

cloudpickle.register_pickle_by_value(sys.modules[__name__])

_LOGGERS = ("distributed.protocol.pickle", "distributed.protocol.core", "distributed.comm.utils")


def withhold_data() -> None:
    """From now on, this process logs why Dask failed, but not on what."""
    for name in _LOGGERS:
        logger = logging.getLogger(name)
        if not any(getattr(known, "__module__", "") == __name__ for known in logger.filters):
            logger.addFilter(_without_data)


class Discretion(WorkerPlugin):
    """Does the same on every worker, before its first task, and stops its spilling to disk."""

    name = "cancelable-discretion"

    def setup(self, worker: Any) -> None:
        withhold_data()
        worker.memory_manager.memory_spill_fraction = False
        if isinstance(worker.data, SpillBuffer):
            worker.data.n = math.inf


def import_failure(module: str) -> str:
    """Why this process cannot import a module; empty if it can."""
    try:
        import_module(module)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


def _without_data(record: logging.LogRecord) -> bool:
    record.msg, record.args = "Failed to deserialize or serialize data, which is withheld.", ()
    return True
