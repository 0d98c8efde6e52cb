"""CASIA-Iris-Thousand, and the paper's selection of its images."""

import re
from functools import cached_property
from itertools import product
from pathlib import Path

from tqdm import tqdm

from bob.pipelines import Sample

from .._runtime.compute import in_threads
from .._runtime.files import PathLike
from .._runtime.settings import path_setting
from ..errors import InputError
from ..extractor.extras import require
from ..extractor.iris import UNWRAPPED, unusable
from .base import by_subject
from .folder import FolderDatabase, Record, as_sample

_TRAINING_PERSONS = 750
_IMAGES_KEPT = 6
_NAME = re.compile(r"(?<![A-Z0-9])S5(\d{3})([LR])0\d(?!\d)")


class CasiaThousandDatabase(FolderDatabase):
    """CASIA-Iris-Thousand: persons 000 to 749 train, and 750 to 999 are evaluated.

    Each eye is a subject, and is never compared with the person's other eye. An evaluated eye
    keeps its first six images that show no glasses and can be segmented, or is dropped if it has
    fewer. :attr:`dropped` gives the reasons.

    Parameters
    ----------
    directory, protocol, enrol, allow_incomplete
        See :class:`FolderDatabase`.
    exclude
        A text file that names further images to drop, such as ``S5750L03``.
    unwrapped
        A folder of irises that another tool has unwrapped, named as their originals. Samples then
        hold these, and an image that has none counts as a failed segmentation. Without a
        ``directory`` of originals, nothing is checked for glasses.
    """

    name = "casia-thousand"
    setting = "bob.db.casia_thousand.directory"
    extensions = (".jpg",)
    note = (
        "This copy is counted before selection, as no image was decoded. The paper's counts are "
        "after it: six images an eye, without glasses or a failed segmentation. Its Table I counts "
        "ordered pairs, which are twice these."
    )

    def __init__(
        self,
        directory: PathLike | None = None,
        protocol: str = "paper",
        *,
        enrol: int = 1,
        exclude: PathLike | None = None,
        unwrapped: PathLike | None = None,
        allow_incomplete: bool = False,
    ) -> None:
        super().__init__(directory, protocol, enrol=enrol, allow_incomplete=allow_incomplete)
        self.exclude = path_setting("bob.db.casia_thousand.exclude", exclude)
        self.unwrapped = path_setting("bob.db.casia_thousand.unwrapped", unwrapped)
        self.annotation_type = UNWRAPPED if self.unwrapped else None

    def catalogue(self) -> list[Record]:
        return [
            Record(
                f"{person:03}/{side}/S5{person:03}{side}{image:02}",
                f"{person:03}/{side}",
                f"{person:03}",
                "train" if person < _TRAINING_PERSONS else "dev",
            )
            for person, side, image in product(range(1000), "LR", range(10))
        ]

    def candidates(self) -> list[Sample]:
        """The images of the evaluated persons, before the selection."""
        return self._checked("dev")

    @cached_property
    def dropped(self) -> dict[str, str]:
        """Why each image of the evaluated persons was left out, by its key."""
        eyes = list(by_subject(self.candidates()).values())
        if self.directory:
            require("iris")
        with tqdm(total=len(eyes), desc="Selecting", unit="eye", disable=None) as progress:

            def select(eye: list[Sample]) -> dict[str, str]:
                reasons = self._select(eye)
                progress.update()
                return reasons

            return {key: why for eye in in_threads(select, eyes) for key, why in eye.items()}

    def background_model_samples(self) -> list[Sample]:
        return [sample for sample in self._checked("train") if not self._ruled_out(sample.key)]

    def _evaluated(self, group: str) -> list[Sample]:
        kept = [sample for sample in self._checked(group) if sample.key not in self.dropped]
        if not kept and self.dropped:
            key, reason = next(iter(self.dropped.items()))
            raise InputError(f"No eye of {self.name} has six usable images; {key}: {reason}.")
        return kept

    def _select(self, eye: list[Sample]) -> dict[str, str]:
        reasons: dict[str, str] = {}
        kept: list[str] = []
        for sample in eye:
            if len(kept) == _IMAGES_KEPT:
                reasons[sample.key] = "comes after the eye's first six usable images"
            elif fault := self._ruled_out(sample.key) or self._fault(sample):
                reasons[sample.key] = fault
            else:
                kept.append(sample.key)
        if len(kept) < _IMAGES_KEPT:
            reasons |= dict.fromkeys(kept, "the eye has fewer than six usable images")
        return dict(sorted(reasons.items()))

    def _ruled_out(self, key: str) -> str | None:
        if key in self._excluded:
            return "on the exclusion list"
        if self.unwrapped and key not in self._unwrapped:
            return "segmentation failed: there is no unwrapped image"
        return None

    def _fault(self, sample: Sample) -> str | None:
        if not self.directory:
            return None
        return unusable(as_sample(sample, self._files[sample.key]), segment=not self.unwrapped)

    def _sample(self, record: Record) -> Sample:
        return as_sample(record, self._unwrapped.get(record.key) or self._files[record.key])

    @cached_property
    def _files(self) -> dict[str, Path]:
        return self._unwrapped if self.unwrapped and not self.directory else super()._files

    @cached_property
    def _unwrapped(self) -> dict[str, Path]:
        if not self.unwrapped:
            return {}
        remedy = "bob config set bob.db.casia_thousand.unwrapped DIR"
        return self._find(self.unwrapped, (".png", ".bmp", ".tiff", ".pgm", ".jpg"), remedy)

    @cached_property
    def _excluded(self) -> set[str]:
        return read_exclusions(self.exclude) if self.exclude else set()


def read_exclusions(path: Path) -> set[str]:
    """The keys of the images that a list names, with or without folders and extensions.

    Comments after ``#`` are skipped, as are lines with no digit, such as a header.
    """
    keys = set()
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        text = line.partition("#")[0].upper()
        named = {f"{match[1]}/{match[2]}/{match[0]}" for match in _NAME.finditer(text)}
        if "\0" in text or (not named and re.search(r"\d", text)):
            raise InputError(
                f"Line {number} of {path} names no image. Write names such as S5750L03, "
                "in ASCII or UTF-8."
            )
        keys |= named
    return keys
