"""`cancelable enrol`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .key_option import key_option, key_path
from .reading import for_background, reader_options
from .store_options import data_argument, example, expectation, store_argument


@click.command(epilog=example())
@store_argument
@data_argument
@key_option
@click.option(
    "--background",
    type=click.Path(path_type=Path),
    help="Labelled embeddings of other persons, on which a new store's threshold is set.",
)
@click.option(
    "-s",
    "--scheme",
    help="A name or FILE.py, with any :PARAMETER=VALUE. [default: biohash:length=2048:centre=true]",
)
@click.option("--fmr", type=float, help="The share of impostors let in, at most. [default: 1e-3]")
@click.option(
    "--keys",
    type=click.Choice(["subject", "shared"]),
    help="A key for each subject (the default), or one for all, which makes search fast.",
)
@click.option(
    "--allow-mismatched", is_flag=True, help="Enrol samples that do not match their subject, too."
)
@click.option("--allow-lookalikes", is_flag=True, help="Let a newcomer match another, as twins do.")
@reader_options
def enrol(
    store: Path,
    data: Path,
    key_file: Path | None,
    background: Path | None,
    reading: dict[str, Any],
    allow_mismatched: bool,
    allow_lookalikes: bool,
    **settings: Any,
) -> None:
    """Add the subjects in DATA to STORE, which is made if it does not exist.

    A store keeps the scheme, the keys and the threshold that it was made with. A sample that does
    not match its subject, or would open another's account, is left out and listed. If there are
    many, or no others, nobody is enrolled.
    """
    from ..keys import Key
    from ..store import Refused, Store
    from ..store.file import is_absent
    from ..store.users import StoreExists
    from .data import read_data

    key = Key.load(key_path(key_file))
    given = {name: value for name, value in settings.items() if value is not None}
    new = is_absent(store)
    if new and background is None:
        raise InputError(f"There is no store {store}; a new one needs --background.")
    users = read_data(data, reading, pairs=None)
    others = None if background is None else read_data(background, for_background(reading), None)
    made = False
    if new and others is not None:
        users.require_others(others)
        with suppress(StoreExists):  # Another writer made it meanwhile.
            Store.create(store, key, others, **given).close()
            made = True
    with Store(store, given.get("scheme")) as opened:
        found = opened.calibration
        for name, value in {"fmr": found.fmr, "keys": opened.keys}.items():
            if given.get(name, value) != value:
                raise InputError(f"{store} was made with --{name} {value}, and keeps that.")
        if others is not None:
            opened.require_background(others, key)
        allowed = {"allow_mismatched": allow_mismatched, "allow_lookalikes": allow_lookalikes}
        try:
            left_out = opened.enrol(users, users.spelt, key, **allowed)
        except InputError as error:
            if made:
                opened.discard_if_empty()
            if isinstance(error, Refused):
                _list(users.samples, error.rows)
            raise
        _list(users.samples, left_out)
        click.echo(
            f"Enrolled {len(users) - len(left_out):,} of {len(users):,} samples; {store} now has "
            f"{len(opened):,} subjects under {opened.label}.\nThe threshold for an FMR of at most "
            f"{found.fmr:g} is {found.threshold:.4g}, set on {found.persons:,} persons when the "
            f"store was made.\n{expectation(found.fnmr())}"
        )


def _list(samples: Any, faults: dict[int, str]) -> None:
    for row, fault in sorted(faults.items()):
        click.echo(f"  {samples[row].item()!r} {fault}", err=True)
