"""`bob bio cancelable extract`."""

import shutil
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .clients import client_option, open_client
from .sources import (
    annotations_option,
    directory_option,
    load_resource,
    open_database,
    selection_options,
)

_EXAMPLE = """\b
Example:
  bob bio cancelable extract sdumla vein-densenet --directory SDUMLA-HMT \\
      --weights vein.safetensors -o sdumla.npz
"""


@click.command(epilog=_EXAMPLE)
@click.argument("database_name", metavar="DATABASE")
@click.argument("extractor")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .npz file to write. It holds unprotected embeddings; you alone can read it.",
)
@click.option(
    "--weights",
    type=click.Path(exists=True, path_type=Path),
    help="The extractor's weights. [default: from `bob config`]",
)
@directory_option
@annotations_option
@selection_options
@click.option(
    "-g",
    "--group",
    "groups",
    type=click.Choice(["dev", "eval", "train"]),
    multiple=True,
    default=["dev", "eval"],
    show_default=True,
    help="The samples to extract; may be repeated.",
)
@click.option(
    "--batch-size",
    type=click.IntRange(min=1),
    default=16,
    show_default=True,
    help="Samples that the extractor gets at once.",
)
@client_option
def extract(
    database_name: str,
    extractor: str,
    output: Path,
    weights: Path | None,
    groups: tuple[str, ...],
    batch_size: int,
    dask_client: str | None,
    **options: Any,
) -> None:
    """Store a database's embeddings, for `benchmark`.

    DATABASE and EXTRACTOR are Bob resources, or Python files that set `database` and `pipeline`.
    The paper's are cancelable-mobio-face with face-arcface, cancelable-mobio-voice with
    voice-ecapa, sdumla with vein-densenet, and casia-thousand with iris-densenet.

    Samples with no embedding are listed in OUTPUT.left-out.csv. If the command
    is stopped, it goes on from its finished samples when you run it again.
    """
    from bob.pipelines.wrappers import estimator_requires_fit

    from ..acquisition import EmbeddingCache, dataset

    if output.suffix != ".npz":
        raise InputError(f"The output's name must end in .npz, unlike {output}.")
    dataset.LEFT_OUT.claim(dataset.left_out_path(output))
    database = open_database(database_name, options)
    dataset.EMBEDDINGS.claim(output, [weights, *getattr(database, "inputs", ())])
    transformer = _transformer(extractor, database, weights)
    samples = dataset.labelled_samples(database, groups)
    if estimator_requires_fit(transformer) and (background := database.background_model_samples()):
        transformer.fit(background)
    parts = output.with_name(f".{output.name}.parts")
    with open_client(dask_client) as client:
        cache = EmbeddingCache(parts, transformer, samples)
        results = dataset.embed_on(client, transformer, samples, cache, batch_size)
    source = "" if "train" in groups else getattr(database, "source", "")
    embeddings, failures = dataset.collect(output.stem, samples, results, source)
    dropped = getattr(database, "dropped", {}) if "dev" in groups else {}
    embeddings.save(output)
    listing = dataset.write_left_out(output, {**dropped, **failures})
    shutil.rmtree(parts)
    click.echo(
        f"Wrote {len(embeddings):,} embeddings of {len(set(embeddings.subjects)):,} subjects, with "
        f"{embeddings.vectors.shape[1]:,} features, to {output}"
    )
    for reasons, fate in ((dropped, "Dropped by the selection"), (failures, "Failed")):
        if reasons:
            click.echo(f"{fate}: {len(reasons):,} samples, listed in {listing}", err=True)


def _transformer(name: str, database: Any, weights: Path | None) -> Any:
    """The extractor's steps, with this package's networks checked before any slow work."""
    from ..acquisition.embedding import steps_of
    from ..extractor.base import Network

    pipeline = load_resource(name, "pipeline", {"database": database})
    transformer = getattr(pipeline, "transformer", pipeline)
    if not hasattr(transformer, "transform"):
        raise InputError(f"The pipeline of {name} must be a PipelineSimple or a transformer.")
    estimators = (getattr(step, "estimator", step) for step in steps_of(transformer))
    networks = [estimator for estimator in estimators if isinstance(estimator, Network)]
    if weights and not networks:
        raise InputError(f"--weights does not apply to {name}.")
    for network in networks:
        network.weights = weights.absolute() if weights else network.weights
        network.check()
    return transformer
