"""A user's own folder of SUBJECT/SAMPLE files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from bob.pipelines import Sample

from .._runtime.files import PathLike
from ..acquisition.media import RECORDINGS, view_image
from ..errors import InputError
from .base import PairedDatabase
from .folder import Record, as_sample
from .layout import label, list_samples, name_parts, require_distinct, subject_levels
from .mobio import RATE, read_audio


class SubjectFolders(PairedDatabase):
    """Images or recordings in a folder for each subject.

    A sample's ``key`` is its path in the folder. Its ``data`` is the image as a viewer shows it,
    or the recording at 16 kHz, which needs the ``voice`` extra.

    Parameters
    ----------
    directory
        The folder above the subjects.
    protocol, enrol
        See :class:`PairedDatabase`.
    subjects
        The level of the subjects' folders, counting from 1, where there are several levels.
        ``"1,2"`` reads ``PERSON/EYE/SAMPLE``.
    extensions
        Those of the samples' files. By default, those of images or of recordings.
    bit_depth
        How many bits of 16-bit pictures the camera uses.

    Attributes
    ----------
    dropped
        The reason for each image or recording that is no sample, by its path.
    name_parts
        Words that recur in the names of one subject's files, and may tell further subjects apart.
    ignored
        How many files of other kinds there are.
    """

    def __init__(
        self,
        directory: PathLike,
        protocol: str = "paper",
        *,
        enrol: int = 1,
        subjects: int | str | None = None,
        extensions: Sequence[str] = (),
        bit_depth: int | None = None,
    ) -> None:
        super().__init__(protocol, enrol)
        folder = Path(directory).expanduser()
        files, self.ignored = list_samples(folder, extensions)
        self.directory = folder.absolute()
        self.bit_depth = bit_depth
        self.name = self.directory.name
        levels = subject_levels(files, subjects)
        self._records = {f: _record(f, levels) for f in files if len(f.parts) > levels.stop}
        self.dropped = {
            label(file.parts): "in no subject's folder"
            for file in files
            if file not in self._records
        }
        if len(self.dropped) > len(self._records):
            raise InputError(
                f"Most files of {folder}, such as {min(self.dropped)}, are in no subject's "
                "folder. Lay them out as SUBJECT/SAMPLE."
            )
        require_distinct(record.subject_id for record in self._records.values())
        self.name_parts = name_parts({f: record.subject_id for f, record in self._records.items()})

    def background_model_samples(self) -> list[Sample]:
        return []

    def _evaluated(self, group: str) -> list[Sample]:
        return [
            as_sample(record, self.directory / file, read_audio, rate=RATE)
            if file.suffix.lower() in RECORDINGS
            else as_sample(
                record, self.directory / file, partial(view_image, bit_depth=self.bit_depth)
            )
            for file, record in self._records.items()
        ]


def _record(file: PurePosixPath, levels: range) -> Record:
    names = file.parts[levels.start : levels.stop]
    return Record(label(file.parts), label(names), label(names[:1]), "dev")
