"""The --contact-sheet option, which inspect and extract share."""

from pathlib import Path
from typing import Any

import click

from ..errors import InputError

sheet_option = click.option(
    "--contact-sheet",
    "sheet",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Iris: an .html file to write, of segmented and of dropped images. You alone can read it.",
)


def claim_sheet(sheet: Path) -> None:
    """Refuse, before any work, if the sheet cannot be made or written."""
    from ..extractor.contact_sheet import CONTACT_SHEET
    from ..extractor.extras import require

    if sheet.suffix != ".html":
        raise InputError(f"The contact sheet's name must end in .html, unlike {sheet}.")
    CONTACT_SHEET.claim(sheet)
    require("iris")


def write_sheet(sheet: Path, samples: list[Any], dropped: dict[str, str]) -> None:
    """Write the sheet, and count the images of each fate."""
    from ..extractor.contact_sheet import write_contact_sheet

    for fate, count in write_contact_sheet(sheet, samples, dropped).items():
        click.echo(f"{count:>8,}  {fate}")
    click.echo(f"Wrote {sheet}, which holds biometric images.")
