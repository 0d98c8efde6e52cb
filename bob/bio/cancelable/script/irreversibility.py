"""`cancelable irreversibility`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .reading import prefixed, reader_options

_EXAMPLE = """\b
Example:
  python -c "import numpy as n; n.save('x.npy', n.random.randn(999, 32))"
  python -c "import numpy as n; n.save('bits.npy', n.load('x.npy') > 0)"
  cancelable irreversibility x.npy bits.npy --by-row"""


@click.command(epilog=_EXAMPLE)
@click.argument("unprotected", type=click.Path(exists=True, path_type=Path))
@click.argument("protected", type=click.Path(exists=True, path_type=Path))
@click.option("--by-row", is_flag=True, help="Match rows by their order, not by sample name.")
@click.option(
    "--components",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    help="The principal components to keep of each file.",
)
@reader_options
@partial(reader_options, of="protected")
def irreversibility(
    unprotected: Path,
    protected: Path,
    by_row: bool,
    components: int,
    reading: dict[str, Any],
    protected_reading: dict[str, Any],
) -> None:
    """Measure mutual information between embeddings and their templates.

    Both are in any format that benchmark reads; PROTECTED may be a file that protect wrote. The
    options on reading describe UNPROTECTED. Each has a twin for PROTECTED, such as
    --protected-subjects.
    """
    from ..measures import measure
    from ..metrics import mutual_information
    from ..readers import matching_rows, read_templates

    plain = read_templates(unprotected, **reading)
    try:
        hidden = read_templates(protected, **protected_reading)
    except InputError as error:
        raise InputError(prefixed(str(error), "protected")) from None
    for path, side in ((unprotected, plain), (protected, hidden)):
        click.echo(f"Read {path}: {side.data.origin}")
    X, T = plain.data.take(matching_rows(plain, hidden, by_row)), hidden.data
    subjects = (X if "subjects" in plain.roles else T).subjects
    click.echo(
        f"Matched {len(X):,} of {len(plain.data):,} samples, of {len(set(subjects)):,} subjects: "
        f"{X.vectors.shape[1]:,} features and templates of length {T.vectors.shape[1]:,}"
    )
    if len(set(subjects)) == len(X):
        click.echo("Each row counts as a subject. If subjects recur, the floor is too low.")
    found = mutual_information(X.vectors, T.vectors, subjects, components)
    click.echo(measure("mutual_information").line(found.value, found.floor, found.note))
    click.echo(
        "Lower is better. The floor pairs templates with other subjects' embeddings.\n"
        "A low figure does not show that the templates resist inversion."
    )
