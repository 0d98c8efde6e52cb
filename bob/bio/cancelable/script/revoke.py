"""`cancelable revoke`."""

from pathlib import Path

import click

from .store_options import example, store_argument


@click.command(epilog=example("revoke users.db s00007"))
@store_argument
@click.argument("subjects", metavar="SUBJECT...", nargs=-1, required=True)
def revoke(store: Path, subjects: tuple[str, ...]) -> None:
    """Remove subjects' templates from STORE for good, and end their tokens. No key is needed.

    If they are enrolled again, it is under a key that was never used.
    """
    from ..store import Store

    with Store(store) as opened:
        opened.revoke(*subjects)
        click.echo(f"Revoked {len(set(subjects)):,}; {store} now has {len(opened):,} subjects.")
