"""Entries of `bob config`."""

from pathlib import Path

from clapper.rc import UserDefaults

from ..errors import InputError
from .files import PathLike

OURS = "bob.bio.cancelable"
KEY_FILE = f"{OURS}.key_file"


def setting(key: str, file: str = "bobrc.toml") -> str | None:
    """The text that ``bob config`` holds under a key, if any."""
    value = UserDefaults(file).get(key)
    return None if value in (None, "") else str(value)


def path_setting(key: str, given: PathLike | None = None) -> Path | None:
    """The given path, or else the configured one; absolute, so that workers find it too."""
    path = setting(key) if given is None else given
    if path is None:
        return None
    # An absolute Path comes back as the same object, which sklearn's clone insists on.
    return (path if isinstance(path, Path) else Path(path)).expanduser().absolute()


def number_setting(key: str, default: int) -> int:
    """The configured whole number, or the default."""
    text = setting(key) or str(default)
    if not text.isdecimal():
        raise InputError(f"{key} in `bob config` must be a whole number, not {text!r}.")
    return int(text)
