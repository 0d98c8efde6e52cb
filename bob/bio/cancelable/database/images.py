"""Reading an image of the paper's data sets, whole or not at all."""

import numpy as np
from PIL import Image

from ..acquisition.media import strict


def read_image(path: str) -> np.ndarray:
    """The stored pixels in Bob's layout: (height, width) if grey, or else (3, height, width)."""
    with strict(), Image.open(path) as file:
        if file.mode in ("L", "I;16"):
            return np.array(file)
        return np.array(file.convert("RGB")).transpose(2, 0, 1)
