"""The MODEL argument of `extract`, and its options."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .sources import is_foreign, load_resource

MODEL_OPTIONS = ("weights", "preset", "input_shape", "output_name", "align")

_EXTRACTORS = "face-arcface, voice-ecapa, vein-densenet or iris-densenet"


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options in MODEL_OPTIONS."""
    options = (
        click.option(
            "--preset",
            metavar="NAME",
            help="ONNX: the scaling and channel order that the model was trained with, such as "
            "insightface or imagenet. Leave it out to see all.",
        ),
        click.option(
            "--input-shape",
            metavar="C,H,W",
            callback=_shape,
            help="ONNX: one image's shape, if the model leaves it open: 3,112,112 or 112,112,3.",
        ),
        click.option("--output-name", help="ONNX: the output that is the embedding, if in doubt."),
        click.option(
            "--no-align",
            "align",
            flag_value=False,
            default=None,
            help="ONNX: the pictures are aligned crops, although they are large or not square.",
        ),
        click.option(
            "--weights",
            type=click.Path(exists=True, path_type=Path),
            help="The weights of one of the paper's extractors. [default: from `bob config`]",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def is_own_model(name: str) -> bool:
    """Whether a name is that of an ONNX file, or of a Python file that is no Bob config file."""
    if not name.endswith(".py"):
        return name.lower().endswith(".onnx")
    try:
        names = compile(Path(name).read_bytes(), name, "exec").co_names
    except OSError, SyntaxError, ValueError:
        return False  # Running it says what is wrong.
    # A model may have a `pipeline` of another library, and a config file a helper `embed`.
    bobs = any(re.match(r"bob\.(pipelines|bio\.base)|plain_pipeline", n) for n in names)
    return "embed" in names and not ("pipeline" in names and bobs)


def open_model(name: str, database: Any, options: dict[str, Any]) -> Any:
    """The extractor's steps, checked before any slow work."""
    from ..acquisition.embedding import estimators_of
    from ..extractor import OnnxModel, PythonModel, plain_pipeline
    from ..extractor.base import Network
    from ..extractor.own_model import FileModel

    given = {option: value for option, value in options.items() if value is not None}
    weights = given.pop("weights", None)
    if is_own_model(name) and (bit_depth := getattr(database, "bit_depth", None)):
        given["bit_depth"] = bit_depth  # Such a model reads the files itself.
    if not is_own_model(name):
        pipeline = _pipeline(name, database)
    elif name.endswith(".py"):
        pipeline = plain_pipeline(PythonModel(name))
    else:
        pipeline, given = plain_pipeline(OnnxModel(name, **given)), {}
    if given:
        flag = min(given).replace("_", "-").replace("align", "no-align")
        raise InputError(f"--{flag} is for ONNX files, unlike {name}.")
    transformer = getattr(pipeline, "transformer", pipeline)
    if not hasattr(transformer, "transform"):
        raise InputError(f"The pipeline of {name} must be a PipelineSimple or a transformer.")
    estimators = estimators_of(transformer)
    if weights and not any(isinstance(estimator, Network) for estimator in estimators):
        raise InputError(f"--weights does not apply to {name}.")
    for estimator in estimators:
        if weights and isinstance(estimator, Network):
            estimator.weights = weights.absolute()
        if isinstance(estimator, Network | FileModel):
            estimator.check()
    return transformer


def model_name(name: str, transformer: Any) -> str:
    """A name that is the same on every machine, and changes with the model's files or preset."""
    from .._runtime.fingerprint import file_digest
    from ..acquisition.embedding import estimators_of
    from ..extractor.own_model import FileModel

    def content(part: Any) -> str:
        if not isinstance(part, Path):
            return repr(part)
        if part.is_dir():
            return repr([content(file) for file in sorted(part.iterdir()) if file.is_file()])
        return file_digest(part).hex()

    parts: list[Any] = [] if is_own_model(name) else [Path(name) if Path(name).is_file() else name]
    for step in estimators_of(transformer):
        if isinstance(step, FileModel):
            parts += step.identity()
        elif isinstance(weights := getattr(step, "weights", None), Path):
            parts.append(weights)
    return hashlib.sha256(ascii([*map(content, parts)]).encode()).hexdigest()[:16]


def _pipeline(name: str, database: Any) -> Any:
    from ..extractor.own_model import CONTRACT

    must = (
        f"MODEL must be an .onnx image model, a .py file with {CONTRACT}, or a Bob pipeline such "
        f"as {_EXTRACTORS}."
    )
    if is_foreign(name, "pipeline"):
        raise InputError(f"{must} Load {name} in such a .py file.")
    return load_resource(name, "pipeline", {"database": database}, must)


def _shape(context: Any, option: Any, text: str | None) -> list[int] | None:
    if text is not None and not re.fullmatch(r"(\d{1,9}[,x]){2}\d{1,9}", text):
        raise click.BadParameter("give three numbers, such as 3,112,112 or 112,112,3.")
    return None if text is None else [int(side) for side in re.split("[,x]", text)]
