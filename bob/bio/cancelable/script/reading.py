"""The options that say how to read a user's embeddings."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "embeddings": (
        "--embeddings",
        {
            "metavar": "NAME",
            "help": "The array or column of the embeddings, or a pattern for their columns, "
            "such as 'f*'. The usual names are found without this and the next three.",
        },
    ),
    "subjects": ("--subjects", {"metavar": "NAME", "help": "The array or column of subjects."}),
    "samples": ("--samples", {"metavar": "NAME", "help": "The array or column of sample names."}),
    "persons": (
        "--persons",
        {"metavar": "NAME", "help": "The array or column of the persons that subjects belong to."},
    ),
    "subject_folder": (
        "--subject-folder",
        {
            "type": int,
            "metavar": "N",
            "help": "Subjects from the samples' paths: -1 is a file's own folder, 1 the first.",
        },
    ),
    "labels": (
        "--labels",
        {
            "type": click.Path(exists=True, dir_okay=False, path_type=Path),
            "help": "A list with the subject of each row or named sample, such as utt2spk.",
        },
    ),
    "header": (
        "--header/--no-header",
        {"help": "Whether a text table starts with column names, where that is not evident."},
    ),
    "layout": (
        "--layout",
        {
            "type": click.Choice(["rows", "columns"]),
            "help": "Whether a matrix has its samples in rows or columns, where that is not "
            "evident.",
        },
    ),
    "encoding": ("--encoding", {"metavar": "NAME", "help": "Of a text file that is not UTF-8."}),
    "zero_point": (
        "--zero-point",
        {
            "type": float,
            "help": "The stored value that means 0: 0.5 for bits, often 128 for bytes.",
        },
    ),
    "packed": ("--packed", {"is_flag": True, "help": "Each byte holds eight bits of a code."}),
    "model": (
        "--model",
        {"metavar": "NAME", "help": "The model of the embeddings, in place of what extract noted."},
    ),
}


def reader_options(command: Callable[..., Any], of: str = "") -> Callable[..., Any]:
    """Add the options, and pass the given ones as ``reading``, for ``read_embeddings``.

    For a second file, ``of="protected"`` adds ``--protected-subjects`` and the like, which the
    help leaves out, and passes them as ``protected_reading``. A command with a ``background``
    argument gets ``--background-subjects`` and the like, for :func:`for_background`.
    """
    keyword = f"{of}_reading" if of else "reading"

    @wraps(command)
    def gathering(*args: Any, **kwargs: Any) -> Any:
        values = {name: kwargs.pop(f"{keyword}_{name}") for name in _OPTIONS}
        kwargs[keyword] = {name: value for name, value in values.items() if value is not None}
        if not of and (own := kwargs.pop("background_reading", None)):
            kwargs[keyword]["background"] = own
        return command(*args, **kwargs)

    decorated: Callable[..., Any] = gathering
    if not of and "background" in inspect.signature(command).parameters:
        decorated = reader_options(decorated, of="background")
    for name, (flag, settings) in reversed(_OPTIONS.items()):
        names = prefixed(flag, of) if of else flag, f"{keyword}_{name}"
        decorated = click.option(*names, default=None, hidden=bool(of), **settings)(decorated)
    return decorated


def for_background(reading: dict[str, Any]) -> dict[str, Any]:
    """How ``read_data`` is to read ``--background``: by its own options, not those of DATA."""
    return {"of": "background", **reading.get("background", {})}


def prefixed(text: str, of: str) -> str:
    """The text with each of these options renamed for a second file."""
    return re.sub(rf"--(?=(no-)?({'|'.join(_OPTIONS).replace('_', '-')})\b)", f"--{of}-", text)
