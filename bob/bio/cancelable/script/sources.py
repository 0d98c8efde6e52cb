"""The options that find a data set, which inspect, extract and train share."""

from collections.abc import Callable
from functools import partial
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

_SOURCE = (
    "FOLDER, which comes before MODEL, must be a folder of SUBJECT/SAMPLE images or recordings, a "
    f"Python file that sets `database`, or a Bob database such as {', '.join(DATABASES)}."
)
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


def folder_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that say how a user's own folder is laid out."""
    command = click.option(
        "--extension",
        "extensions",
        metavar=".EXT",
        multiple=True,
        help="Take only such files; may be repeated. [default: all images, or all recordings]",
    )(command)
    return click.option(
        "--subjects",
        metavar="LEVEL",
        help="Which folder of each path is the subject, counting from 1; or 1,2 for PERSON/EYE.",
    )(command)


def open_database(name: str, options: dict[str, Any], prefer_folder: bool = False) -> Any:
    """One of the paper's databases, a folder, or any database that Bob can load.

    A folder that is named like one of Bob's databases is taken only with ``prefer_folder``.
    """
    from .. import database

    given = {option: value for option, value in options.items() if value}
    make: Any = getattr(database, DATABASES[name]) if name in DATABASES else None
    prefer_folder = prefer_folder and "directory" not in given
    if Path(name).is_dir() and (prefer_folder or not _is_resource(name, "database")):
        make = partial(database.SubjectFolders, name)
    elif make is None:
        if is_foreign(name, "database"):
            raise InputError(f"{_SOURCE} Unpack an archive first; embeddings go to `benchmark`.")
        loaded = load_resource(name, "database", {}, _SOURCE)
        if isinstance(loaded, database.FolderDatabase) and given.pop("allow_incomplete", False):
            loaded.allow_incomplete = True
    if unknown := given.keys() - (signature(make).parameters if make else ()):
        flag = min(unknown).replace("extensions", "extension").replace("_", "-")
        raise InputError(f"--{flag} does not apply to {name}.")
    return make(**given) if make else loaded


def load_resource(name: str, kind: str, context: dict[str, Any], advice: str) -> Any:
    """The ``database`` or ``pipeline`` of a Bob config word, resource or Python file."""
    from clapper.config import load, resource_keys

    group = "bob.bio.config" if name in resource_keys("bob.bio.config") else f"bob.bio.{kind}"
    try:
        return load([name], context, entry_point_group=group, attribute_name=kind)
    except InputError:
        raise
    except Exception as error:  # A config file may raise anything.
        unknown = not (Path(name.partition(":")[0]).exists() or _is_resource(name, kind))
        cause = "there is no such file, folder or resource." if unknown else describe(error)
        raise InputError(f"Cannot load the {kind} {name}: {cause}\n{advice}") from error


def is_foreign(name: str, kind: str) -> bool:
    """Whether a name is that of a folder, or of a file that Bob should not run as Python."""
    path = Path(name)
    other = path.is_dir() or (path.is_file() and path.suffix not in ("", ".py"))
    return other and not _is_resource(name, kind)


def _is_resource(name: str, kind: str) -> bool:
    from clapper.config import resource_keys

    return any(name in resource_keys(f"bob.bio.{group}") for group in ("config", kind))
