"""Paths that come from an argument or from `bob config`."""

from pathlib import Path

from clapper.rc import UserDefaults

from ..files import PathLike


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
