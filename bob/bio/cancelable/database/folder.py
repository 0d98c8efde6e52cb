"""What the paper's four data sets share: a fixed catalogue, looked up in the user's folder."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from bob.pipelines import DelayedSample, Sample

from .._runtime.files import PathLike
from .._runtime.settings import path_setting
from ..errors import InputError
from .base import PairedDatabase
from .images import read_image
from .search import find_files

logger = logging.getLogger(__name__)


class Record(NamedTuple):
    """One sample of a complete copy. The key is its path without an extension."""

    key: str
    subject_id: str
    person_id: str
    group: str


class FolderDatabase(PairedDatabase):
    """A data set in the user's folder, which is first read when samples are asked for.

    Parameters
    ----------
    directory
        Any folder above the files; by default, the one that ``bob config`` names.
    protocol, enrol
        See :class:`PairedDatabase`.
    allow_incomplete
        Run on the files that are there, with a warning, where otherwise a missing file is an error.
    """

    name: ClassVar[str]
    setting: ClassVar[str]
    """The ``bob config`` key of the folder."""
    note: ClassVar[str]
    """What to know when comparing a copy's counts with the paper's."""
    extensions: tuple[str, ...]
    _depth = 1

    def __init__(
        self,
        directory: PathLike | None = None,
        protocol: str = "paper",
        *,
        enrol: int = 1,
        allow_incomplete: bool = False,
    ) -> None:
        super().__init__(protocol, enrol)
        self.directory = path_setting(self.setting, directory)
        self.allow_incomplete = allow_incomplete
        self._warned: set[tuple[str, ...]] = set()

    @abstractmethod
    def catalogue(self) -> list[Record]:
        """The samples of a complete copy, under the current protocol."""

    @property
    def source(self) -> str:
        return self.name if self.protocol == "paper" else ""

    def groups(self) -> list[str]:
        return ["train", "dev"]

    def background_model_samples(self) -> list[Sample]:
        return self._checked("train")

    def present(self, group: str) -> list[Record]:
        """The group's samples whose files are there. No file is opened."""
        return [r for r in self.catalogue() if r.group == group and not self._lacks(r.key)]

    def missing(self, group: str) -> list[str]:
        """The group's files that are not there."""
        return [name for r in self.catalogue() if r.group == group for name in self._lacks(r.key)]

    def _evaluated(self, group: str) -> list[Sample]:
        return self._checked(group)

    def _checked(self, group: str) -> list[Sample]:
        if missing := tuple(self.missing(group)):
            self._report(group, missing)
        return [self._sample(record) for record in self.present(group)]

    def _report(self, group: str, missing: tuple[str, ...]) -> None:
        problem = (
            f"The copy of {self.name} is incomplete: the group {group} lacks {len(missing):,} "
            f"of its files, such as {missing[0]}."
        )
        if not self.allow_incomplete:
            raise InputError(
                f"{problem} `cancelable inspect {self.name}` lists them. To run on the "
                "rest, add --allow-incomplete, or the word allow-incomplete in a Bob pipeline."
            )
        if missing not in self._warned:
            self._warned.add(missing)
            logger.warning("%s Its figures are not comparable with the paper's.", problem)

    def _lacks(self, key: str) -> list[str]:
        return [] if key in self._files else [key + self.extensions[0]]

    def _sample(self, record: Record) -> Sample:
        return as_sample(record, self._files[record.key])

    @cached_property
    def _files(self) -> dict[str, Path]:
        return self._find(self.directory, self.extensions, f"bob config set {self.setting} DIR")

    def _find(
        self, directory: Path | None, extensions: Sequence[str], remedy: str
    ) -> dict[str, Path]:
        if directory is None:
            raise InputError(
                f"No folder is set for {self.name}. Give --directory, or run: {remedy}"
            )
        keys = [record.key for record in self.catalogue()]
        if files := find_files(directory, keys, extensions, self._depth):
            return files
        raise InputError(
            f"{directory} holds no file of {self.name}, such as {keys[0]}{extensions[0]}. "
            f"Name the folder that does on the command line, or run: {remedy}"
        )


def as_sample(
    record: Record | Sample,
    path: Path,
    read: Callable[[str], Any] = read_image,
    **attributes: Any,
) -> Sample:
    """A sample with the record's labels, which reads its ``file`` when its data is asked for."""
    labels = {"key": record.key, "subject_id": record.subject_id, "person_id": record.person_id}
    return DelayedSample(
        partial(read, str(path)), file=str(path.absolute()), **labels, **attributes
    )
