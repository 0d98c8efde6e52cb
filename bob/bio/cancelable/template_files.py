"""Files of protected templates, and the check that two of them belong together."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ._runtime.files import PathLike, atomic
from .comparators import Comparator
from .embeddings import Embeddings
from .errors import InputError
from .keys import DERIVATION_VERSION, Key
from .protocol import key_ids
from .readers.containers import open_npz
from .readers.options import about
from .schemes.catalogue import Variant, installed_scheme

FORMAT = "bob.bio.cancelable templates"
FORMAT_VERSION = 1

_MUST_AGREE = {
    "scheme": "schemes",
    "features": "numbers of features",
    "settings": "parameters",
    "derivation": "versions of the key derivation",
    "key_fingerprint": "keys",
    "scenario": "scenarios",
    "centre": "centres",
}


@dataclass(frozen=True)
class TemplateFile:
    """Templates with their labels, and a header that says how they were made."""

    header: dict[str, Any]
    templates: np.ndarray = field(repr=False)
    subjects: np.ndarray = field(repr=False)
    samples: np.ndarray = field(repr=False)

    @classmethod
    def protect(
        cls,
        data: Embeddings,
        variant: Variant,
        key: Key,
        scenario: str = "normal",
        background: Embeddings | None = None,
    ) -> Self:
        """Protect a data set. ``background`` is needed if, and only if, the scheme is centred."""
        scheme = variant.build(key)
        if scheme.asymmetric:
            raise InputError(
                "asymmetric=true is for live probes, whose values are not protected and are never "
                "stored. Leave it out: the stored templates are the same."
            )
        if scheme.centre != (background is not None):
            raise InputError("centre=true and --background, of other persons, go together.")
        if background is not None:
            data.require_others(background)
            scheme.fit(background.vectors)
        templates = scheme.transform(data.vectors, key_ids(scenario, data.subjects, data.samples))
        header = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "derivation": DERIVATION_VERSION,
            "scheme": scheme.name,
            "parameters": variant.parameters,
            "settings": scheme.settings(data.vectors.shape[1]),
            "features": data.vectors.shape[1],
            "key_fingerprint": key.fingerprint,
            "scenario": scenario,
            "centre": hashlib.sha256(scheme.mean_).hexdigest()[:16] if scheme.centre else None,
        }
        return cls(header, templates, data.subjects, data.samples)

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` file that its owner alone can read."""
        arrays = vars(self) | {
            "header": json.dumps(self.header, default=lambda array: array.tolist())
        }
        with atomic(path, private=True) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what :meth:`save` wrote."""
        with about(Path(path)), open_npz(Path(path)) as arrays:
            if not arrays.keys() >= {"header", "templates", "subjects", "samples"}:
                raise InputError("it holds no templates; `bob bio cancelable protect` makes them.")
            header = json.loads(str(arrays["header"].load()))
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise InputError("its header is not that of a template file.")
            if header.get("version") != FORMAT_VERSION:
                raise InputError("it is a template file of a later release; upgrade the package.")
            file = cls(header, *(arrays[n].load() for n in ("templates", "subjects", "samples")))
            rows = file.templates.shape[:1]
            whole = header.keys() >= {*_MUST_AGREE, "parameters"} and file.templates.ndim == 2
            if not (whole and file.subjects.shape == file.samples.shape == rows):
                raise InputError("it is damaged: its header, labels and templates do not agree.")
        return file

    def comparator(self, own: Variant | None = None) -> Comparator:
        """The scheme's comparator, which needs no key. A file never names code to run."""
        name = self.header["scheme"]
        cls = installed_scheme(name) if own is None else own.cls
        if cls is None or cls.name != name:
            raise InputError(
                f"These templates are of the scheme {name!r}; give it with -s FILE.py."
            )
        return Variant(cls, self.header["parameters"]).build(Key.generate()).bulk_comparator()

    def require_match(self, other: "TemplateFile") -> None:
        """Refuse templates whose scores against these would mean nothing."""
        for name, what in _MUST_AGREE.items():
            if self.header.get(name) != other.header.get(name):
                raise InputError(
                    f"The files do not belong together: they were made with different {what}, "
                    f"{self.header.get(name)} and {other.header.get(name)}."
                )
