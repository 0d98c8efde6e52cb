"""Daugman's rubber sheet: the ring of the iris as a rectangle."""

import cv2
import numpy as np

from .circles import Circle, pixels_at

WIDTH, HEIGHT = 256, 64


def as_grey(image: np.ndarray) -> np.ndarray:
    """8-bit grey from an image in Bob's layout, which has its channels first."""
    image = np.asarray(image)
    if image.dtype == np.uint16:
        image = image / 257
    grey = image[:3].mean(axis=0) if image.ndim == 3 else image
    return np.clip(np.rint(grey, dtype=np.float32), 0, 255).astype(np.uint8)


def unwrap(image: np.ndarray, pupil: Circle, limbus: Circle) -> np.ndarray:
    """Rows run from the pupil outwards, and columns clockwise from three o'clock."""
    angles = np.linspace(0, 2 * np.pi, WIDTH, endpoint=False)
    share = (np.arange(HEIGHT)[:, None] + 0.5) / HEIGHT
    return pixels_at(image, (1 - share) * pupil.points(angles) + share * limbus.points(angles))


def enhance(strip: np.ndarray) -> np.ndarray:
    """An unwrapped iris at the standard size, with its contrast equalised locally (CLAHE)."""
    strip = cv2.resize(strip, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return cv2.createCLAHE(clipLimit=2.0, tileGridSize=(8, 2)).apply(strip)
