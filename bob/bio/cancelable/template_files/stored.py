"""Files of protected templates."""

import json
import secrets
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from .._runtime.files import PathLike, save_arrays
from .._runtime.outputs import Kind, has_arrays
from ..embeddings import Embeddings
from ..errors import MAX_FEATURES, InputError
from ..keys import Key
from ..readers.containers import open_npz
from ..readers.options import about
from ..scenarios import PER_SAMPLE, scenario_named
from ..schemes.catalogue import Variant
from ..system import Records, System
from ..system.provenance import FIELDS, Provenance
from ..testing import check_settings, check_system
from .impostors import require_closed

FORMAT = "bob.bio.cancelable templates"
FORMAT_VERSION = 2

_ARRAYS = ("templates", "subjects", "samples")
_TYPES = {
    str: ("scheme", "key_fingerprint", "scenario", "batch"),
    int: ("version", "derivation", "features"),
    dict: ("parameters", "settings"),
    bool: ("labelled",),
}

TEMPLATES = Kind("a template file", has_arrays("header", *_ARRAYS), precious=True)


@dataclass(frozen=True)
class TemplateFile:
    """Templates with their labels, and a header that says how they were made.

    ``extras`` holds the fitted state of a trained scheme, and the witness of a user's scheme.
    """

    header: dict[str, Any]
    templates: np.ndarray = field(repr=False)
    subjects: np.ndarray = field(repr=False)
    samples: np.ndarray = field(repr=False)
    extras: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def protect(
        cls,
        data: Embeddings,
        variant: Variant,
        key: Key,
        scenario: str = "normal",
        background: Embeddings | None = None,
    ) -> Self:
        """Protect a data set. ``background`` is needed if, and only if, the scheme is trained."""
        scheme, keys = variant.build(key), scenario_named(scenario)
        if scheme.needs_background != (background is not None):
            raise InputError(
                "--background, of other persons, goes with centre=true or a scheme that has a "
                "fit() of its own, and with no other."
            )
        if background is not None:
            data.require_others(background)
        system = System.fit(scheme, background, data.vectors.shape[1])
        if not variant.built_in:
            check_system(system, data.vectors)
            check_settings(system)
        require_closed(system, data)
        provenance = Provenance.of(system, variant)
        batch = f"{secrets.token_hex(16)}/" if keys == PER_SAMPLE else ""
        subjects = _as_spelt(data)
        records = system.enrol(data.vectors, keys.key_ids(subjects, batch))
        header = {"format": FORMAT, "version": FORMAT_VERSION} | provenance.header
        header |= {"scenario": scenario, "batch": batch, "labelled": data.labelled}
        return cls(header, records.values, subjects, data.samples, provenance.arrays())

    @property
    def provenance(self) -> Provenance:
        return Provenance.from_arrays(self.header, self.extras)

    @property
    def records(self) -> Records:
        """The templates with their key IDs."""
        scenario = scenario_named(self.header["scenario"])
        if scenario == PER_SAMPLE and self.header["version"] == 1:
            return Records(self.templates, self.samples)
        return Records(
            self.templates, scenario.key_ids(self.subjects, self.header.get("batch", ""))
        )

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` file that its owner alone can read."""
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        save_arrays(path, {"header": json.dumps(self.header)} | arrays | self.extras)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read what :meth:`save` wrote, in this or an earlier release."""
        with about(Path(path)), open_npz(Path(path)) as stored:
            if not stored.keys() >= {"header", *_ARRAYS}:
                raise InputError("it holds no templates; `cancelable protect` makes them.")
            header = json.loads(str(stored["header"].load()))
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise InputError("its header is not that of a template file.")
            for kind, fields in _TYPES.items():
                if wrong := [name for name in fields if type(header.get(name, kind())) is not kind]:
                    raise InputError(f"it is damaged: its {wrong[0]} is no {kind.__name__}.")
            if header.get("version") not in (1, FORMAT_VERSION):
                raise InputError("it is a template file of a later release; upgrade the package.")
            arrays = {name: array.load() for name, array in stored.items() if name != "header"}
            templates, subjects, samples = (arrays.pop(name) for name in _ARRAYS)
            whole = header.keys() >= {*FIELDS, "parameters", "scenario"}
            rows = templates.ndim == (1 if templates.dtype.names else 2)
            whole = whole and 0 < header["features"] <= MAX_FEATURES
            whole = whole and subjects.dtype.kind == samples.dtype.kind == "U"
            if not (whole and rows and subjects.shape == samples.shape == templates.shape[:1]):
                raise InputError("it is damaged: its header, labels and templates do not agree.")
        return cls(header, templates, subjects, samples, arrays)


def _as_spelt(data: Embeddings) -> np.ndarray:
    """The subjects as the file spells them, which is what stored templates' keys come from.

    A subject that the file spells in several ways gets one key, under its plain spelling.
    """
    spelt = data.spelt
    spellings = Counter(subject for subject, _ in set(zip(data.subjects, spelt, strict=True)))
    several = [subject for subject, count in spellings.items() if count > 1]
    return np.where(np.isin(data.subjects, several), data.subjects, spelt)
