"""Finding circles along which an image brightens outwards, at any scale.

The image is sampled along rays, at radii that grow by a constant factor. There a circle is a
nearly straight line, every length is a share of its radius, and moving its centre bends the line
in the same way at every radius. Points are complex numbers x + iy.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d

_RAYS, _SAMPLES_A_RAY = 96, 3
ANGLES = 2 * np.pi * (np.arange(_RAYS) + 0.5) / _RAYS
"""Clockwise from three o'clock."""
DOWN = np.degrees(np.arcsin(np.sin(ANGLES)))
"""Degrees below the horizontal."""
_DIRECTIONS = np.exp(1j * ANGLES)
_SIDES = np.stack([_DIRECTIONS.real < 0, _DIRECTIONS.real > 0])
_OVERLAP = 4
"""Rays that are sampled twice, so that filters need not wrap around."""
_TURN = 2 * np.pi / (_RAYS * _SAMPLES_A_RAY)
BLACK = 16
_SLANT = 3
"""Lids and lashes cross the rays at a slant. An edge counts half if it is this many times steeper
along a ray than across it."""
_UNSEEN = 0.1
"""How much edge a circle is credited with behind a glint, a lash or the image's border."""


class Circle(NamedTuple):
    """A centre, counted from the top left pixel, and a radius."""

    x: float
    y: float
    radius: float

    @classmethod
    def at(cls, centre: complex, radius: float) -> Circle:
        return cls(float(centre.real), float(centre.imag), float(radius))

    @property
    def centre(self) -> complex:
        return complex(self.x, self.y)

    def points(self, angles: np.ndarray) -> np.ndarray:
        return self.centre + self.radius * np.exp(1j * angles)

    def scaled(self, factor: float, corner: complex = 0) -> Circle:
        """The same circle after the image is enlarged, and pasted with its corner at a point."""
        half = 0.5 + 0.5j
        return self.at((self.centre + half) * factor - half + corner, self.radius * factor)


type Scored = tuple[float, Circle]


class Boundary(NamedTuple):
    """How to look for one kind of circle. Lengths are shares of its radius."""

    weights: np.ndarray
    """How much each ray counts."""
    blur: float
    lash: float
    """Dark lines up to this wide are removed."""
    contrast: float
    """The rise in log brightness that counts as half an edge. No rise counts as more than one."""
    reach: float
    """How far the centre may be from where it is expected."""
    clumps: float = 0
    """Pixels with less than this share of their surroundings' brightness are taken for lashes."""


def pixels_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The image's values at a matrix of points, interpolated."""
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def log_brightness(image: np.ndarray) -> np.ndarray:
    """A scale on which contrast does not depend on the lighting, nor explode near black."""
    return np.log(image.astype(np.float32) + BLACK)


def fine_directions() -> np.ndarray:
    """A column of directions, several for each ray, and beyond a full turn at both ends."""
    samples = np.arange(-_OVERLAP * _SAMPLES_A_RAY, (_RAYS + _OVERLAP) * _SAMPLES_A_RAY)
    return np.exp(1j * _TURN * (samples + 0.5))[:, None]


def per_ray(samples: np.ndarray, overlap: int = 0) -> np.ndarray:
    """The mean for each ray of what was sampled in the :func:`fine_directions`."""
    size = samples.shape[1], _RAYS + 2 * _OVERLAP
    means = cv2.resize(samples, size, interpolation=cv2.INTER_AREA)
    return means[_OVERLAP - overlap : _OVERLAP + _RAYS + overlap]


def closed(samples: np.ndarray, width: float, step: float) -> np.ndarray:
    """Such samples, ``step`` apart along each direction, without dark lines up to so wide."""
    shape = [2 * round(width / spacing / 2) + 1 for spacing in (_TURN, step)]
    return cv2.morphologyEx(samples, cv2.MORPH_CLOSE, np.ones(shape, np.uint8))


def clear_of_clumps(grey: np.ndarray, around: np.ndarray, share: float, margin: int) -> np.ndarray:
    """0 where samples have less than a share of the brightness around them, and near there."""
    clear = grey + BLACK > share * (around + BLACK)
    return cv2.erode(clear.astype(np.uint8), np.ones((3, 2 * margin + 1), np.uint8))


