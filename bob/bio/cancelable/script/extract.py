"""`cancelable extract`."""

import shlex
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .clients import client_option, open_client
from .contact_sheet import claim_sheet, sheet_option, write_sheet
from .models import MODEL_OPTIONS, is_own_model, model_name, model_options, open_model
from .sources import (
    annotations_option,
    directory_option,
    folder_options,
    open_database,
    selection_options,
)

_EXAMPLE = """\b
Examples:
  cancelable extract faces arcface.onnx --preset insightface -o faces.npz
  cancelable extract voices my_voice.py -o voices.npz
  cancelable extract sdumla vein-densenet --directory SDUMLA-HMT \\
      --weights vein.safetensors -o sdumla.npz
"""


@click.command(epilog=_EXAMPLE)
@click.argument("source", metavar="FOLDER")
@click.argument("model")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .npz file to write. It holds unprotected embeddings; you alone can read it.",
)
@folder_options
@click.option(
    "--bit-depth",
    type=click.IntRange(8, 16),
    help="How many bits of 16-bit pictures the camera uses, if they leave the top ones empty.",
)
@model_options
@directory_option
@annotations_option
@selection_options
@sheet_option
@click.option(
    "-g",
    "--group",
    "groups",
    type=click.Choice(["dev", "eval", "train"]),
    multiple=True,
    default=["dev", "eval"],
    show_default=True,
    help="The samples of a Bob database to extract; may be repeated.",
)
@click.option(
    "--batch-size",
    type=click.IntRange(min=1),
    default=16,
    show_default=True,
    help="Samples that the model gets at once.",
)
@client_option
def extract(
    source: str,
    model: str,
    output: Path,
    sheet: Path | None,
    groups: tuple[str, ...],
    batch_size: int,
    dask_client: str | None,
    **options: Any,
) -> None:
    """Turn images or recordings into embeddings, for `benchmark`.

    FOLDER holds SUBJECT/SAMPLE files. MODEL is an .onnx image model, or a Python file whose
    function embed(paths) returns one row for each path.

    Either may be a Bob resource instead, or a Python file that sets `database` or `pipeline`.
    The paper's are cancelable-mobio-face with face-arcface, cancelable-mobio-voice with
    voice-ecapa, sdumla with vein-densenet, and casia-thousand with iris-densenet.

    Samples with no embedding are listed in OUTPUT.left-out.csv. If the command
    is stopped, it goes on from its finished samples when you run it again.
    """
    from bob.pipelines.wrappers import estimator_requires_fit

    from ..acquisition import EmbeddingCache, dataset
    from ..acquisition.embedding import require_rows_apart
    from ..database import SubjectFolders

    if output.suffix != ".npz":
        raise InputError(f"The output's name must end in .npz, unlike {output}.")
    dataset.LEFT_OUT.claim(dataset.left_out_path(output))
    settings = {option: options.pop(option) for option in MODEL_OPTIONS}
    database = open_database(source, options, prefer_folder=is_own_model(model))
    dataset.EMBEDDINGS.claim(output, [settings["weights"], *getattr(database, "inputs", ())])
    transformer = open_model(model, database, settings)
    if sheet:
        _require_segmentation(transformer, model)
        claim_sheet(sheet)
    samples, memberships = dataset.labelled_samples(database, groups)
    witnesses = samples
    if isinstance(database, SubjectFolders):
        _say_layout(source, samples, database.ignored, database.name_parts)
        # From all over the folder, for one subject's files may all be bad.
        witnesses = sorted(samples, key=lambda sample: zlib.crc32(sample.key.encode()))
    if estimator_requires_fit(transformer) and (background := database.background_model_samples()):
        transformer.fit(background)
    if batch_size > 1 and not is_own_model(model):  # Those try it for themselves.
        require_rows_apart(transformer, witnesses[:2])
    with _parts(output) as parts:
        with open_client(dask_client) as client:
            cache = EmbeddingCache(parts, transformer, witnesses, batch_size)
            results = dataset.embed_on(client, transformer, samples, cache, batch_size)
        name = "" if "train" in groups else getattr(database, "source", "")
        embeddings, failures = dataset.collect(output.stem, samples, memberships, results, name)
        dropped = getattr(database, "dropped", {}) if "dev" in groups else {}
        replace(embeddings, model=model_name(model, transformer)).save(output)
        listing = dataset.write_left_out(output, {**dropped, **failures})
    click.echo(
        f"Wrote {len(embeddings):,} embeddings of {len(set(embeddings.subjects)):,} subjects, with "
        f"{embeddings.vectors.shape[1]:,} features, to {output}"
    )
    for reasons, fate in ((dropped, "Dropped by the selection"), (failures, "Failed")):
        if reasons:
            click.echo(f"{fate}: {len(reasons):,} samples, listed in {listing}", err=True)
    if sheet:
        selected = dropped and hasattr(database, "candidates")
        write_sheet(sheet, database.candidates() if selected else samples, dropped | failures)
    if isinstance(database, SubjectFolders):
        click.echo(f"Next: cancelable benchmark {shlex.quote(str(output))} -o results")


@contextmanager
def _parts(output: Path) -> Iterator[Path]:
    """The folder of finished samples. It stays only if the run can go on, and never unannounced."""
    from ..acquisition.embedding import BadExtractor

    parts = output.with_name(f".{output.name}.parts")
    resumed, keep = parts.exists(), True
    try:
        yield parts
        keep = False
    except BadExtractor:
        keep = resumed
        raise
    finally:
        if parts.exists() and keep:
            click.echo(
                f"Unprotected embeddings wait in {parts}: run this again, or delete it.", err=True
            )
        elif parts.exists():
            shutil.rmtree(parts)


def _say_layout(source: str, samples: list[Any], ignored: int, parts: list[str]) -> None:
    from ..readers.names import listing

    subjects = len({sample.subject_id for sample in samples})
    others = f"; {ignored:,} other file(s) ignored" if ignored else ""
    click.echo(
        f"{click.format_filename(source)}: {len(samples):,} files of {subjects:,} subjects, such "
        f"as {samples[0].key!r} of {samples[0].subject_id!r}{others}"
    )
    if parts:
        click.echo(
            f"  Each folder counts as one subject, but file names also hold {listing(parts)}. "
            "If those are fingers or eyes, give each a folder of its own."
        )


def _require_segmentation(transformer: Any, model: str) -> None:
    from ..acquisition.embedding import estimators_of
    from ..extractor import IrisUnwrapper

    if not any(isinstance(e, IrisUnwrapper) and e.segment for e in estimators_of(transformer)):
        raise InputError(f"--contact-sheet shows segmented irises, and {model} segments none here.")
