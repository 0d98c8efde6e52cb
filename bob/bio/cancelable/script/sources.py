"""The options that find a data set, which inspect, extract and train share."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

import click

from ..errors import InputError, describe

DATABASES = {
    "cancelable-mobio-face": "MobioFaceDatabase",
    "cancelable-mobio-voice": "MobioVoiceDatabase",
    "sdumla": "SdumlaDatabase",
    "casia-thousand": "CasiaThousandDatabase",
}

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

directory_option = click.option(
    "--directory", type=_FOLDER, help="Your copy of the data set. [default: from `bob config`]"
)
annotations_option = click.option(
    "--annotations", type=_FOLDER, help="MOBIO faces: the .pos files, if not under --directory."
)


def selection_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that decide which samples are used."""
    options = (
        click.option(
            "--allow-incomplete",
            is_flag=True,
            help="Go on although files of the data set are missing.",
        ),
        click.option(
            "--unwrapped", type=_FOLDER, help="Iris: the irises as another tool has unwrapped them."
        ),
        click.option(
            "--exclude",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="Iris: a text file that names images to drop.",
        ),
    )
    for option in options:
        command = option(command)
    return command


def open_database(name: str, options: dict[str, Any]) -> Any:
    """One of the paper's databases with the options that are set, or any that Bob can load."""
    from .. import database

    given = {option: value for option, value in options.items() if value}
    kind = getattr(database, DATABASES[name]) if name in DATABASES else None
    if kind is None:
        loaded = load_resource(name, "database", {})
        if isinstance(loaded, database.FolderDatabase) and given.pop("allow_incomplete", False):
            loaded.allow_incomplete = True
    if unknown := given.keys() - (signature(kind).parameters if kind else ()):
        raise InputError(f"--{min(unknown).replace('_', '-')} does not apply to {name}.")
    return kind(**given) if kind else loaded


def load_resource(name: str, kind: str, context: dict[str, Any]) -> Any:
    """The ``database`` or ``pipeline`` of a Bob config word, resource or Python file."""
    from clapper.config import load, resource_keys

    group = "bob.bio.config" if name in resource_keys("bob.bio.config") else f"bob.bio.{kind}"
    try:
        return load([name], context, entry_point_group=group, attribute_name=kind)
    except InputError:
        raise
    except Exception as error:  # A config file may raise anything.
        raise InputError(f"Cannot load the {kind} {name}: {describe(error)}") from error
