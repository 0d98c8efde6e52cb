"""An image of an eye at one working size, without the lines that cameras leave along its border."""

from typing import NamedTuple

import cv2
import numpy as np

from .circles import Circle

WIDTH = 400


class EyeImage(NamedTuple):
    """The pixels, and the factor and the corner that lead back to those of the original."""

    pixels: np.ndarray
    factor: float
    corner: complex

    @classmethod
    def of(cls, image: np.ndarray) -> EyeImage | None:
        """None if an 8-bit grey image is too small or too narrow to show an iris."""
        rows, columns = _inside_border(image), _inside_border(image.T)
        image = image[rows, columns]
        height, width = image.shape
        if width < 100 or not 0.3 <= height / width <= 2:
            return None
        shrink = WIDTH / width
        method = cv2.INTER_AREA if shrink < 1 else cv2.INTER_CUBIC
        pixels = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=method)
        return cls(pixels, 1 / shrink, complex(columns.start, rows.start))

    def in_original(self, circle: Circle) -> Circle:
        return circle.scaled(self.factor, self.corner)

    def from_original(self, circle: Circle) -> Circle:
        return Circle.at(circle.centre - self.corner, circle.radius).scaled(1 / self.factor)


def disc(radius: float) -> np.ndarray:
    """A round element for morphology."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)


def _inside_border(image: np.ndarray) -> slice:
    """The rows without the outer 1.5%, whatever they hold, and without black bars of any width."""
    margin = 1 + len(image) // 66
    lit = np.flatnonzero((image > image.mean() / 4).mean(axis=1) > 0.1)
    return slice(lit[0] + margin, max(lit[-1] + 1 - margin, 0)) if len(lit) else slice(0, 0)
