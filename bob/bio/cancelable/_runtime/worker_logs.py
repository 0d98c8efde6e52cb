"""Keeping keys and embeddings out of Dask's logs.

Dask logs the first 10,000 bytes of whatever it cannot unpickle, and the arguments of a task that
fails. This module is sent to workers as code, since they may be unable to import the package.
"""

import logging
import sys
from importlib import import_module
from typing import Any

import cloudpickle
from distributed import WorkerPlugin

cloudpickle.register_pickle_by_value(sys.modules[__name__])

# The starts of Dask's messages, and which of their arguments hold data.
_DATA = {"Failed to deserialize": (0,), "Failed to serialize": (0,), "Compute Failed": (1, 2, 3)}
_LOGGERS = ("distributed.protocol.pickle", "distributed.worker")


def withhold_data() -> None:
    """From now on, this process logs why Dask failed, but not on what."""
    for name in _LOGGERS:
        logger = logging.getLogger(name)
        if not any(getattr(known, "__module__", "") == __name__ for known in logger.filters):
            logger.addFilter(_without_data)


class Discretion(WorkerPlugin):
    """Does the same on every worker, before its first task."""

    name = "cancelable-discretion"

    def setup(self, worker: Any) -> None:
        withhold_data()


def import_failure(module: str) -> str:
    """Why this process cannot import a module; empty if it can."""
    try:
        import_module(module)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


def _without_data(record: logging.LogRecord) -> bool:
    for start, places in _DATA.items():
        if str(record.msg).startswith(start) and isinstance(record.args, tuple | dict):
            given = record.args if isinstance(record.args, tuple) else (record.args,)
            record.args = tuple("(withheld)" if i in places else x for i, x in enumerate(given))
    return True
