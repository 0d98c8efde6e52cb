"""Finding users' attacks by the words that they type."""

import inspect
import os
import re
from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any

from ..errors import InputError
from ..schemes.catalogue import run_file
from .base import Attack
from .registry import BUILT_IN

ENTRY_POINT_GROUP = "bob.bio.cancelable.attack"


def own_attacks(words: Iterable[str | os.PathLike | type[Attack]]) -> tuple[type[Attack], ...]:
    """The attacks that Python files, names of entry points, or classes stand for."""
    kinds = tuple(dict.fromkeys(kind for word in words for kind in _classes(word)))
    taken = {kind.name for kind in BUILT_IN}
    for kind in kinds:
        if not (isinstance(kind.name, str) and re.fullmatch(r"[^\W\d]\w*", kind.name)):
            raise InputError(f"An attack's name is a word such as my_attack, not {kind.name!r}.")
        if kind.name in taken:
            raise InputError(f"The name {kind.name!r} is taken; give your attack another `name`.")
        taken.add(kind.name)
    return kinds


def _classes(word: Any) -> list[type[Attack]]:
    if _is_attack(word):
        return [word]
    if not isinstance(word, str | os.PathLike):
        raise InputError(f"An attack is a FILE.py, a name or a subclass of Attack, not {word!r}.")
    word = os.fspath(word)
    if word.endswith(".py"):
        found = [c for c in run_file(word).values() if _is_attack(c)]
        found = [c for c in found if c.__module__ == "user_config"]
    elif plugins := entry_points(group=ENTRY_POINT_GROUP, name=word):
        found = [c for plugin in plugins if _is_attack(c := plugin.load())]
    else:
        names = sorted(entry_points(group=ENTRY_POINT_GROUP).names)
        offer = f", or one of {', '.join(names)}" if names else ""
        raise InputError(f"There is no attack {word!r}. Name a FILE.py{offer}.")
    if not found:
        raise InputError(
            f"{word} defines no subclass of bob.bio.cancelable.attacks.Attack with an invert()."
        )
    return found


def _is_attack(thing: Any) -> bool:
    return (
        inspect.isclass(thing) and issubclass(thing, Attack) and thing.invert is not Attack.invert
    )
