"""`cancelable search`."""

from pathlib import Path
from typing import Any

import click

from .key_option import key_option, key_path
from .reading import reader_options
from .store_options import (
    Sheet,
    data_argument,
    example,
    expectation,
    output_option,
    own_scheme_option,
    store_argument,
)

CANDIDATES = Sheet("a list of candidates", "sample", "rank", "subject", "score", "accepted")


@click.command(epilog=example("search users.db synthetic-small -k my.key -o candidates.csv"))
@store_argument
@data_argument
@key_option
@output_option("The CSV file of candidates.")
@click.option("--top", type=int, default=10, show_default=True, help="Candidates for each row.")
@own_scheme_option
@reader_options
def search(
    store: Path,
    data: Path,
    key_file: Path | None,
    output: Path,
    top: int,
    scheme: str | None,
    reading: dict[str, Any],
) -> None:
    """Find the subjects of STORE who are most like each row of DATA, which needs no labels."""
    from ..keys import Key
    from ..store import Store
    from .data import read_data

    path = key_path(key_file)
    CANDIDATES.kind.claim(output, [store, data, path, reading.get("labels")])
    with Store(store, scheme) as opened:
        probes = read_data(data, reading | {"labelled": False}, pairs=None)
        found, size = opened.search(probes, Key.load(path), top), len(opened)
    lists = zip(probes.samples.tolist(), *(array.tolist() for array in found[:3]), strict=True)
    rows = (
        (sample, rank, subject, score, int(accepted))
        for sample, *own in lists
        for rank, (subject, score, accepted) in enumerate(zip(*own, strict=True), 1)
    )
    CANDIDATES.write(output, rows)
    click.echo(
        f"{found.accepted.any(axis=1).sum():,} of {len(probes):,} rows have an accepted candidate. "
        f"Wrote {output}.\nThe threshold for {size:,} subjects is {found.threshold:.4g}, "
        f"extrapolated for false alarms in {opened.calibration.fmr:g} of searches.\n"
        + expectation(opened.calibration.fnmr(found.threshold))
    )
