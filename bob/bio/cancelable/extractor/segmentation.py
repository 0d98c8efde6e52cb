"""Finding the pupil and the limbus in a near-infrared image of an eye.

Round dark spots are the candidates for the pupil, and the limbus is sought around the best of
them. Nothing depends on the image's size, and contrasts are ratios of brightness.
"""

from collections.abc import Iterator
from functools import cache, partial

import cv2
import numpy as np

from .circles import ANGLES, DOWN, Boundary, Circle, Rays, Scored, fit, log_brightness, pixels_at
from .eye_image import WIDTH, EyeImage, disc
from .limbus import placed

_PUPIL_RADII = np.geomspace(0.02, 0.28, 18) * WIDTH
_LIMBUS_RADII = (0.08 * WIDTH, 0.48 * WIDTH)
_DILATIONS = {0.15: 0.5, 0.22: 1, 0.43: 1, 0.58: 0.5, 0.7: 0.25, 0.78: 0.15}
"""The pupil's radius over the limbus's, and how usual that is."""
_CANDIDATES, _LIKELY = 10, 3

# Each circle scores up to 1. A plain pupil makes up for a faint limbus, and the other way round.
_LEAST_PUPIL, _LEAST_LIMBUS, _LEAST_SUM = 0.2, 0.15, 0.8
_PLAIN_SUM = 1.2
"""With this much from the likeliest spots, the others are not tried."""

# The upper lid hides more than the lower.
_PUPIL = Boundary(
    np.interp(DOWN, [-50, -10], [0.2, 1]), blur=0.06, lash=0.17, contrast=0.07, reach=0.3
)
_LIMBUS = Boundary(
    np.interp(DOWN, [-45, -10, 35, 70], [0, 1, 1, 0]),
    blur=0.025,
    lash=0.05,
    contrast=0.03,
    reach=0.15,
    clumps=0.75,
)


class SegmentationError(ValueError):
    """The image shows no iris that could be found."""

    def __init__(self, part: str) -> None:
        super().__init__(f"segmentation failed: no {part} was found")


def find_iris(image: np.ndarray) -> tuple[Circle, Circle]:
    """The pupil and the limbus of an 8-bit grey image.

    Raises
    ------
    SegmentationError
        If the circles have too little of an edge along them.
    """
    if (eye := EyeImage.of(image)) is None:
        raise SegmentationError("eye")
    layers = _layers(eye.pixels)
    spots = _dark_spots(layers[..., 0])
    pupils: list[Scored] = []
    around = cache(partial(_limbus, layers))
    for guesses, enough in (
        (spots[:_LIKELY], _PLAIN_SUM),
        (spots[_LIKELY:], _LEAST_SUM),
        (_within_irises(layers, spots), _LEAST_SUM),
    ):
        pupils += filter(None, (_pupil(layers, guess) for guess in guesses))
        irises = [
            (score + ring[0], pupil, ring[1])
            for score, pupil in _distinct(pupils, 3, 0.1)
            if (ring := around(pupil))
        ]
        if irises and max(irises)[0] >= enough:
            _, pupil, limbus = max(irises)
            limbus = placed(layers, limbus, pupil, furrows=True)
            return eye.in_original(pupil), eye.in_original(limbus)
    plain_pupil = pupils and max(pupils)[0] > _LEAST_SUM - _LEAST_PUPIL
    raise SegmentationError("limbus" if plain_pupil else "pupil")


def _layers(pixels: np.ndarray) -> np.ndarray:
    """The brightness with glints filled in, and 0 for a glint or the frame's edge or else 1."""
    smooth = cv2.GaussianBlur(pixels, (0, 0), 0.8)
    around = cv2.medianBlur(np.ascontiguousarray(smooth[::3, ::3]), 13)
    around = cv2.resize(around, smooth.shape[::-1]).astype(np.float32)
    bright = smooth > np.maximum(2 * around, around + 0.2 * (float(smooth.max()) - around))
    glints = cv2.dilate(bright.astype(np.uint8), disc(3))
    filled = np.where(glints, cv2.morphologyEx(smooth, cv2.MORPH_OPEN, disc(13)), smooth)
    seen = np.pad(1 - glints[1:-1, 1:-1], 1)
    return np.dstack([filled, seen]).astype(np.float32)


def _dark_spots(grey: np.ndarray) -> list[Circle]:
    """The dark discs that brighten most evenly to the left, to the right and below, best first."""
    spots = []
    for octave in _PUPIL_RADII.reshape(-1, 3):
        factor = octave[0] / 4
        small = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
        level = log_brightness(small)
        dy, dx = np.gradient(cv2.GaussianBlur(level, (0, 0), 0.6))
        size = np.hypot(dx, dy) + 0.05
        dx, dy = dx / size, dy / size
        darkness = 1 - 0.7 * (cv2.blur(level, (5, 5)) - level.min()) / (np.ptp(level) + 1e-3)
        for radius in octave:
            arc = _arc(radius / factor)
            right, left, below = (
                cv2.filter2D(slope, -1, part, borderType=cv2.BORDER_CONSTANT)
                for slope, part in ((dx, arc), (dx, -arc[:, ::-1]), (dy, arc.T))
            )
            score = darkness * (
                np.minimum(np.minimum(right, left), below) + (right + left + below) / 3
            )
            y, x = np.nonzero(score == cv2.dilate(score, np.ones((5, 5), np.uint8)))
            for i in np.argsort(score[y, x])[-3:]:
                spots.append(
                    (score[y[i], x[i]], Circle(x[i], y[i], radius / factor).scaled(factor))
                )
    return [spot for _, spot in _distinct(spots, _CANDIDATES, 0.45)]


