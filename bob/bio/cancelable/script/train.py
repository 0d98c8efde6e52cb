"""`cancelable train`."""

import dataclasses
from pathlib import Path
from typing import Any

import click

from .sources import directory_option, open_database, selection_options

_DATABASES = {"vein": "sdumla", "iris": "casia-thousand"}
_RECIPE_OPTIONS = ("epochs", "batch_size", "learning_rate", "backbone", "size", "start", "seed")
_EXAMPLE = """\b
Example:
  cancelable train vein --directory SDUMLA-HMT -o vein.safetensors
"""


@click.command(epilog=_EXAMPLE)
@click.argument("modality", type=click.Choice(list(_DATABASES)))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The weights file to write, in the safetensors format.",
)
@click.option("--replace", is_flag=True, help="Replace the weights of an earlier training.")
@directory_option
@selection_options
@click.option("--epochs", type=click.IntRange(min=1), help="[default: vein 120, iris 80]")
@click.option("--batch-size", type=click.IntRange(min=2), help="[default: 32]")
@click.option(
    "--learning-rate",
    type=click.FloatRange(min=0, min_open=True),
    help="[default: vein 0.01, iris 0.0001]",
)
@click.option(
    "--backbone",
    help="A convolutional network of timm. [default: vein densenet161, iris densenet201]",
)
@click.option(
    "--size",
    type=click.IntRange(32, 1024),
    help="The side of the input, in pixels. [default: vein 228, iris 224]",
)
@click.option(
    "--start",
    metavar="imagenet|random|FILE",
    help="The backbone's first weights. [default: imagenet, downloaded from Hugging Face]",
)
@click.option("--seed", type=click.IntRange(min=0), help="[default: 0]")
def train(modality: str, output: Path, replace: bool, **options: Any) -> None:
    """Train the finger-vein or the iris extractor.

    Trains on the persons of SDUMLA or CASIA-Iris-Thousand that the benchmark does not evaluate,
    with the published recipe, on a GPU if there is one. If the command is stopped, it goes on from
    its last whole epoch when you run it again.
    """
    from ..extractor.extras import require

    require(modality)

    from ..acquisition.dataset import LEFT_OUT, left_out_path, write_left_out
    from ..extractor import training
    from ..extractor.recipes import RECIPES
    from ..extractor.training_set import read_training_set
    from ..extractor.weights import WEIGHTS

    changes = {name: value for name in _RECIPE_OPTIONS if (value := options.pop(name)) is not None}
    recipe = dataclasses.replace(RECIPES[modality], **changes)
    WEIGHTS.claim(output, [recipe.start], replace)
    LEFT_OUT.claim(left_out_path(output))
    data = read_training_set(open_database(_DATABASES[modality], options), modality)
    click.echo(
        f"{data.classes:,} subjects: {len(data.training):,} images to train on, "
        f"{len(data.validation):,} to validate on."
    )
    listing = write_left_out(output, data.left_out)
    if data.left_out:
        click.echo(f"Left out: {len(data.left_out):,} images, listed in {listing}", err=True)
    training.train(recipe, data, output, click.echo)
