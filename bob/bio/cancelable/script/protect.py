"""`cancelable protect`."""

from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .key_option import key_option, key_path
from .reading import for_background, reader_options

_EXAMPLE = """\b
Example:
  cancelable keygen my.key
  cancelable protect synthetic-small -s biohash -k my.key -o templates.npz
"""


@click.command(epilog=_EXAMPLE)
@click.argument("data", type=click.Path(path_type=Path))
@click.option(
    "-s", "--scheme", required=True, help="A scheme's name or FILE.py, with any :PARAMETER=VALUE."
)
@key_option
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
    help="Embeddings of other persons, for centre=true or a scheme that is trained.",
)
@click.option("--replace", is_flag=True, help="Lose the templates that the output holds.")
@reader_options
def protect(
    data: Path,
    scheme: str,
    key_file: Path | None,
    output: Path,
    scenario: str,
    background: Path | None,
    replace: bool,
    reading: dict[str, Any],
) -> None:
    """Turn the embeddings in DATA into templates, under a secret key."""
    from ..keys import Key
    from ..scenarios import STOLEN
    from ..schemes.catalogue import one_variant
    from ..system.records import bits_of
    from ..template_files import TEMPLATES, TemplateFile
    from .data import read_data

    path = key_path(key_file)
    if output.suffix.lower() != ".npz":
        raise InputError(f"Templates are written as .npz; name {output.with_suffix('.npz')}.")
    TEMPLATES.claim(output, [data, background, path, reading.get("labels")], replace)
    key, variant = Key.load(path), one_variant(scheme)
    embeddings = read_data(data, reading | {"labelled": scenario != STOLEN.name})
    others = None if background is None else read_data(background, for_background(reading))
    file = TemplateFile.protect(embeddings, variant, key, scenario, others)
    file.save(output)
    click.echo(
        f"Wrote {len(file.templates):,} templates of {bits_of(file.templates):,} bits to {output}, "
        f"key {key.fingerprint}."
    )
