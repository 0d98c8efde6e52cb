"""This package's entries in `bob config`."""

from typing import Any

from clapper.rc import UserDefaults

PREFIX = "bob.bio.cancelable."


def setting(name: str, default: Any = None) -> Any:
    """The value of ``bob config get bob.bio.cancelable.NAME``."""
    return UserDefaults("bobrc.toml").get(PREFIX + name, default)
