"""Reading an image file, whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import numpy as np
from PIL import Image, ImageFile

_lock = Lock()
_readers: list[bool] = []


def read_image(path: str) -> np.ndarray:
    """The pixels in Bob's layout: (height, width) if grey, or else (3, height, width).

    Bob tells Pillow to fill in the rest of a file that was cut short, which would let a damaged
    copy into a benchmark unnoticed.
    """
    with _strict(), Image.open(path) as file:
        if file.mode in ("L", "I;16"):
            return np.array(file)
        return np.array(file.convert("RGB")).transpose(2, 0, 1)


@contextmanager
def _strict() -> Iterator[None]:
    """Pillow has one setting for the process: the last thread to leave restores what it was."""
    with _lock:
        _readers.append(ImageFile.LOAD_TRUNCATED_IMAGES)
        ImageFile.LOAD_TRUNCATED_IMAGES = False
    try:
        yield
    finally:
        with _lock:
            ImageFile.LOAD_TRUNCATED_IMAGES = _readers.pop()
