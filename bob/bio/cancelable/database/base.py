"""The two protocols that every database of this package offers."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

import numpy as np

from bob.bio.base.pipelines import Database
from bob.pipelines import Sample, SampleSet

from ..errors import InputError
from ..protocol import Pairs

PROTOCOLS = ("paper", "enrol-probe")

_UNSAFE = re.compile(r"[%\\\s\x00-\x1f]|\A[/=+@-]|(?<=\.)\.|(?<=/)/|(?<![^/])\.(?=/)")


class PairedDatabase(Database):
    """A database whose protocols follow from a list of labelled samples.

    Every sample has a unique ``key``, a ``subject_id`` and a ``person_id``. Two subjects with one
    ``person_id`` are never compared.

    Parameters
    ----------
    protocol
        ``"paper"`` scores each pair of :class:`~bob.bio.cancelable.protocol.Pairs` once, in the
        group ``dev``. ``"enrol-probe"`` enrols each subject's first samples as one template, and
        scores every other sample against all templates.
    enrol
        How many samples of each subject ``"enrol-probe"`` enrols.
    """

    def __init__(self, protocol: str = "paper", enrol: int = 1) -> None:
        if protocol not in PROTOCOLS:
            raise InputError(f"protocol must be 'paper' or 'enrol-probe', not {protocol!r}.")
        if enrol < 1:
            raise InputError(f"enrol must be at least 1, not {enrol}.")
        super().__init__(protocol=protocol)
        self.enrol = enrol

    @abstractmethod
    def _evaluated(self, group: str) -> list[Sample]:
        """The samples of ``dev`` or ``eval``, each subject's in the order of their capture."""

    @property
    def source(self) -> str:
        """The name under which the report looks up published figures, or empty."""
        return ""

    def protocols(self) -> list[str]:
        return list(PROTOCOLS)

    def groups(self) -> list[str]:
        return ["dev"]

    def all_samples(self, groups: str | Sequence[str] | None = None) -> list[Sample]:
        """The samples of the given groups; ``train`` holds the background samples."""
        if groups is None:
            groups = ["train", *self._scored_groups()]
        return [
            sample
            for group in ([groups] if isinstance(groups, str) else groups)
            for sample in (
                self.background_model_samples() if group == "train" else self._samples(group)
            )
        ]

    @property
    def probes_are_references(self) -> bool:
        """Whether every probe's sample is among the references too."""
        return self.protocol == "paper"

    def references(self, group: str = "dev") -> list[SampleSet]:
        samples = self._samples(group)
        if self.protocol == "paper":
            return [_template(sample.key, [sample]) for sample in samples]
        return [_template(name, own) for name, own in self._enrolled(samples).items()]

    def probes(self, group: str = "dev") -> list[SampleSet]:
        samples = self._samples(group)
        if not samples:
            return []
        if self.protocol == "paper":
            return _paired_probes(samples, self._partners(samples))
        return self._left_over(samples)

    def _partners(self, samples: list[Sample]) -> Iterable[np.ndarray]:
        """For each sample in turn, the places of the references that it meets as a probe."""
        return pairs_of(samples).earlier_partners()

    def _scored_groups(self) -> list[str]:
        return [group for group in self.groups() if group != "train"]

    def _samples(self, group: str) -> list[Sample]:
        return self._evaluated(group) if group in self._scored_groups() else []

    def _enrolment(self, own: list[Sample]) -> list[Sample]:
        """Which of one subject's samples are enrolled."""
        return own[: self.enrol]

    def _enrolled(self, samples: list[Sample]) -> dict[str, list[Sample]]:
        chosen = {name: self._enrolment(own) for name, own in by_subject(samples).items()}
        return {name: own for name, own in chosen.items() if own}

    def _left_over(self, samples: list[Sample]) -> list[SampleSet]:
        enrolled = self._enrolled(samples)
        used = {sample.key for own in enrolled.values() for sample in own}
        templates = [(_as_id(name), name, own[0].person_id) for name, own in enrolled.items()]
        probes = []
        for name, own in by_subject(samples).items():
            person = own[0].person_id
            rivals = [
                id_ for id_, subject, owner in templates if subject == name or owner != person
            ]
            probes += [_template(s.key, [s], references=rivals) for s in own if s.key not in used]
        return probes


def by_subject(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    """Each subject's samples, in the order given."""
    grouped = defaultdict(list)
    for sample in samples:
        grouped[sample.subject_id].append(sample)
    return dict(grouped)


def pairs_of(samples: Sequence[Any]) -> Pairs:
    """The paper's pairs among the samples."""
    return Pairs([s.subject_id for s in samples], [s.person_id for s in samples])


def _paired_probes(samples: list[Sample], partners: Iterable[np.ndarray]) -> list[SampleSet]:
    # An object array, so that a million references share the strings of the samples.
    ids = np.array([_as_id(sample.key) for sample in samples], dtype=object)
    return [
        _template(sample.key, [sample], references=ids[own].tolist())
        for sample, own in zip(samples, partners, strict=True)
        if len(own)
    ]


def _template(label: str, samples: list[Sample], **attributes: object) -> SampleSet:
    id_ = _as_id(label)
    return SampleSet(
        samples, key=id_, template_id=id_, subject_id=samples[0].subject_id, **attributes
    )


def _as_id(label: str) -> str:
    """Percent-encode what is unsafe in a template ID, which Bob uses as a path and a cell."""
    return _UNSAFE.sub(lambda m: {".": "%2E", "-": "%2D"}.get(m[0], quote(m[0], safe="")), label)
