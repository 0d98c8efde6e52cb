"""`cancelable compare`."""

from pathlib import Path
from typing import Any

import click

from .key_option import key_option, key_path
from .reading import for_background, reader_options

_EXAMPLE = """\b
Example:
  cancelable keygen my.key
  cancelable protect synthetic-small -s biohash -k my.key -o templates.npz
  cancelable compare templates.npz synthetic-small -k my.key -o scores.csv
"""


@click.command(epilog=_EXAMPLE)
@click.argument("references", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("probes", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="The score file: Bob's CSV if its name ends in .csv, else Bob's four columns.",
)
@key_option
@click.option("-s", "--scheme", metavar="FILE.py", help="Your own scheme, if it made the files.")
@click.option(
    "--own-keys",
    is_flag=True,
    help="Score templates that are each under their subject's key: the paper's normal scenario, "
    "in which the keys alone tell impostors apart. Set no threshold on such scores.",
)
@click.option(
    "--background",
    type=click.Path(path_type=Path),
    help="The embeddings that a file of version 1 was centred on; later ones hold their centre.",
)
@click.option("--replace", is_flag=True, help="Replace a file of four columns.")
@reader_options
def compare(
    references: Path,
    probes: Path,
    output: Path,
    key_file: Path | None,
    scheme: str | None,
    own_keys: bool,
    background: Path | None,
    replace: bool,
    reading: dict[str, Any],
) -> None:
    """Score every row of PROBES against every template in REFERENCES, a file from protect.

    If PROBES holds embeddings, each is protected under the key of the reference that it meets, as
    an impostor would be. If it is a file from protect too, no key is needed; and if both are one
    file, each pair of different rows is scored once.
    """
    from ..errors import InputError
    from ..keys import Key
    from ..schemes.catalogue import one_variant
    from ..scoring.score_files import kind_of
    from ..template_files import TEMPLATES, TemplateFile, with_embeddings, with_templates
    from .data import read_data

    inputs = [references, probes, key_file, background, reading.get("labels")]
    kind_of(output).claim(output, inputs, replace)
    stored, own = TemplateFile.load(references), None if scheme is None else one_variant(scheme)

    def key() -> Key:
        return Key.load(key_path(key_file, "These scores need the key of the references; give it"))

    if TEMPLATES.holds(probes):
        others = stored if references.samefile(probes) else TemplateFile.load(probes)
        comparison = with_templates(stored, others, key, own, own_keys)
    elif own_keys:
        raise InputError(f"--own-keys is for two files from protect, and {probes} is not one.")
    else:
        data = read_data(probes, reading | {"labelled": False})
        centre = None if background is None else read_data(background, for_background(reading))
        comparison = with_embeddings(stored, data, key(), own, centre)
    count = comparison.write(output)
    click.echo(f"Wrote {count:,} scores to {output}. {comparison.note}".strip())