def _within_irises(layers: np.ndarray, spots: list[Circle]) -> Iterator[Circle]:
    """Guesses in the middle of spots that may be whole irises, with a glint over the pupil."""
    for spot in [spot for spot in spots if spot.radius > _LIMBUS_RADII[0]][:2]:
        rings = Rays(layers, _LIMBUS, spot.centre, spot.radius / 1.4, spot.radius * 1.4).circles()
        score, ring = max(rings)
        if score > _LEAST_SUM / 2:
            yield from (Circle.at(ring.centre, share * ring.radius) for share in (0.27, 0.42))


@cache
def _arc(radius: float) -> np.ndarray:
    """A filter that averages over the right quarter of a circle."""
    y, x = np.ogrid[-7:8, -7:8]
    arc = (1 - abs(np.hypot(x, y) - radius)).clip(0) * (x >= abs(y))
    return (arc / arc.sum()).astype(np.float32)


def _distinct(circles: list[Scored], count: int, apart: float) -> list[Scored]:
    """The best few circles that differ from each other by a share of their radius."""
    taken: list[Scored] = []
    for score, a in sorted(circles, reverse=True):
        gaps = (abs(a.centre - b.centre) + abs(a.radius - b.radius) for _, b in taken)
        if len(taken) < count and all(gap > apart * a.radius for gap in gaps):
            taken.append((score, a))
    return taken


def _pupil(layers: np.ndarray, spot: Circle) -> Scored | None:
    """The circle near a spot, if it is round and evenly dark inside."""
    rays = Rays(layers, _PUPIL, spot.centre, spot.radius / 1.6, spot.radius * 1.6)
    score, guess = max(rays.circles())
    if score < _LEAST_PUPIL:
        return None
    score, pupil = fit(layers, _PUPIL, guess)
    middle = np.percentile(_levels(layers, pupil, 0.1, 0.4)[DOWN > -20], 25)
    rim = np.median(_levels(layers, pupil, 0.55, 0.8)[DOWN > -20])
    contrast = np.median(_levels(layers, pupil, 1.15, 1.4)[DOWN > -20]) - rim
    # A dark iris is a dark disc too, but has a darker middle. And little is darker than a pupil.
    hollow = max(float(rim - middle) - 0.05, 0)
    darker = np.mean(log_brightness(layers[::4, ::4, 0]) < rim - 0.3 * contrast)
    if score < _LEAST_PUPIL or contrast < max(0.12, 2 * hollow):
        return None
    return float(score - hollow - min(darker, 0.1)), pupil


def _limbus(layers: np.ndarray, pupil: Circle) -> Scored | None:
    """The ring around a pupil that is most like a limbus.

    The collarette, a ring within the iris, may be plainer, but would leave an unusually narrow
    iris. A ring through the corners of the eye takes in sclera and skin, which are uneven.
    """
    low = max(_LIMBUS_RADII[0], pupil.radius / max(_DILATIONS))
    high = min(_LIMBUS_RADII[1], pupil.radius / min(_DILATIONS))
    if high < 1.1 * low:
        return None

    def unevenness(ring: Circle) -> float:
        width = 1 - pupil.radius / ring.radius
        outer_half = _levels(layers, ring, 1 - 0.5 * width, 1 - 0.12 * width)
        return float(np.ptp(np.percentile(outer_half[(DOWN > -5) & (DOWN < 45)], [15, 85])))

    def likeness(scored: Scored) -> float:
        score, ring = scored
        usual = np.interp(pupil.radius / ring.radius, list(_DILATIONS), list(_DILATIONS.values()))
        return max(score, 0) ** 0.6 * usual / np.sqrt(0.1 + unevenness(ring))

    rings = Rays(layers, _LIMBUS, pupil.centre, low, high).circles()
    score, ring = max(rings, key=likeness)
    if score < _LEAST_LIMBUS:
        return None
    limbus = placed(layers, ring, pupil)
    if abs(limbus.centre - pupil.centre) + pupil.radius > 0.95 * limbus.radius:
        return None
    if _is_a_well(layers, pupil, limbus):
        return None
    return score - max(unevenness(limbus) - 0.3, 0) / 2, limbus


def _is_a_well(layers: np.ndarray, pupil: Circle, limbus: Circle) -> bool:
    """Whether it brightens steadily from one circle to the other, as around any soft dark spot."""
    inner, outer = (
        circle.points(ANGLES[abs(DOWN - 15) < 25])[:, None] for circle in (pupil, limbus)
    )
    grey = pixels_at(layers, inner + (outer - inner) * np.linspace(-0.1, 0.9, 6))[..., 0]
    edge, *iris = np.median(np.diff(grey), axis=0)
    return bool(min(iris) > 0.5 * edge)


def _levels(layers: np.ndarray, circle: Circle, low: float, high: float) -> np.ndarray:
    """The log brightness on each ray, between two shares of a circle's radius."""
    points = circle.radius * np.exp(1j * ANGLES)[:, None] * np.linspace(low, high, 5)
    return log_brightness(pixels_at(layers, circle.centre + points)[..., 0])
