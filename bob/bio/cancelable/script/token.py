"""`cancelable token`."""

from pathlib import Path

import click

from .key_option import key_option, key_path
from .store_options import example, output_option, store_argument


@click.command(epilog=example("token users.db s00007 -k my.key -o s00007.key"))
@store_argument
@click.argument("subject")
@key_option
@output_option("A new key file, which only you can read.")
def token(store: Path, subject: str, key_file: Path | None, output: Path) -> None:
    """Export the key of one SUBJECT. With it, verify checks them and nobody else."""
    from ..keys import Key
    from ..store import Store

    with Store(store) as opened:
        own = opened.token(subject, Key.load(key_path(key_file)))
    own.save(output)
    click.echo(f"Wrote {output}, with the fingerprint {own.fingerprint}.")
