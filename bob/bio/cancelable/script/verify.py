"""`cancelable verify`."""

import math
from pathlib import Path
from typing import Any

import click

from .key_option import key_option, key_path
from .reading import reader_options
from .store_options import (
    Sheet,
    data_argument,
    example,
    output_option,
    own_scheme_option,
    store_argument,
)

DECISIONS = Sheet("a list of decisions", "sample", "subject", "score", "accepted")


@click.command(epilog=example("verify users.db synthetic-small -k my.key -o decisions.csv"))
@store_argument
@data_argument
@key_option
@output_option("The CSV file of decisions, with a row for each row of DATA.")
@own_scheme_option
@reader_options
def verify(
    store: Path,
    data: Path,
    key_file: Path | None,
    output: Path,
    scheme: str | None,
    reading: dict[str, Any],
) -> None:
    """Accept or reject each row of DATA as the subject that it claims to be.

    The key is the store's, or the token of the one subject who is claimed. A claim to be someone
    who is not enrolled is rejected, and has no score.
    """
    from ..keys import Key
    from ..store import Store
    from .data import read_data

    path = key_path(key_file)
    DECISIONS.kind.claim(output, [store, data, path, reading.get("labels")])
    with Store(store, scheme) as opened:
        claims = read_data(data, reading, pairs=None)
        names = opened.names(claims.spelt)
        found = opened.verify(claims, names, Key.load(path))
    scores = [None if math.isnan(score) else score for score in found.scores.tolist()]
    columns = claims.samples.tolist(), names.tolist(), scores, found.accepted.astype(int)
    DECISIONS.write(output, zip(*columns, strict=True))
    unknown = f"; {count:,} name nobody who is enrolled" if (count := scores.count(None)) else ""
    click.echo(
        f"Accepted {found.accepted.sum():,} of {len(claims):,} claims{unknown}. Wrote {output}."
    )
