"""`bob bio cancelable protect`."""

from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .reading import reader_options

_EXAMPLE = """\b
Example:
  bob bio cancelable keygen my.key
  bob bio cancelable protect synthetic-small -s biohash -k my.key -o templates.npz
"""


@click.command(epilog=_EXAMPLE)
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "-s", "--scheme", required=True, help="A scheme's name or FILE.py, with any :PARAMETER=VALUE."
)
@click.option(
    "-k",
    "--key",
    "key_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file from keygen; by default, bob.bio.cancelable.key_file of `bob config`.",
)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), required=True, help="The .npz file to write."
)
@click.option(
    "--scenario",
    type=click.Choice(["normal", "stolen", "per-sample"]),
    default="normal",
    show_default=True,
    help="Derive a key for each subject, one for all rows, or one for each sample.",
)
@click.option(
    "--background",
    type=click.Path(path_type=Path),
    help="Embeddings of other persons, for centre=true. Later files need the same ones.",
)
@reader_options
def protect(
    data: Path,
    scheme: str,
    key_file: Path | None,
    output: Path,
    scenario: str,
    background: Path | None,
    reading: dict[str, Any],
) -> None:
    """Turn the embeddings in DATA into templates, under a secret key."""
    from .._runtime.files import require_distinct
    from .._runtime.settings import KEY_FILE, path_setting
    from ..keys import Key
    from ..schemes.catalogue import one_variant
    from ..template_files import TemplateFile
    from .data import read_data

    path = path_setting(KEY_FILE, key_file)
    if path is None:
        raise InputError("There is no default key. Make one with keygen, and give it with --key.")
    if output.suffix.lower() != ".npz":
        raise InputError(f"Templates are written as .npz; name {output.with_suffix('.npz')}.")
    require_distinct(output, data, background)
    key, variant = Key.load(path), one_variant(scheme)
    embeddings = read_data(data, reading | {"labelled": scenario != "stolen"})
    others = None if background is None else read_data(background, reading)
    file = TemplateFile.protect(embeddings, variant, key, scenario, others)
    file.save(output)
    rows, length = file.templates.shape
    click.echo(
        f"Wrote {rows:,} templates of {length:,} symbols to {output}, key {key.fingerprint}."
    )
