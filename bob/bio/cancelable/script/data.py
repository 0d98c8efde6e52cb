"""The DATA argument of a command."""

from pathlib import Path
from typing import Any

import click

from ..embeddings import Embeddings
from ..errors import InputError
from ..protocol import Pairs
from ..readers import read_embeddings
from ..synthetic import population
from .reading import prefixed


def read_data(name: str | Path, reading: dict[str, Any], pairs: str | None = "paper") -> Embeddings:
    """Read a file, a folder or a synthetic population, and say what it holds."""
    text = str(name)
    synthetic = text.startswith("synthetic-") and "." not in text and not Path(name).exists()
    data = population(text) if synthetic else _read_file(name, **reading)
    counts = (
        f"{data.name}: {len(data):,} {'synthetic ' if synthetic else ''}samples, "
        f"{data.vectors.shape[1]:,} features, {len(set(data.subjects.tolist())):,} subjects"
    )
    if pairs is not None:
        counted = Pairs(data.subjects, data.persons, pairs)
        counts += f", {counted.n_mated:,} mated and {counted.n_non_mated:,} non-mated pairs"
    click.echo(counts)
    if data.origin:
        click.echo(f"  Read {data.origin}")
    return data


def _read_file(
    path: str | Path, of: str = "", background: Any = None, **options: Any
) -> Embeddings:
    try:
        return read_embeddings(path, **options)
    except InputError as error:
        raise InputError(prefixed(str(error), of) if of else str(error)) from None
