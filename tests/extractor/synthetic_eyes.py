"""Synthetic near-infrared eyes of known geometry, 640 x 480."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

Y, X = np.mgrid[:480, :640].astype(np.float32)


def inside(distance):
    """1 where a signed distance is negative, with an edge one pixel wide."""
    return np.clip(0.5 - distance, 0, 1)


def over(image, mask, value):
    return image * (1 - mask) + value * mask


def blotches(rng, shape, size):
    field = ndimage.gaussian_filter(rng.normal(size=shape), size, mode="wrap")
    return field / field.std()


def render(seed, identity=None, closed=False, brow=True, glasses=False):
    """An image, its pupil and its limbus as (x, y, radius). `identity` fixes the iris's texture."""
    rng = np.random.default_rng(seed)
    limbus = (rng.uniform(230, 410), rng.uniform(190, 290), rng.uniform(80, 125))
    pupil = (*(limbus[:2] + rng.uniform(-5, 5, 2)), limbus[2] * rng.uniform(0.25, 0.6))
    image = _eyeball(rng, pupil, limbus, seed if identity is None else identity)
    image = _lids_and_lashes(rng, image, pupil, limbus, closed)
    if brow:
        shape = inside(np.hypot((X - limbus[0]) / 8, Y - limbus[1] + 2.1 * limbus[2]) - 28)
        image = over(image, rng.uniform(0.3, 0.9) * shape, 40)
    if not closed:
        image = _glints(rng, image, pupil, limbus)
    if glasses:
        image = over(image, inside(abs(Y - 440 + 1e-4 * (X - 320) ** 2) - 9), 15)
    image *= 1 + rng.uniform(-0.15, 0.15) * (X - 320) / 320
    image = ndimage.gaussian_filter(image, rng.uniform(0.6, 1.8))
    image += rng.normal(0, rng.uniform(2, 7), image.shape)
    return image.clip(0, 255).astype(np.uint8), pupil, limbus


def _eyeball(rng, pupil, limbus, identity):
    from_pupil = np.hypot(X - pupil[0], Y - pupil[1]) - pupil[2]
    from_limbus = np.hypot(X - limbus[0], Y - limbus[1]) - limbus[2]
    depth = (from_pupil / (from_pupil - from_limbus)).clip(0, 1)
    angle = np.arctan2(Y - pupil[1], X - pupil[0]) / (2 * np.pi) % 1
    pattern = blotches(np.random.default_rng([identity, 1]), (48, 360), (3, 2))
    grey = rng.uniform(65, 115)
    iris = grey + 9 * pattern[(depth * 47).astype(int), (angle * 359).astype(int)]
    soft_limbus = inside(from_limbus / rng.uniform(3, 10))
    image = over(grey + rng.uniform(30, 80), soft_limbus, iris)
    return over(image, inside(from_pupil), rng.uniform(10, 38))


def _lids_and_lashes(rng, image, pupil, limbus, closed):
    x, y, radius = limbus
    half_width = radius * rng.uniform(1.9, 2.4)
    # The upper lid reaches from above the iris down to the top fifth of the pupil.
    top = rng.uniform(y - 1.05 * radius, pupil[1] - 0.8 * pupil[2])
    bottom = y + radius * rng.uniform(0.75, 1.15)
    top = bottom if closed else top
    corners = y + 0.25 * radius

    def lid(apex, columns):
        return apex + (corners - apex) * ((columns - x) / half_width) ** 2

    skin = rng.uniform(135, 190) + 7 * ndimage.zoom(blotches(rng, (60, 80), 3), 8, order=1)
    image = over(skin, inside(lid(top, X) - Y) * inside(Y - lid(bottom, X)), image)
    margin = inside(abs(Y - lid(top, X) + 3) - rng.uniform(1, 5)) * (abs(X - x) < half_width)
    image = over(image, 0.7 * margin, 40)
    lashes = Image.new("L", (640, 480))
    for root in x + half_width * rng.uniform(-0.85, 0.85, rng.integers(40, 120)):
        start, length = lid(top, root), rng.uniform(12, 50) * rng.choice([-1, 1])
        end = (root + (root - x) * 0.15 + rng.normal(0, 7), start + length)
        ImageDraw.Draw(lashes).line([(root, start), end], 220, int(rng.integers(1, 4)))
    return over(image, np.asarray(lashes) / 255, 25)


def _glints(rng, image, pupil, limbus):
    """A ring of lamps in the pupil, and up to two larger reflections anywhere on the iris."""
    lamps = 0.45 * pupil[2] * np.exp(2j * np.pi * np.arange(8) / 8) + complex(*rng.normal(0, 4, 2))
    spots = [(lamp, rng.uniform(2, 3.5)) for lamp in lamps]
    for _ in range(rng.integers(0, 3)):
        place = rng.uniform(0, limbus[2]) * np.exp(2j * np.pi * rng.random())
        spots.append((place, rng.uniform(4, 10)))
    for place, size in spots:
        distance = np.hypot(X - pupil[0] - place.real, Y - pupil[1] - place.imag)
        image = over(image, inside(distance - size), 255)
    return image
