"""The faces and voices of MOBIO."""

import math
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from bob.pipelines import Sample

from .._runtime.files import PathLike
from .._runtime.settings import path_setting, setting
from ..acquisition.media import require_whole
from ..errors import InputError
from ..extractor.extras import require
from .folder import FolderDatabase, Record, as_sample
from .mobio_catalogue import recordings

_ANNOTATIONS = "bob.db.mobio.annotation_directory"
RATE = 16_000


class _Mobio(FolderDatabase):
    """The paper evaluates all 150 clients, so its protocol has no background samples.

    ``"enrol-probe"`` keeps MOBIO's own groups and its five enrolment recordings for each client.
    """

    note = "The paper's Table I gives 22,952 = 152 x 151 non-mated pairs, too many for 150 clients."

    def catalogue(self) -> list[Record]:
        pooled = self.protocol == "paper"
        return [
            Record(r.path, r.client, r.client, "dev" if pooled else r.group) for r in recordings()
        ]

    def groups(self) -> list[str]:
        return ["dev"] if self.protocol == "paper" else ["train", "dev", "eval"]

    def _enrolment(self, own: list[Sample]) -> list[Sample]:
        return [sample for sample in own if sample.key in self._enrolled_keys]

    @cached_property
    def _enrolled_keys(self) -> set[str]:
        return {recording.path for recording in recordings() if recording.purpose == "enroll"}


class MobioFaceDatabase(_Mobio):
    """MOBIO's still images, with their eye positions.

    Parameters
    ----------
    directory, protocol, allow_incomplete
        See :class:`FolderDatabase`.
    annotations
        The folder of the ``.pos`` files, if they are not under ``directory``.
    """

    name = "cancelable-mobio-face"
    setting = "bob.db.mobio.directory"

    def __init__(
        self,
        directory: PathLike | None = None,
        protocol: str = "paper",
        *,
        annotations: PathLike | None = None,
        allow_incomplete: bool = False,
    ) -> None:
        super().__init__(directory, protocol, allow_incomplete=allow_incomplete)
        self.annotations = path_setting(_ANNOTATIONS, annotations)
        self.annotation_type = "eyes-center"
        preferred = "." + (setting("bob.db.mobio.extension") or "png").lstrip(".").lower()
        self.extensions = (preferred, ".png", ".jpg")

    @cached_property
    def _positions(self) -> dict[str, Path]:
        remedy = f"bob config set {_ANNOTATIONS} DIR"
        return self._find(self.annotations or self.directory, [".pos"], remedy)

    def _lacks(self, key: str) -> list[str]:
        return super()._lacks(key) + ([] if key in self._positions else [f"{key}.pos"])

    def _sample(self, record: Record) -> Sample:
        eyes = partial(read_eyes, self._positions[record.key])
        return as_sample(record, self._files[record.key], delayed_attributes={"annotations": eyes})


class MobioVoiceDatabase(_Mobio):
    """MOBIO's audio at 16 kHz, as ``bob.bio.spear`` loads it. See :class:`FolderDatabase`."""

    name = "cancelable-mobio-voice"
    setting = "bob.db.mobio.audio.directory"
    extensions = (".wav",)

    def __init__(
        self,
        directory: PathLike | None = None,
        protocol: str = "paper",
        *,
        allow_incomplete: bool = False,
    ) -> None:
        # bob.bio.spear reads the same key from a file that `bob config` does not write.
        directory = directory or setting(self.setting) or setting(self.setting, "~/.bobrc")
        super().__init__(directory, protocol, allow_incomplete=allow_incomplete)

    def _sample(self, record: Record) -> Sample:
        return as_sample(record, self._files[record.key], read_audio, rate=RATE)


def read_eyes(path: Path) -> dict[str, tuple[float, float]]:
    """Bob's (y, x) eye positions from a ``.pos`` file: right x, right y, left x, left y."""
    line = path.read_text("utf-8-sig", errors="replace").strip().partition("\n")[0]
    try:
        right_x, right_y, left_x, left_y = map(float, line.split())
    except ValueError:
        raise InputError(
            f"{path} must begin with four numbers between spaces, in ASCII or UTF-8: "
            "the x and y of the right eye, then of the left."
        ) from None
    if not (math.isfinite(right_x + right_y + left_x + left_y) and right_x < left_x):
        raise InputError(f"{path} must give finite positions, the right eye's with the smaller x.")
    return {"reye": (right_y, right_x), "leye": (left_y, left_x)}


def read_audio(path: str) -> np.ndarray:
    """A whole recording at 16 kHz."""
    require_whole(path)
    require("voice")
    from bob.bio.spear.audio_processing import read

    return read(path, force_sample_rate=RATE)[0]
