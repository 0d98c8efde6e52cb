"""Iris segmentation on synthetic eyes: its time, and as a script its accuracy.

python -m speed.iris [EYES]
"""

import sys
import time
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from bob.bio.cancelable.extractor.glasses import shows_glasses, wears_glasses
from bob.bio.cancelable.extractor.segmentation import SegmentationError, find_iris
from tests.extractor.synthetic_eyes import STYLES, circle_error, render

from .timing import Row, best

_BUDGET = 0.1
_FIRST_SEED = 20_000


def segment() -> Iterator[Row]:
    """Finding both circles in one image, beside a budget of 100 ms."""
    for style in STYLES:
        images = [render(_FIRST_SEED + i, style=style)[0] for i in range(10)]
        yield style, float(np.median([best(partial(_circles, i)) for i in images])), _BUDGET


def _circles(image: np.ndarray) -> tuple | None:
    try:
        return find_iris(image)
    except SegmentationError:
        return None


def _accuracy(style: str, count: int) -> str:
    errors, seconds, flagged = np.full(count, np.nan), np.zeros(count), np.zeros(count)
    for i in range(count):
        image, *truth = render(_FIRST_SEED + i, style=style)
        start = time.process_time()
        found = _circles(image)
        seconds[i] = time.process_time() - start
        errors[i] = circle_error(found, truth) if found else np.nan
        flagged[i] = shows_glasses(image, found and found[1])
    worn = [
        wears_glasses(render(_FIRST_SEED + i, glasses=kind, style=style)[0])
        for i, kind in enumerate(["frame", "reflection"] * (count // 4))
    ]
    shares = {
        "within 3%": errors <= 0.03,
        "within 10%": errors <= 0.1,
        "further": errors > 0.1,
        "failed": np.isnan(errors),
        "flagged without glasses": flagged,
        "with": worn,
    }
    figures = ", ".join(f"{name} {np.mean(share):.1%}" for name, share in shares.items())
    return f"{style}: {figures}, {1e3 * np.median(seconds):.0f} ms"


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for name in STYLES:
        print(_accuracy(name, int(sys.argv[1]) if sys.argv[1:] else 1000), flush=True)
