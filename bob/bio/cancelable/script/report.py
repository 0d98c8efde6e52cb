"""`cancelable report`."""

from pathlib import Path

import click

from ..errors import InputError
from .results_folder import results_folder

_EXAMPLE = """\b
Example:
  cancelable benchmark -s biohash --no-attacks -o first
  cancelable benchmark -s iom-grp --no-attacks -o second
  cancelable report first second -o both"""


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
@click.option("--tables", is_flag=True, help="Print every table, the paper's too.")
def report(folders: tuple[Path, ...], output: Path | None, tables: bool) -> None:
    """Redraw and merge saved results.

    Each DIR is a folder that benchmark wrote. Nothing is computed again.
    """
    from ..report import answer, text_tables, write_report
    from ..results import FILES, PAGE, Results

    if output is None and len(folders) > 1:
        raise InputError("Name a folder for the merged report with -o.")
    output = output or folders[0]
    results = Results.merge(map(Results.load, folders))
    if len(folders) == 1 and output.resolve() == folders[0].resolve():
        FILES[PAGE].claim(output / PAGE)
        page = write_report(results, output)
    else:
        with results_folder(output, [folder / name for folder in folders for name in FILES]):
            page = write_report(results, output)
            results.save(output)
    if tables:
        click.echo(f"{text_tables(results)}\n")
    click.echo(f"{answer(results)}\n\nThe report is {page}")