def oddness(starts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From 1 up: a ray whose log brightness starts far from the others' starts on a lid."""
    return 1 + ((starts - np.median(starts[weights > 0.5])) / 0.3) ** 2


class Rays:
    """The edges between two radii around a point, as arrays of shape (rays, radii).

    ``layers`` has two channels: the brightness, and 1 where that can be trusted.
    """

    def __init__(
        self, layers: np.ndarray, boundary: Boundary, centre: complex, low: float, high: float
    ) -> None:
        self.boundary, self.centre, self.step = boundary, centre, boundary.blur / 2
        self.radii = np.exp(np.arange(np.log(low), np.log(high), self.step))
        grey, seen = self._sample(layers)
        grey = cv2.GaussianBlur(grey, (0, 0), 2, sigmaY=0.7, borderType=cv2.BORDER_REPLICATE)
        slopes = np.gradient(grey, 2 * np.pi / _RAYS, self.step)
        self.grey, self.seen, across, self.slope = (
            array[_OVERLAP:-_OVERLAP] for array in (grey, seen, *slopes)
        )
        rise = self.slope * boundary.blur * np.sqrt(2 * np.pi) / (self.grey + BLACK)
        facing = self.slope**2 / (self.slope**2 + (_SLANT * across) ** 2 + 1e-6)
        self.edges = rise / (abs(rise) + boundary.contrast) * facing * self.seen

    def circles(self) -> list[Scored]:
        """The circles that have more edge than their neighbours in radius, scored up to 1."""
        reach = self.boundary.reach
        grid = np.linspace(-reach, reach, 13)
        offsets = (grid[:, None] + 1j * grid).ravel()
        offsets = offsets[abs(offsets) <= 1.01 * reach]
        used = np.flatnonzero(self.boundary.weights)
        turned = offsets[:, None] / _DIRECTIONS[used]
        shifts = np.rint(np.log(turned.real + np.sqrt(1 - turned.imag**2)) / self.step).astype(int)
        margin = int(abs(shifts).max())
        edges = np.pad(self.edges + _UNSEEN * (1 - self.seen), ((0, 0), (margin, margin)))
        windows = np.lib.stride_tricks.sliding_window_view(edges, len(self.radii), axis=1)
        shares = (_SIDES * self.boundary.weights)[:, used].astype(np.float32)
        sides = shares / shares.sum(axis=1, keepdims=True) @ windows[used, shifts + margin]
        scores = (sides.min(axis=1) + sides.mean(axis=1)) / 2
        scores *= 1 - 0.15 * abs(offsets[:, None] / reach) ** 2
        best, where = scores.max(axis=0), offsets[scores.argmax(axis=0)]
        peaks = np.flatnonzero(best == maximum_filter1d(best, 9, mode="nearest"))
        return [
            (float(best[i]), Circle.at(self.centre + where[i] * self.radii[i], self.radii[i]))
            for i in peaks
        ]

    def steepest(self) -> tuple[np.ndarray, np.ndarray]:
        """The radius of each ray's steepest point near the middle, and how much edge is there."""
        rows, columns = np.arange(_RAYS), np.arange(len(self.radii))
        closeness = np.exp(-(((columns - columns.mean()) / 7) ** 2))
        peaks = 1 + (self.slope * closeness * self.seen)[:, 1:-1].argmax(axis=1)
        before, at, after = (self.slope[rows, peaks + i] for i in (-1, 0, 1))
        between = ((after - before) / np.maximum(2 * (2 * at - before - after), 1e-6)).clip(-1, 1)
        starts = log_brightness(self.grey[:, 4:10].mean(axis=1))
        strength = self.edges[rows, peaks].clip(0) / oddness(starts, self.boundary.weights)
        return self.radii[peaks] * np.exp(between * self.step), strength

    def _sample(self, layers: np.ndarray) -> list[np.ndarray]:
        """Both layers along the rays, without the lashes."""
        boundary, points = self.boundary, self.centre + fine_directions() * self.radii
        grey, seen = cv2.split(pixels_at(layers, points))
        if boundary.clumps:
            around = closed(grey, 3 * boundary.lash, self.step)
            seen = seen * clear_of_clumps(grey, around, boundary.clumps, 3)
        return [per_ray(own, _OVERLAP) for own in (closed(grey, boundary.lash, self.step), seen)]


def fit(layers: np.ndarray, boundary: Boundary, circle: Circle) -> Scored:
    """The circle through the edges near a first guess, heeding ever fewer that are far off."""
    design = np.column_stack([_DIRECTIONS.real, _DIRECTIONS.imag, np.ones(_RAYS)])
    span = np.exp(7 * boundary.blur)
    for _ in range(2):
        rays = Rays(layers, boundary, circle.centre, circle.radius / span, circle.radius * span)
        radii, strength = rays.steepest()
        gaps = radii / circle.radius - 1
        move = np.zeros(3)
        for tolerance in np.array([4, 3.2, 2.6, 2, 2]) * boundary.blur:
            near = (1 - ((gaps - design @ move) / tolerance) ** 2).clip(0) ** 2
            weighted = design.T * near * strength**2 * np.maximum(boundary.weights, 0.03)
            move = np.linalg.solve(weighted @ design + 1e-3 * np.eye(3), weighted @ gaps)
        circle = Circle.at(
            circle.centre + circle.radius * complex(*move[:2]), circle.radius * (1 + move[2])
        )
    support, seen = np.average(
        [strength * (near > 0), rays.seen[:, len(rays.radii) // 2]], 1, boundary.weights
    )
    return float(support / max(seen, 0.7)), circle
