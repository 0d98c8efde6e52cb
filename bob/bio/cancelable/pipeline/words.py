"""What the words of `bob bio pipeline simple` do to the variables of the config files before."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.base import clone

from .._runtime.bob_command import require_use
from .._runtime.settings import KEY_FILE, OURS, number_setting, path_setting
from ..database.words import only_listed
from ..errors import InputError, plain_errors
from ..keys import Key
from ..schemes import Scheme
from ..schemes.catalogue import Variant, one_variant, schemes_among
from .simple import ProtectedPipeline, protect_pipeline

type Names = dict[str, Any]


@plain_errors()
def named(word: str) -> Variant:
    """The scheme of a word such as ``"biohash:length=256"``, for the variable ``scheme``.

    Bob's command then stops unless ``own-scheme`` follows the file.
    """
    require_use(Scheme)
    return one_variant(word)


@plain_errors()
def add_scheme(names: Names, scheme: Any) -> ProtectedPipeline:
    """Protect the pipeline so far, or else the database's own embeddings.

    ``scheme`` is a word, a class, or an instance with its own key.
    """
    if not isinstance(scheme, Scheme):
        scheme = one_variant(scheme).build(_key(names))
    return protect_pipeline(names.get("pipeline"), scheme)


@plain_errors()
def add_own_scheme(names: Names) -> ProtectedPipeline | None:
    """As :func:`add_scheme`, for the variable ``scheme`` or else the one class that is defined."""
    if only_listed(names):
        return None
    found = [names["scheme"]] if "scheme" in names else schemes_among(names)
    if len(found) != 1:
        raise InputError(
            "own-scheme must follow a file that defines one subclass of Scheme, or sets `scheme`."
        )
    if isinstance(found[0], str):
        raise InputError(
            "`scheme` is only text, so the run would be unprotected if own-scheme were ever left "
            "out. Write `from bob.bio.cancelable.pipeline import named` and "
            f"`scheme = named({found[0]!r})`."
        )
    return add_scheme(names, found[0])


@plain_errors()
def change(names: Names, word: str, **changes: Any) -> ProtectedPipeline | None:
    """The protected pipeline with another scenario or cache, or with options of its scheme."""
    if only_listed(names):
        return None
    pipeline = names.get("pipeline")
    if not isinstance(pipeline, ProtectedPipeline):
        raise InputError(f"{word} must come after a scheme, as in: biohash {word}")
    if "scenario" in changes and pipeline.scenario not in ("normal", changes["scenario"]):
        raise InputError("Name one scenario: stolen-token or per-sample-keys.")
    if option := changes.pop("option", None):
        if option not in pipeline.scheme.get_params():
            raise InputError(f"{word} does not apply to {pipeline.scheme.name}.")
        changes["scheme"] = clone(pipeline.scheme).set_params(**{option: True})
        if hasattr(pipeline.scheme, "mean_"):
            changes["scheme"].mean_ = pipeline.scheme.mean_
    return replace(pipeline, **changes)


def cache_folder() -> Path:
    """Where `cache-embeddings` keeps them."""
    return path_setting(f"{OURS}.cache") or Path("embedding-cache")


def _key(names: Names) -> Key:
    """A config file's choice comes before that of `bob config`."""
    if "seed" in names and "key_file" not in names:
        return Key.from_seed(names["seed"])
    path = path_setting(KEY_FILE, names.get("key_file"))
    return Key.load(path) if path else Key.from_seed(number_setting(f"{OURS}.seed", 0))
