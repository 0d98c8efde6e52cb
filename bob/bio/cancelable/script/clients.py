"""The -l option that names a Dask client, as in Bob's own commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..errors import InputError

client_option = click.option(
    "-l",
    "--dask-client",
    metavar="CLIENT",
    type=click.UNPROCESSED,  # A config file may give a client in place of its name.
    help="Where to run: a Dask client such as local-parallel or cancelable-slurm, a Python file "
    "that sets dask_client, or one of Dask's schedulers, such as single-threaded.",
)


@contextmanager
def open_client(name: Any) -> Iterator[Any]:
    """Yield None, the name of one of Dask's local schedulers, or a client to be closed after."""
    from clapper.config import load
    from dask.base import named_schedulers

    from .._runtime.dask_tasks import close

    client: Any = name
    if isinstance(name, str) and name not in named_schedulers:
        try:
            client = load([name], entry_point_group="dask.client", attribute_name="dask_client")
        except (ValueError, ImportError, RuntimeError) as error:
            raise InputError(f"Cannot start the Dask client {name!r}: {error}") from error
    try:
        yield client
    finally:
        close(client)
