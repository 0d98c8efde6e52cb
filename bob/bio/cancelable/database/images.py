"""Reading an image file, whole or not at all."""

from threading import Lock
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageFile

_SETTING = Lock()


def read_image(path: str) -> np.ndarray:
    """The pixels in Bob's layout: (height, width) if grey, or else (3, height, width).

    Bob tells Pillow to fill in the rest of a file that was cut short, which would let a damaged
    copy into a benchmark unnoticed.
    """
    with (
        _SETTING,
        patch.object(ImageFile, "LOAD_TRUNCATED_IMAGES", False),
        Image.open(path) as file,
    ):
        if file.mode in ("L", "I;16"):
            return np.array(file)
        return np.array(file.convert("RGB")).transpose(2, 0, 1)
