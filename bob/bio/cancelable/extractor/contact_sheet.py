"""One page of eyes with their circles, to see whether an extraction can be trusted."""

import base64
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from tqdm import tqdm

from bob.pipelines import Sample

from .._runtime.compute import in_threads
from .._runtime.files import atomic
from .._runtime.outputs import Kind, starts_with
from ..acquisition.embedding import Failure, load
from .iris import unusable

CONTACT_SHEET = Kind(
    "a contact sheet",
    starts_with(rb'<!DOCTYPE html>\n<meta name="generator" content="bob.bio.cancelable contact'),
)

ACCEPTED = "accepted"
_SHOWN = 60
_SIDE = 320


class _Group(NamedTuple):
    """The images with one fate: a picture or None for some, and the names of the others."""

    fate: str
    size: int
    pictures: dict[str, str | None]
    others: list[str]


def select(samples: Sequence[Sample]) -> dict[str, str]:
    """Why each image that is unreadable, shows glasses or cannot be segmented is dropped."""
    with tqdm(total=len(samples), desc="Selecting", unit="image", disable=None) as progress:

        def reason(sample: Sample) -> str | None:
            progress.update()
            return unusable(sample)

        reasons = in_threads(reason, samples)
    return {sample.key: why for sample, why in zip(samples, reasons, strict=True) if why}


def write_contact_sheet(
    path: Path, samples: Sequence[Sample], dropped: Mapping[str, str]
) -> dict[str, int]:
    """Write the page, for its owner alone, and count the images of each fate.

    ``samples`` are all the eyes, and ``dropped`` gives the reasons of some by their keys.
    """
    fates: dict[str, list[Sample]] = defaultdict(list, {ACCEPTED: []})
    for sample in samples:
        reason = dropped.get(sample.key, ACCEPTED)
        # The rest of that reason names the file, and would make a group of each.
        fates["could not be loaded" if "not be loaded" in reason else reason].append(sample)
    groups = [_group(fate, own) for fate, own in fates.items()]
    template = Path(__file__).with_name("contact_sheet.html.j2").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True).render(groups=groups, total=len(samples))
    with atomic(path, private=True) as scratch:
        scratch.write_bytes(page.encode("utf-8", "backslashreplace"))
    return {group.fate: group.size for group in groups}


def _group(fate: str, samples: list[Sample]) -> _Group:
    rows = sorted(random.Random(0).sample(range(len(samples)), min(len(samples), _SHOWN)))
    shown = [samples[row] for row in rows]
    pictures = dict(zip((s.key for s in shown), in_threads(_picture, shown), strict=True))
    return _Group(fate, len(samples), pictures, [s.key for s in samples if s.key not in pictures])


def _picture(sample: Sample) -> str | None:
    """A small JPEG in base 64, with the circles if there are any."""
    import cv2

    from .segmentation import SegmentationError, find_iris
    from .unwrapping import as_grey

    if isinstance(loaded := load(sample), Failure):
        return None
    grey = as_grey(loaded.data)
    shrink = _SIDE / max(grey.shape)
    size = [max(1, round(side * shrink)) for side in grey.shape[::-1]]
    small = cv2.cvtColor(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), cv2.COLOR_GRAY2BGR)
    try:
        circles = [circle.scaled(shrink) for circle in find_iris(grey)]
    except SegmentationError:
        circles = []
    for circle, colour in zip(circles, [(0, 220, 255), (255, 200, 0)], strict=False):
        x, y, radius = (round(16 * length) for length in circle)
        cv2.circle(small, (x, y), radius, colour, 1, cv2.LINE_AA, shift=4)
    return base64.b64encode(cv2.imencode(".jpg", small)[1].tobytes()).decode()
