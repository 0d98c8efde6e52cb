"""Scoring a file of templates against other templates, or against embeddings."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._runtime.files import PathLike
from ..comparators import Sides
from ..embeddings import Embeddings
from ..errors import InputError
from ..keys import Key
from ..labels import canonical_label
from ..protocol import every_pair
from ..scenarios import NORMAL, STOLEN
from ..schemes.catalogue import Variant
from ..scoring import score_files, scored
from ..system import System
from ..system.kinds import MissingKey
from ..system.provenance import mismatch
from .stored import TemplateFile

_AS_EMBEDDINGS = "Give the probes as embeddings, with --key"
_UNLABELLED = "A file without subjects has no mated pair."


class Comparison(NamedTuple):
    """Two sides with their labels. If they are ``one_file``, each pair is scored once."""

    sides: Sides
    references: score_files.Columns
    probes: score_files.Columns
    one_file: bool = False
    note: str = ""

    def write(self, path: PathLike) -> int:
        """Write a score file, and return the number of scores."""
        m, n = len(self.sides.references), len(self.sides.probes)
        score_files.check_size(m * (m - 1) // 2 if self.one_file else m * n)
        scores = scored(self.sides, every_pair(m, n, self.one_file))
        return score_files.write_scores(path, self.references, self.probes, scores)


def with_embeddings(
    stored: TemplateFile,
    data: Embeddings,
    key: Key,
    own: Variant | None = None,
    background: Embeddings | None = None,
) -> Comparison:
    """Each embedding under the key of each reference. ``own`` is a user's scheme."""
    provenance, d = stored.provenance, data.vectors.shape[1]
    if d != stored.header["features"]:
        raise mismatch(f"different numbers of features, {stored.header['features']} and {d}")
    if (stored.header["centre"] is not None and not provenance.state) != (background is not None):
        raise InputError(
            "--background goes with a centred file of version 1, which does not hold its centre, "
            "and with no other."
        )
    if background is not None:
        fitted = System.fit(provenance.variant(own).build(key), background, d)
        provenance = replace(provenance, state=fitted.state())
    sides = provenance.system(key, own).claimed_sides(stored.records, data.vectors)
    labelled = data.labelled and stored.header.get("labelled", True)
    columns = (_columns(stored, labelled, "reference"), _columns(data, labelled, "probe"))
    return Comparison(sides, *columns, note="" if labelled else _UNLABELLED)


def with_templates(
    stored: TemplateFile,
    others: TemplateFile,
    key: Callable[[], Key],
    own: Variant | None = None,
    own_keys: bool = False,
) -> Comparison:
    """Templates as they are. ``key`` is called only if the scheme's comparison needs it."""
    stored.provenance.require_same(others.provenance)
    scenario = stored.header["scenario"]
    if scenario != others.header["scenario"]:
        raise mismatch(f"different scenarios, {scenario} and {others.header['scenario']}")
    system = _keyless(stored, own)
    if system.info.live_probes:
        raise InputError(f"A probe of {system.scheme.name} is no template. {_AS_EMBEDDINGS}.")
    if scenario == NORMAL.name:
        _require_claimed_keys(stored, others, own_keys)
    if system.info.keyed:
        system = stored.provenance.system(key(), own)
    else:
        system = system.anew(MissingKey(f"{_AS_EMBEDDINGS}."))
    # Version 1 numbered the rows of a file without subjects, and did not say so.
    numbered = all(_only_numbered(file) for file in (stored, others))
    labelled = not numbered and all(f.header.get("labelled", True) for f in (stored, others))
    one_file = stored is others
    references = _columns(stored, labelled, "reference")
    probes = references if one_file else _columns(others, labelled, "probe")
    sides = system.sides(stored.records, others.records)
    return Comparison(sides, references, probes, one_file, "" if labelled else _UNLABELLED)


def _keyless(stored: TemplateFile, own: Variant | None) -> System:
    """The system under a public key, which shows what kind it is."""
    provenance = stored.provenance
    variant = provenance.variant(own)
    if stored.header["centre"] is not None and not provenance.state:
        variant = replace(variant, parameters=variant.parameters | {"centre": False})
    scheme = variant.build(Key.from_seed(0))
    return System.restore(scheme, stored.header["features"], provenance.state)


def _require_claimed_keys(stored: TemplateFile, others: TemplateFile, own_keys: bool) -> None:
    spellings: dict[str, str] = {}
    for label in sorted({*stored.subjects.tolist(), *others.subjects.tolist()}):
        if (other := spellings.setdefault(canonical_label(label), label)) != label:
            raise InputError(
                f"One subject is stored as {other!a} and as {label!a}, under two keys. "
                f"{_AS_EMBEDDINGS}."
            )
    if len(spellings) > 1 and not own_keys:
        raise InputError(
            "Each template is under its own subject's key, so the keys alone would tell impostors "
            f"apart. {_AS_EMBEDDINGS}, to score each under the key that it claims; or ask for the "
            "paper's normal scenario with --own-keys."
        )


def _only_numbered(file: TemplateFile) -> bool:
    first = file.header["version"] == 1 and file.header["scenario"] == STOLEN.name
    return first and np.array_equal(file.subjects, np.arange(len(file.subjects)).astype(str))


def _columns(rows: TemplateFile | Embeddings, labelled: bool, side: str) -> score_files.Columns:
    """Without subjects on both sides, no label of one side may equal one of the other."""
    subjects = np.array([canonical_label(label) for label in rows.subjects.tolist()])
    return score_files.columns(
        rows.samples, subjects if labelled else np.char.add(f"{side}-", subjects)
    )
