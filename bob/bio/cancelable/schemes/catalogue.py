"""Finding schemes by the words that users type, such as ``biohash:length=128,256``."""

import inspect
import json
import re
import runpy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from itertools import product
from pathlib import Path
from typing import Any

from ..errors import InputError, describe
from ..keys import Key
from . import BUILT_IN, CONTROLS, PAPER_SCHEMES, Scheme

ENTRY_POINT_GROUP = "bob.bio.cancelable.scheme"
MAX_VARIANTS = 1000

_BUILT_IN: dict[str, type[Scheme]] = {cls.name: cls for cls in (*BUILT_IN, *CONTROLS)}
# Reports take these names for the paper's schemes and for the controls.
_RESERVED = {cls.name: cls for cls in (*PAPER_SCHEMES, *CONTROLS)}
_SETS = {"paper": PAPER_SCHEMES, "all": BUILT_IN}
_SPEC = re.compile(r"(?P<target>.*?\.py(?=:|\Z)|[^:]*)(?P<settings>.*)", re.DOTALL)


@dataclass(frozen=True)
class Variant:
    """A scheme with some of its parameters set, and no key yet."""

    cls: type[Scheme]
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        """How tables name it, which is also how to ask for it."""
        settings = (f":{name}={_text(value)}" for name, value in sorted(self.parameters.items()))
        return self.cls.name + "".join(settings)

    @property
    def built_in(self) -> bool:
        return self.cls in _BUILT_IN.values()

    def build(self, key: Key) -> Scheme:
        return self.cls(key=key, **self.parameters)


def variants(specs: Iterable[str | type[Scheme] | Variant]) -> list[Variant]:
    """The different variants that some words or classes stand for.

    A word is a scheme's name, ``paper`` for its six, ``all``, or a Python file, and then any
    number of ``:PARAMETER=VALUE``. Values that commas separate make a sweep.

    >>> [variant.label for variant in variants(["biohash:length=64,128", "rand-hash"])]
    ['biohash:length=64', 'biohash:length=128', 'rand-hash']
    """
    found: dict[str, Variant] = {}
    for variant in (variant for spec in specs for variant in _expand(spec)):
        name = variant.cls.name
        if name == "unprotected" or _RESERVED.get(name, variant.cls) is not variant.cls:
            raise InputError(f"The name {name!r} is taken; give your class another `name`.")
        if not isinstance(name, str) or not name or ":" in name:
            raise InputError(f"A scheme's name must be text without a colon, not {name!r}.")
        if found.setdefault(variant.label, variant).cls is not variant.cls:
            raise InputError(f"Two schemes are named {name!r}; give one class another `name`.")
    return list(found.values())


def one_variant(spec: str | type[Scheme] | Variant) -> Variant:
    """As :func:`variants`, where a sweep makes no sense."""
    found = variants([spec])
    if len(found) > 1:
        raise InputError(f"Name one scheme, not {', '.join(v.label for v in found)}.")
    return found[0]


def installed_scheme(name: str) -> type[Scheme] | None:
    """The built-in scheme of that name, in any spelling, or the one that a package registers."""
    for known, cls in _BUILT_IN.items():
        if re.sub(r"[-_ ]", "", name).lower() == known.replace("-", ""):
            return cls
    for plugin in entry_points(group=ENTRY_POINT_GROUP, name=name):
        cls = plugin.load()
        if not (inspect.isclass(cls) and issubclass(cls, Scheme)):
            raise InputError(f"The entry point {name!r} is not a subclass of Scheme.")
        return cls
    return None


def run_file(path: str | Path) -> dict[str, Any]:
    """Run a user's Python file. Its classes travel to Dask workers, which need not see the file."""
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}.")
    try:
        return runpy.run_path(str(path), run_name="user_config")
    except Exception as error:
        raise InputError(f"{path} cannot be run: {describe(error)}") from error


def schemes_among(names: Mapping[str, Any]) -> list[type[Scheme]]:
    """The schemes that a user's file defines, but for unfinished bases of the others."""
    classes = [value for value in names.values() if inspect.isclass(value)]
    own = [cls for cls in classes if issubclass(cls, Scheme) and cls.__module__ == "user_config"]
    bases = {base for cls in own for base in cls.__mro__[1:]}
    unfinished = {cls for cls in own if cls.draw is Scheme.draw or cls.apply is Scheme.apply}
    return list(dict.fromkeys(cls for cls in own if cls not in bases & unfinished))


def _expand(spec: str | type[Scheme] | Variant) -> list[Variant]:
    if isinstance(spec, Variant):
        return [spec]
    if inspect.isclass(spec) and issubclass(spec, Scheme):
        return [Variant(spec)]
    match = _SPEC.fullmatch(spec.strip()) if isinstance(spec, str) else None
    if match is None:
        raise InputError(f"A scheme is a name or a subclass of Scheme, not {spec!r}.")
    sweep = dict(map(_setting, match["settings"].split(":")[1:]))
    classes = _classes(match["target"])
    for cls in classes:
        known = [name for name in cls._get_param_names() if name != "key"]
        for name in sweep.keys() - set(known):
            offer = f"it has {', '.join(known)}" if known else "it has none"
            raise InputError(f"{cls.name} has no parameter {name!r}; {offer}.")
    found: list[Variant] = []
    for cls in classes:
        for values in product(*sweep.values()):
            found.append(Variant(cls, dict(zip(sweep, values, strict=True))))
            if len(found) > MAX_VARIANTS:
                raise InputError(f"A sweep has {MAX_VARIANTS:,} variants at most.")
    return found


def _classes(target: str) -> list[type[Scheme]]:
    if target.endswith(".py"):
        classes = schemes_among(run_file(target))
        if not classes:
            raise InputError(f"{target} defines no subclass of bob.bio.cancelable.Scheme.")
        return classes
    if target.lower() in _SETS:
        return list(_SETS[target.lower()])
    cls = installed_scheme(target)
    if cls is None:
        names = ", ".join([*_BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names)])
        raise InputError(
            f"There is no scheme {target!r}. Name a FILE.py, paper, all, or one of {names}."
        )
    return [cls]


def _setting(text: str) -> tuple[str, list[Any]]:
    name, _, values = text.partition("=")
    if not values.strip():
        raise InputError(f"Write a parameter as NAME=VALUE, such as length=128, not {text!r}.")
    # Commas inside brackets belong to a list.
    return name.strip().replace("-", "_"), list(map(_value, re.split(r",(?![^\[]*\])", values)))


def _value(text: str) -> Any:
    word = text.strip()
    try:
        return json.loads("null" if word == "None" else word.lower() if word.isalpha() else word)
    except ValueError:
        return word


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
