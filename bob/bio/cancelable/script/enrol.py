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
    help="A name or FILE.py, with any :PARAMETER=VALUE. [default: biohash:length=2048]",
)
@click.option("--fmr", type=float, help="The share of impostors let in, at most. [default: 1e-3]")
@click.option(
    "--keys",
    type=click.Choice(["subject", "shared"]),
    help="A key for each subject (the default), or one for all, which makes search fast.",
)
@reader_options
def enrol(
    store: Path,
    data: Path,
    key_file: Path | None,
    background: Path | None,
    reading: dict[str, Any],
    **settings: Any,
) -> None:
    """Add the subjects in DATA to STORE, which is made if it does not exist.

    A store keeps the scheme, the keys and the threshold that it was made with.
    """
    from ..keys import Key
    from ..store import Store
    from ..store.file import is_absent
    from ..store.users import StoreExists
    from .data import read_data

    key = Key.load(key_path(key_file))
    given = {name: value for name, value in settings.items() if value is not None}
    new = is_absent(store)
    if new and background is None:
        raise InputError(f"There is no store {store}; a new one needs --background.")
    users = read_data(data, reading, pairs=None)
    if new and background is not None:
        others = read_data(background, for_background(reading), pairs=None)
        users.require_others(others)
        with suppress(StoreExists):  # Another writer made it meanwhile.
            Store.create(store, key, others, **given).close()
    with Store(store, given.get("scheme")) as opened:
        found = opened.calibration
        for name, value in {"fmr": found.fmr, "keys": opened.keys}.items():
            if given.get(name, value) != value:
                raise InputError(f"{store} was made with --{name} {value}, and keeps that.")
        opened.enrol(users.vectors, users.subjects, key)
        click.echo(
            f"Enrolled {len(users):,} samples; {store} now has {len(opened):,} subjects under "
            f"{opened.label}.\nThe threshold for an FMR of at most {found.fmr:g} is "
            f"{found.threshold:.4g}, set on {found.persons:,} persons when the store was made.\n"
            + expectation(found.fnmr())
        )
