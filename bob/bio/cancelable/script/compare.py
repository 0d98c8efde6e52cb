"""`bob bio cancelable compare`."""

from pathlib import Path

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_EXAMPLE = """\b
Example:
  bob bio cancelable keygen my.key
  bob bio cancelable protect synthetic-small -s biohash -k my.key -o templates.npz
  bob bio cancelable compare templates.npz templates.npz -o scores.csv
"""


@click.command(epilog=_EXAMPLE)
@click.argument("references", type=_FILE)
@click.argument("probes", type=_FILE)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="The score file: Bob's CSV if its name ends in .csv, else Bob's four columns.",
)
@click.option("-s", "--scheme", metavar="FILE.py", help="Your own scheme, if it made the files.")
def compare(references: Path, probes: Path, output: Path, scheme: str | None) -> None:
    """Score every template in PROBES against every one in REFERENCES. No key is needed.

    Both come from protect, with the same scheme, parameters, key and scenario. If they are one
    file, each pair of different rows is scored once.
    """
    import numpy as np

    from .. import score_files
    from .._runtime.files import require_distinct
    from ..schemes.catalogue import one_variant
    from ..template_files import TemplateFile

    require_distinct(output, references, probes)
    a, b = TemplateFile.load(references), TemplateFile.load(probes)
    a.require_match(b)
    comparator = a.comparator(None if scheme is None else one_variant(scheme))
    rows = np.arange(len(a.templates))
    partners = [rows[:row] for row in rows] if references.samefile(probes) else None
    score_files.check_size(sum(map(len, partners)) if partners else len(rows) * len(b.templates))
    blocks = score_files.scored(comparator.compare, a.templates, b.templates, partners)
    of_a, of_b = (score_files.columns(file.samples, file.subjects) for file in (a, b))
    count = score_files.write_scores(output, of_a, of_b, blocks)
    click.echo(f"Wrote {count:,} scores to {output}.")
