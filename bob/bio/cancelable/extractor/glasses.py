"""Glasses in the image of an eye, by a lens's reflection or by a frame.

The two signs are those of Drozdowski et al. (2018). They are measured against the iris here, so
that they hold for any camera: lengths are in radii of the limbus, and places are from its centre.
"""

from collections.abc import Iterator
from contextlib import suppress

import cv2
import numpy as np

from .circles import Circle, log_brightness
from .eye_image import WIDTH, EyeImage, disc
from .segmentation import SegmentationError, find_iris

_RADIUS = 40
"""The image is scaled until the limbus has this radius in pixels."""
_EDGE = 0.17
"""The least change in log brightness, over a tenth of a radius, at either edge of a rim."""


def wears_glasses(image: np.ndarray) -> bool:
    """Whether an 8-bit grey image has a lens's large reflection or a frame's rim."""
    with suppress(SegmentationError):
        return shows_glasses(image, find_iris(image)[1])
    return shows_glasses(image, None)


def shows_glasses(image: np.ndarray, limbus: Circle | None) -> bool:
    """The same for an image that is segmented already; None if that failed."""
    if (eye := EyeImage.of(image)) is None:
        return False
    middle = Circle(WIDTH / 2, len(eye.pixels) / 2, WIDTH / 5)
    found = eye.from_original(limbus) if limbus else middle
    shrink = _RADIUS / found.radius
    pixels = cv2.resize(eye.pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    y, x = np.indices(pixels.shape)
    places = np.asarray(x + 1j * y - found.scaled(shrink).centre) / _RADIUS
    return _has_reflection(pixels, places) or _has_rim(pixels, places, limbus is not None)


def _has_reflection(pixels: np.ndarray, places: np.ndarray) -> bool:
    """A compact white spot, larger than a glint on the cornea, that ends sharply on most sides.

    Skin that is white with light fades away or goes on past a crease. A spot that is not round
    must stand out more where it could be sclera, or skin at the image's border.
    """
    white = max(0.92 * pixels.max(), 160)
    spots = cv2.morphologyEx((pixels > white).astype(np.uint8), cv2.MORPH_OPEN, disc(3))
    no_lines = cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, disc(3))
    for spot in _pieces(spots, 6):
        radius, centre = np.sqrt(spot.sum() / np.pi) / _RADIUS, places[spot].mean()
        distance = cv2.distanceTransform((~spot).astype(np.uint8), cv2.DIST_L2, 3) / _RADIUS
        around = no_lines[(distance > 0.08) & (distance < 0.2)]
        glint = 0.2 if abs(centre) < 0.6 else 0.13
        elongation = abs(places[spot] - centre).max() / radius
        if not around.size or not glint < radius < 1 or elongation > 2:
            continue
        on_iris = np.mean(abs(places[spot]) < 0.9) > 0.05
        may_be_sclera = abs(centre.imag) < 0.7 and abs(centre) < 2.2 and not on_iris
        cut_off = spot.sum() > spot[1:-1, 1:-1].sum()
        doubts = sum([may_be_sclera, cut_off]) if elongation > 1.25 else 0
        if np.percentile(around, 65 + 10 * doubts) < (0.88 - 0.12 * doubts) * pixels[spot].mean():
            return True
    return False


def _has_rim(pixels: np.ndarray, places: np.ndarray, located: bool) -> bool:
    """The long, sharp and smooth edge of a band.

    Well below the eye, nothing else is like that. Elsewhere the edge must cross the whole image,
    and be darker than a lower lid or smoother than a brow.
    """
    level = log_brightness(cv2.GaussianBlur(pixels, (0, 0), 1.5, sigmaY=0.6))
    for edge, change in _band_edges(level):
        points = places[edge]
        x, y = points.real, points.imag
        rough = np.std(y - np.polynomial.Polynomial.fit(x, y, 4)(x))
        nearest = points[abs(points).argmin()]
        crosses = np.ptp(x) * _RADIUS > 0.85 * pixels.shape[1]
        if nearest.imag < 0:
            found = crosses and nearest.imag < -1.5 and rough < 0.025 and abs(change) > 3 * _EDGE
        elif located and abs(nearest) > 1.4:
            found = rough < 0.08
        else:
            found = crosses and rough < 0.05 and change < -2 * _EDGE and nearest.imag > 0.5
        if found:
            return True
    return False


def _band_edges(level: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Edges at least as wide as the iris, with their change downwards.

    Each has an opposite edge close above or below, or else the image ends soon after it.
    """
    padded = np.pad(level, ((2, 2), (0, 0)), mode="edge")
    change = padded[4:] - padded[:-4]
    for sign in (1, -1):
        slope = sign * change
        crest = slope >= np.maximum(_EDGE, 0.85 * cv2.dilate(slope, np.ones((5, 1), np.uint8)))
        paired = cv2.erode(slope, np.ones((_RADIUS + 1, 1), np.uint8)) < -_EDGE
        paired[-_RADIUS // 2 :] |= change[-_RADIUS // 2 :] < -2 * _EDGE
        for edge in _pieces((crest & paired).astype(np.uint8), 2 * _RADIUS):
            yield edge, float(np.median(change[edge]))


def _pieces(mask: np.ndarray, width: int) -> Iterator[np.ndarray]:
    """The connected pieces of a mask that are at least so wide."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
    return (labels == 1 + i for i in np.flatnonzero(boxes[1:, cv2.CC_STAT_WIDTH] >= width))
