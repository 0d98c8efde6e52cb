"""Keeping Bob's command from running without the scheme that it was given."""

from collections.abc import Callable
from typing import Any

import click

from .._runtime.bob_command import intercept, reading_command
from .._runtime.dask_tasks import close, prepare_workers
from ..errors import InputError, plain_errors


def guard_command(protected: type) -> None:
    """If Bob is reading a command's config files, check its pipeline once that is settled.

    `-p`, or a later config file, replaces the pipeline without a word.
    """
    if context := reading_command():
        if context.command.name != "simple":
            raise click.ClickException(
                f"Schemes work in `bob bio pipeline simple`, not in `{context.command_path}`, "
                "which would store unprotected features or the key."
            )
        intercept(context, _guarded, protected)


@plain_errors()
def _guarded(protected: type, run: Callable[..., Any], /, pipeline: Any, **options: Any) -> Any:
    if not isinstance(pipeline, protected):
        raise InputError(
            "The scheme would be skipped: -p, or an extractor named after the scheme, replaces "
            "the protected pipeline. Write: bob bio pipeline simple DATABASE EXTRACTOR SCHEME"
        )
    client = None if options["no_dask"] else options["dask_client"]
    try:
        _take_dask_options(pipeline, client, options)
        return run(pipeline=pipeline, **options)
    except KeyboardInterrupt:
        close(client)  # Or its jobs would stay in the grid's queue.
        raise


def _take_dask_options(pipeline: Any, client: Any, options: dict[str, Any]) -> None:
    """Bob applies -s, -n and -w only to the wrappers that it adds itself."""
    workers = options["dask_n_workers"]
    pipeline.partition_size = options["dask_partition_size"]
    pipeline.n_partitions = options["dask_n_partitions"] or workers
    if hasattr(client, "cluster"):
        if workers:
            client.cluster.scale(workers)
        prepare_workers(client)
