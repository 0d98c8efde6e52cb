"""`cancelable keygen`."""

from pathlib import Path

import click


@click.command(epilog="\b\nExample:\n  cancelable keygen my.key")
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Another way to give FILE.")
def keygen(file: Path | None, output: Path | None) -> None:
    """Write a new secret key to FILE, which only you can read.

    An existing file is never overwritten. Keep a copy of the key: without it, no new sample can be
    compared with the templates that it made.
    """
    from ..keys import Key

    path = file or output
    if path is None or (file and output):
        raise click.UsageError("Name one file for the key.")
    key = Key.generate()
    key.save(path)
    click.echo(f"Wrote {path}, with the fingerprint {key.fingerprint}.")
