"""`cancelable inspect`."""

from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .contact_sheet import claim_sheet, sheet_option, write_sheet
from .sources import DATABASES, annotations_option, directory_option, open_database

_SHOWN = 20
_EXAMPLES = """\b
Examples:
  cancelable inspect sdumla --directory SDUMLA-HMT
  cancelable inspect my-eyes --contact-sheet sheet.html
"""


@click.command(epilog=_EXAMPLES)
@click.argument("name")
@directory_option
@annotations_option
@click.option(
    "--all", "show_all", is_flag=True, help=f"Name every missing file, not only {_SHOWN}."
)
@sheet_option
def inspect(name: str, show_all: bool, sheet: Path | None, **options: Any) -> None:
    """Check your copy of one of the paper's data sets, or a folder of eyes.

    NAME is cancelable-mobio-face, cancelable-mobio-voice, sdumla or casia-thousand. This counts
    the samples and pairs of the paper's protocol, and names the missing files. The exit status is
    1 if a file that the benchmark needs is missing.

    No file is opened without --contact-sheet. With it, NAME is casia-thousand or any folder of
    images of eyes.
    """
    if name not in DATABASES and not (sheet and Path(name).is_dir()):
        raise InputError(
            f"NAME must be one of {', '.join(DATABASES)}, or with --contact-sheet a folder of "
            f"eyes, unlike {name}."
        )
    if sheet and name in DATABASES and name != "casia-thousand":
        raise InputError(f"--contact-sheet shows irises, and does not apply to {name}.")
    if sheet:
        claim_sheet(sheet)
    if name in DATABASES:
        _inspect_copy(name, open_database(name, options), show_all, sheet)
    elif given := [option for option, value in {**options, "all": show_all}.items() if value]:
        raise InputError(f"--{given[0]} does not apply to a folder.")
    elif sheet:
        _inspect_eyes(Path(name), sheet)


def _inspect_eyes(folder: Path, sheet: Path) -> None:
    from ..acquisition.media import IMAGES, view_image
    from ..database.folder import Record, as_sample
    from ..database.layout import label, list_samples
    from ..extractor.contact_sheet import select

    samples = [
        as_sample(Record(label(file.parts), "", "", "dev"), folder / file, view_image)
        for file in list_samples(folder).files
        if file.suffix.lower() in IMAGES
    ]
    if not samples:
        raise InputError(f"{folder} holds no image.")
    write_sheet(sheet, samples, select(samples))


def _inspect_copy(name: str, database: Any, show_all: bool, sheet: Path | None) -> None:
    from ..database.base import pairs_of
    from ..paper.published import SIZES

    if sheet and database.unwrapped:
        raise InputError(
            "bob.db.casia_thousand.unwrapped is set, so another tool has found the circles and "
            "there is no contact sheet to draw."
        )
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
    if sheet and records:
        database.allow_incomplete = True
        write_sheet(sheet, database.candidates(), database.dropped)
    if missing:
        raise click.ClickException("This copy is incomplete.")


def _name_missing(use: str, files: list[str], show_all: bool) -> None:
    click.echo(f"Files missing for {use}: {len(files):,}")
    for file in files if show_all else files[:_SHOWN]:
        click.echo(f"  {file}")
    if len(files) > _SHOWN and not show_all:
        click.echo(f"  and {len(files) - _SHOWN:,} more, which --all names")
