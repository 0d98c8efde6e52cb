"""Finding the pupil and the limbus in a near-infrared image of an eye.

Dark discs are the candidates for the pupil. Around each, Daugman's search finds the circle along
which the brightness rises most, and a circle is then fitted to the edge points near that one, so
that eyelids and lashes drop out. Points are complex numbers x + iy. Lengths are in pixels of an
image 640 wide, to which others are scaled.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

_WIDTH, _MIN_WIDTH = 640, 160
_PUPIL_RADII = (16, 84)
_LIMBUS_RADII = (65, 165)
_COARSE = 4
"""Candidates are sought in an image this many times smaller."""
_CANDIDATES = 6
_ON_CIRCLE = 1.5
"""How far an edge point may lie from its circle."""
_SLANT = 2.5
"""An edge counts if it is this many times steeper along a ray than across it."""

_ALL_ROUND = np.linspace(0, 2 * np.pi, 96, endpoint=False)
_RIGHT_SIDE = np.radians(np.linspace(-50, 80, 64))  # The upper lid hides more than the lower.
_SIDES = np.concatenate([_RIGHT_SIDE, np.pi - _RIGHT_SIDE])


class SegmentationError(ValueError):
    """The image shows no iris that could be found."""

    def __init__(self, part: str) -> None:
        super().__init__(f"segmentation failed: no {part} was found")


class Circle(NamedTuple):
    """A centre, counted from the top left pixel, and a radius."""

    x: float
    y: float
    radius: float

    @property
    def centre(self) -> complex:
        return complex(self.x, self.y)

    def points(self, angles: np.ndarray) -> np.ndarray:
        return self.centre + self.radius * np.exp(1j * angles)


class _Boundary(NamedTuple):
    """How to look for one of the two circles."""

    name: str
    angles: np.ndarray
    blur: float
    faint: float
    """The least rise in log brightness from one pixel to the next that counts as an edge."""
    strong: float
    """No edge counts for more than this, or a short bright one would beat a long faint one."""
    support: float
    """The least share of the rays, on the left and on the right, with an edge on the circle."""
    pull: float = 0
    """How many edge points the expected centre is worth, which matters where lids hide most."""


_PUPIL = _Boundary("pupil", _ALL_ROUND, blur=1.2, faint=0.015, strong=0.06, support=0.45)
_LIMBUS = _Boundary("limbus", _SIDES, blur=2.5, faint=0.004, strong=0.015, support=0.22, pull=0.5)


def find_iris(image: np.ndarray) -> tuple[Circle, Circle]:
    """The pupil and the limbus of an 8-bit grey image.

    Raises
    ------
    SegmentationError
        If either circle has too little of an edge along it.
    """
    scale = image.shape[1] / _WIDTH
    if image.shape[1] < _MIN_WIDTH or not 0.4 <= image.shape[0] / image.shape[1] <= 2:
        raise SegmentationError("eye")
    smooth = cv2.medianBlur(cv2.resize(image, None, fx=1 / scale, fy=1 / scale), 3)
    no_glints = _log(cv2.morphologyEx(_without_glints(smooth), cv2.MORPH_CLOSE, _disc(2)))
    no_lashes = _log(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, _disc(3)))
    inner, outer = _gradient(no_glints, _PUPIL), _gradient(no_lashes, _LIMBUS)
    failures = []
    for guess in _dark_discs(no_glints):
        try:
            circles = _circles_around(guess, inner, outer)
        except SegmentationError as failure:
            failures.append(failure)
            continue
        pupil, limbus = (
            Circle((x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5, radius * scale)
            for x, y, radius in circles
        )
        return pupil, limbus
    raise failures[0]


def pixels_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The image's values at a matrix of points, interpolated."""
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _without_glints(image: np.ndarray) -> np.ndarray:
    """Fill in the small spots that are far brighter than their surroundings."""
    opened = cv2.morphologyEx(image, cv2.MORPH_OPEN, np.ones((21, 21), np.uint8))
    glints = cv2.dilate((_log(image) - _log(opened) > 0.7).astype(np.uint8), _disc(2))
    return np.where(glints, opened, image)


def _log(image: np.ndarray) -> np.ndarray:
    """In log brightness, contrast does not depend on the lighting."""
    return np.log(image.astype(np.float32) + 16)


def _gradient(image: np.ndarray, boundary: _Boundary) -> np.ndarray:
    """The slopes along x and y, as two channels."""
    return np.dstack(np.gradient(cv2.GaussianBlur(image, (0, 0), boundary.blur), axis=(1, 0)))


