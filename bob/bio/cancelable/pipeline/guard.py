"""Keeping Bob's command from running without the scheme that it was given."""

import copy
from collections.abc import Callable
from typing import Any

import click
from clapper.click import ConfigCommand

from ..errors import InputError, plain_errors


def guard_command(protected: type) -> None:
    """If Bob is reading a command's config files, check its pipeline once that is settled.

    `-p`, or a later config file, replaces the pipeline without a word. A config file runs before
    either is known, so the check goes in front of this one invocation's callback.
    """
    context = click.get_current_context(silent=True)
    if context is None or not isinstance(context.command, ConfigCommand):
        return
    if context.meta.setdefault(__name__, context.command) is context.command:
        if context.command.name != "simple":
            raise click.ClickException(
                f"Schemes work in `bob bio pipeline simple`, not in `{context.command_path}`, "
                "which would store unprotected features or the key."
            )
        context.command = copy.copy(context.command)
        context.command.callback = _guarded(context.command.callback, protected)


def _guarded(run: Any, protected: type) -> Callable[..., Any]:
    @plain_errors()
    def callback(pipeline: Any, **options: Any) -> Any:
        if not isinstance(pipeline, protected):
            raise InputError(
                "The scheme would be skipped: -p, or an extractor named after the scheme, replaces "
                "the protected pipeline. Write: bob bio pipeline simple DATABASE EXTRACTOR SCHEME"
            )
        _take_dask_options(pipeline, options)
        return run(pipeline=pipeline, **options)

    return callback


def _take_dask_options(pipeline: Any, options: dict[str, Any]) -> None:
    """Bob applies -s, -n and -w only to the wrappers that it adds itself."""
    workers = options["dask_n_workers"]
    pipeline.partition_size = options["dask_partition_size"]
    pipeline.n_partitions = options["dask_n_partitions"] or workers
    if workers and not options["no_dask"] and hasattr(options["dask_client"], "cluster"):
        options["dask_client"].cluster.scale(workers)
