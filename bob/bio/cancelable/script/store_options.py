"""What the commands of a store share."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from .._runtime.files import as_cell, atomic
from .._runtime.outputs import Kind, starts_with

store_argument = click.argument("store", type=click.Path(dir_okay=False, path_type=Path))
data_argument = click.argument("data", type=click.Path(path_type=Path))
own_scheme_option = click.option(
    "-s", "--scheme", metavar="FILE.py", help="Your own scheme, if the store was made with it."
)


def output_option(what: str) -> Any:
    return click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help=what)


def example(*lines: str) -> str:
    """An epilog that enrols some synthetic users first."""
    enrol = "enrol users.db synthetic-small -k my.key --background synthetic-background"
    commands = (f"  cancelable {line}" for line in ("keygen my.key", enrol, *lines))
    return "\n".join(["\b", "Example:", *commands])


class Sheet:
    """A kind of CSV file with fixed columns, for its owner alone."""

    def __init__(self, name: str, *columns: str) -> None:
        self.kind, self._columns = (
            Kind(name, starts_with(f"{','.join(columns)}\r\n".encode())),
            columns,
        )

    def write(self, path: Path, rows: Iterable[Sequence[Any]]) -> None:
        with (
            atomic(path, private=True) as scratch,
            scratch.open("w", encoding="utf-8", newline="") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(self._columns)
            writer.writerows([as_cell(c) if isinstance(c, str) else c for c in row] for row in rows)


def expectation(fnmr: float | None) -> str:
    """What share of true users a threshold turns away."""
    if fnmr is None:
        return "The background has no mated pair, so the FNMR is not known."
    shown = f"of about {fnmr:.1%}" if fnmr else "under 0.1%"
    return f"Expect an FNMR {shown} with one enrolled sample, as on the background."