@cache
def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def _dark_discs(clean: np.ndarray) -> Iterator[Circle]:
    """The discs that are darkest against their left, their right and what is below, best first."""
    small = cv2.resize(clean, None, fx=1 / _COARSE, fy=1 / _COARSE, interpolation=cv2.INTER_AREA)
    radii = range(_PUPIL_RADII[0] // _COARSE, _PUPIL_RADII[1] // _COARSE + 1)
    contrast = np.array(
        [
            np.min([cv2.filter2D(small, -1, arc) for arc in _arcs_less_disc(r)], axis=0)
            for r in radii
        ]
    )
    best = contrast.max(axis=0)
    for _ in range(_CANDIDATES):
        y, x = map(int, np.unravel_index(best.argmax(), best.shape))
        radius = radii[contrast[:, y, x].argmax()]
        yield Circle((x + 0.5) * _COARSE - 0.5, (y + 0.5) * _COARSE - 0.5, radius * _COARSE)
        best[max(y - 4, 0) : y + 5, max(x - 4, 0) : x + 5] = -np.inf


@cache
def _arcs_less_disc(radius: int) -> list[np.ndarray]:
    y, x = np.ogrid[-radius - 2 : radius + 3, -radius - 2 : radius + 3]
    disc = np.hypot(x, y) <= radius
    ring = ~disc & (np.hypot(x, y) <= radius + 2)
    arcs = [ring & side for side in (-x > abs(y), x > abs(y), y > abs(x))]
    return [(arc / arc.sum() - disc / disc.sum()).astype(np.float32) for arc in arcs]


def _circles_around(guess: Circle, inner: np.ndarray, outer: np.ndarray) -> tuple[Circle, Circle]:
    radii = np.arange(max(0.7 * guess.radius, _PUPIL_RADII[0] - 4), 1.3 * guess.radius + 6)
    pupil = _find(inner, _PUPIL, guess.centre, radii)
    radii = np.arange(max(_LIMBUS_RADII[0], 1.3 * pupil.radius), _LIMBUS_RADII[1])
    if not len(radii):
        raise SegmentationError("limbus")
    limbus = _find(outer, _LIMBUS, pupil.centre, radii)
    if abs(limbus.centre - pupil.centre) > min(0.2 * limbus.radius, limbus.radius - pupil.radius):
        raise SegmentationError("limbus")
    return pupil, limbus


def _find(gradient: np.ndarray, boundary: _Boundary, near: complex, radii: np.ndarray) -> Circle:
    circle = _search(gradient, boundary, near, radii)
    for _ in range(2):
        points, sound = _edge_points(gradient, boundary, circle)
        circle = _fit(points[sound], circle, near, boundary.pull)
    held = sound & (_distance(points, circle) < _ON_CIRCLE)
    right = np.cos(boundary.angles) > 0
    if min(held[right].mean(), held[~right].mean()) < boundary.support:
        raise SegmentationError(boundary.name)
    return circle


def _slopes(
    gradient: np.ndarray, centre: complex, angles: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rise along rays and the size of the slope across them, of shape (angles, radii)."""
    directions = np.exp(1j * angles)[:, None]
    slopes = (
        pixels_at(gradient, centre + directions * radii).view(np.complex64)[..., 0] / directions
    )
    return slopes.real, abs(slopes.imag)


def _search(gradient: np.ndarray, boundary: _Boundary, near: complex, radii: np.ndarray) -> Circle:
    """The circle with the most rise along it, among those centred within 12 pixels."""
    reach = 12
    steps = np.arange(-reach, reach + 1, 2)
    offsets = (steps[:, None] + 1j * steps).ravel()
    offsets = offsets[abs(offsets) <= reach]
    padded = radii[0] + np.arange(-reach, len(radii) + reach)
    along, across = _slopes(gradient, near, boundary.angles, padded)
    # Lids and lashes cross the rays at a slant.
    rise = np.sign(along) * (abs(along) - _SLANT * across).clip(0, boundary.strong)
    # Seen from `near`, a circle that is slightly off centre has its radius shifted on each ray.
    shifts = np.rint((offsets[:, None] * np.exp(-1j * boundary.angles)).real).astype(int) + reach
    windows = np.lib.stride_tricks.sliding_window_view(rise, len(radii), axis=1)
    scores = windows[np.arange(len(rise)), shifts].sum(axis=1)
    offset, radius = np.unravel_index(scores.argmax(), scores.shape)
    centre = near + offsets[offset]
    return Circle(centre.real, centre.imag, radii[radius])


def _edge_points(
    gradient: np.ndarray, boundary: _Boundary, circle: Circle
) -> tuple[np.ndarray, np.ndarray]:
    """The steepest point of each ray near a circle, and whether it is an edge that faces out."""
    radii = circle.radius + np.linspace(-5, 5, 41)
    along, across = _slopes(gradient, circle.centre, boundary.angles, radii)
    peaks = np.arange(len(along)), along.argmax(axis=1)
    sound = along[peaks] > np.maximum(boundary.faint, _SLANT * across[peaks])
    return circle.centre + radii[peaks[1]] * np.exp(1j * boundary.angles), sound


def _distance(points: np.ndarray, circle: Circle) -> np.ndarray:
    return abs(abs(points - circle.centre) - circle.radius)


def _fit(points: np.ndarray, circle: Circle, near: complex, pull: float) -> Circle:
    """Least squares from a first guess, heeding ever fewer of the points that are far off."""
    design = np.column_stack([2 * points.real, 2 * points.imag, np.ones(len(points))])
    prior = 2 * circle.radius * np.sqrt(pull) * np.eye(2, 3)
    for tolerance in (3, 2, _ON_CIRCLE):
        close = _distance(points, circle) < tolerance
        if close.sum() < 12:
            break
        targets = np.concatenate([abs(points[close]) ** 2, prior @ (near.real, near.imag, 0)])
        x, y, rest = np.linalg.lstsq(np.vstack([design[close], prior]), targets, rcond=None)[0]
        circle = Circle(float(x), float(y), float(np.sqrt(rest + x * x + y * y)))
    return circle
