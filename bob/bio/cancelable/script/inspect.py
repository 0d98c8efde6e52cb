"""`bob bio cancelable inspect`."""

from typing import Any

import click

from .sources import DATABASES, annotations_option, directory_option, open_database

_SHOWN = 20


@click.command(epilog="\b\nExample:\n  bob bio cancelable inspect sdumla --directory SDUMLA-HMT")
@click.argument("name", type=click.Choice(list(DATABASES)))
@directory_option
@annotations_option
@click.option(
    "--all", "show_all", is_flag=True, help=f"Name every missing file, not only {_SHOWN}."
)
def inspect(name: str, show_all: bool, **options: Any) -> None:
    """Check your copy of one of the paper's data sets.

    Counts the samples and pairs of the paper's protocol, and names the missing files. No image or
    recording is opened. The exit status is 1 if a file that the benchmark needs is missing.
    """
    from ..database.base import pairs_of
    from ..paper.published import SIZES

    database = open_database(name, options)
    records = database.present("dev")
    pairs = pairs_of(records)
    counts = (pairs.n_subjects, len(records), pairs.n_mated, pairs.n_non_mated)
    labels = ("subjects", "samples", "mated pairs", "non-mated pairs")
    click.echo(f"{name:<24}{'this copy':>12}{'the paper':>12}")
    for label, found, published in zip(labels, counts, SIZES[database.name], strict=True):
        click.echo(f"{label:<24}{found:>12,}{published:>12,}")
    click.echo(f"\n{click.wrap_text(database.note)}\n")
    if "train" in database.groups():
        click.echo(f"Training samples: {len(database.present('train')):,}")
        _name_missing("training", database.missing("train"), show_all)
    missing = database.missing("dev")
    _name_missing("the benchmark", missing, show_all)
    if missing:
        raise click.ClickException("This copy is incomplete.")


def _name_missing(use: str, files: list[str], show_all: bool) -> None:
    click.echo(f"Files missing for {use}: {len(files):,}")
    for file in files if show_all else files[:_SHOWN]:
        click.echo(f"  {file}")
    if len(files) > _SHOWN and not show_all:
        click.echo(f"  and {len(files) - _SHOWN:,} more, which --all names")
