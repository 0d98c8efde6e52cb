"""`bob bio cancelable report`."""

from pathlib import Path

import click

from ..errors import InputError

_EXAMPLE = """\b
Example:
  bob bio cancelable benchmark -s biohash --no-attacks -o first
  bob bio cancelable benchmark -s iom-grp --no-attacks -o second
  bob bio cancelable report first second -o both"""


@click.command(epilog=_EXAMPLE)
@click.argument(
    "folders",
    metavar="DIR...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write. One DIR alone is redrawn in place without it.",
)
def report(folders: tuple[Path, ...], output: Path | None) -> None:
    """Redraw and merge saved results.

    Each DIR is a folder that benchmark wrote. Nothing is computed again.
    """
    from ..report import text_tables, write_report
    from ..results import Results

    if output is None and len(folders) > 1:
        raise InputError("Name a folder for the merged report with -o.")
    output = output or folders[0]
    results = Results.merge(map(Results.load, folders))
    if len(folders) > 1 or output.resolve() != folders[0].resolve():
        results.save(output)
    page = write_report(results, output)
    click.echo(f"{text_tables(results)}\n\nReport: {page}")
