"""The -k option that names a key file."""

from pathlib import Path

import click

from ..errors import InputError

key_option = click.option(
    "-k",
    "--key",
    "key_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file from keygen; by default, bob.bio.cancelable.key_file of `bob config`.",
)


def key_path(given: Path | None, remedy: str = "Make one with keygen, and give it") -> Path:
    """The given file, or else the configured one."""
    from .._runtime.settings import KEY_FILE, path_setting

    path = path_setting(KEY_FILE, given)
    if path is None:
        raise InputError(f"There is no default key. {remedy} with --key.")
    return path
