"""Synthetic near-infrared eyes of known geometry, in the styles of several cameras.

Places are complex numbers x + iy, from the limbus's centre and in units of its radius.
"""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage


class Style(NamedTuple):
    """Each pair is a range to draw from."""

    sizes: list
    limbus: tuple  # of the image's width
    pupil: tuple  # of the limbus
    off_centre: float  # of the image's size
    pupil_grey: tuple
    iris_grey: tuple
    sclera: tuple  # times the iris
    skin_grey: tuple
    softness: tuple  # the width of the limbus
    blur: tuple
    lashes: tuple  # their length
    lamps: tuple  # how many glints the pupil may have
    border: float  # the chance of a line along the border


STYLES = {
    "casia-1": Style(
        [(320, 280)], (0.30, 0.36), (0.35, 0.55), 0.09, (25, 55), (115, 175), (1.1, 1.4),
        (165, 235), (0.06, 0.18), (0.005, 0.014), (0.3, 0.75), (0,), 0,
    ),
    "mmu-2": Style(
        [(320, 238)], (0.16, 0.19), (0.23, 0.46), 0.2, (12, 20), (40, 72), (1.5, 2.2),
        (150, 290), (0.05, 0.14), (0.014, 0.032), (0.15, 0.45), (1,), 1,
    ),
    "thousand": Style(
        [(640, 480)], (0.13, 0.18), (0.22, 0.6), 0.16, (8, 40), (60, 115), (1.3, 1.9),
        (120, 230), (0.04, 0.14), (0.006, 0.022), (0.15, 0.5), (2, 8), 0,
    ),
    # No constant of the segmentation or of the glasses filter was chosen on this style.
    "any": Style(
        [(240, 200), (400, 300), (480, 480), (768, 576), (960, 640)], (0.1, 0.4), (0.22, 0.65),
        0.2, (5, 30), (55, 160), (1.15, 1.9), (110, 280), (0.03, 0.18), (0.005, 0.03),
        (0.15, 0.7), (0, 1, 2, 4, 8), 0.5,
    ),
}  # fmt: skip


def render(seed, identity=None, closed=False, brow=True, glasses=None, style="thousand"):
    """An image, its pupil and its limbus as (x, y, radius).

    `identity` fixes the iris's texture, and `glasses` is "frame" or "reflection".
    """
    eye = _Eye(np.random.default_rng(seed), STYLES[style])
    eye.eyeball(seed if identity is None else identity)
    eye.glints()
    eye.lids(closed)
    if brow:
        eye.brow()
    if glasses == "frame":
        eye.frame()
    eye.light()
    if glasses == "reflection":
        eye.reflection()
    x, y, radius = eye.centre.real, eye.centre.imag, eye.radius
    pupil = (x + eye.shift.real * radius, y + eye.shift.imag * radius, eye.pupil * radius)
    return eye.photograph(), pupil, (x, y, radius)


def circle_error(found, truth):
    """The largest error of either circle's centre or radius, as a share of the limbus's radius."""
    x, y, radius = abs(np.subtract(found, truth)).T
    return max(*np.hypot(x, y), *radius) / truth[1][2]


class _Eye:
    def __init__(self, rng, style):
        self.rng, self.style, self.draw = rng, style, rng.uniform
        self.size = width, height = style.sizes[rng.integers(len(style.sizes))]
        self.radius = width * self.draw(*style.limbus)
        # The frame may touch the limbus at a side, and cut it at the top or the bottom.
        sides = np.array(self.size)
        room = np.minimum(style.off_centre * sides, sides / 2 - self.radius * np.array([1.1, 0.7]))
        self.centre = complex(*(sides / 2 + self.draw(-room, room)))
        y, x = np.mgrid[:height, :width]
        self.z = ((x + 1j * y - self.centre) / self.radius).astype(np.complex64)
        self.pupil, self.shift = self.draw(*style.pupil), complex(*self.draw(-0.06, 0.06, 2))
        self.roll = np.exp(1j * self.draw(-0.15, 0.15))
        self.face = (self.z / self.roll).astype(np.complex64)

    def paint(self, distance, value, soft=0.0, opacity=1.0):
        """Cover what lies at a negative distance, with an edge `soft` wide."""
        cover = 0.5 - 0.5 * np.tanh(2 * distance / max(soft, 1 / self.radius))
        self.image = self.image + (opacity * cover * (value - self.image)).astype(np.float32)

    def blotches(self, grain):
        cells = [max(2, int(side / self.radius / grain)) for side in self.z.shape]
        field = Image.fromarray(self.rng.normal(size=cells).astype(np.float32))
        return np.asarray(field.resize(self.size, Image.BICUBIC))

    def oval(self, centre, radius, squash):
        """The distance from a circle that is stretched in some direction, and a little uneven."""
        angle, phases = np.angle(self.z - centre), self.draw(0, 7, 2).tolist()
        uneven = np.cos(2 * angle + phases[0]) + 0.3 * np.cos(5 * angle + phases[1])
        return abs(self.z - centre) - radius * (1 + self.draw(0, squash) * uneven)

    def eyeball(self, identity):
        draw = self.draw
        inner, outer = self.oval(self.shift, self.pupil, 0.03), self.oval(0, 1, 0.01)
        depth = (inner / (inner - outer)).clip(0, 1)
        turn = (np.angle(self.z - self.shift) / (2 * np.pi) % 1 * 359).astype(int)
        own = np.random.default_rng([identity, 1])
        fibres, crypts, zigzag = (
            (field := ndimage.gaussian_filter(own.normal(size=(48, 360)), s, mode="wrap"))
            / field.std()
            for s in ((5, 1.2), (2, 4), (0, 5))
        )
        pattern = (fibres + crypts)[(depth * 47).astype(int), turn] * (1.2 - 0.7 * depth)
        collarette = depth - own.uniform(0.2, 0.45) - own.uniform(0.005, 0.04) * zigzag[0, turn]
        shade = 1 + draw(0.03, 0.07) * pattern - draw(-0.1, 0.25) * (collarette < 0)
        shade += draw(0, 0.15) * np.exp(-(((collarette - 0.06) / 0.07) ** 2))
        shade -= draw(0, 0.07) * np.exp(-(((depth - draw(0.65, 0.85)) / 0.025) ** 2))  # a furrow
        shade -= draw(0, 0.1) * depth**3
        grey = draw(*self.style.iris_grey)
        towards_corners = 1 - draw(0, 0.25) * outer.clip(0, 1.5) ** 2
        sclera = min(grey * draw(*self.style.sclera), 245) * towards_corners
        self.image = sclera * (1 + 0.015 * self.blotches(0.12))
        self.paint(outer, grey * shade, draw(*self.style.softness))
        self.paint(inner, draw(*self.style.pupil_grey))

    def glints(self):
        lamps = self.rng.choice(self.style.lamps)
        if not lamps:
            return
        middle = self.shift + self.pupil * self.spot(0.9 if lamps == 1 else 0.45)
        size = self.draw(0.05, 0.1) / np.sqrt(lamps)
        ring = (lamps > 1) * self.draw(0.08, 0.16) * np.exp(2j * np.pi * np.arange(lamps) / lamps)
        distance = np.min([abs(self.z - complex(middle + lamp)) for lamp in ring], axis=0)
        self.paint(distance - 1.5 * size, 120, 2 * size, 0.25)
        self.paint(distance - size, 330)
        if self.rng.random() < 0.3:
            self.paint(abs(self.z - self.spot(1.1)) - self.draw(0.02, 0.07), 260)

    def spot(self, reach):
        return complex(self.draw(0, reach) * np.exp(1j * self.draw(0, 7)))

    def lids(self, closed):
        draw, x, y = self.draw, self.face.real, self.face.imag
        half, gaze, corners = draw(1.9, 2.5), draw(-0.35, 0.35), draw(0.1, 0.35)
        bottom = draw(max(0.7, self.pupil + 0.2), 1.15)
        top = bottom if closed else -draw(max(0.35, 0.8 * self.pupil - self.shift.imag), 1.05)

        def lid(apex, at):
            return apex + (corners - apex) * np.minimum(((at - gaze) / half) ** 2, 1.5)

        above, below, past = lid(top, x) - y, y - lid(bottom, x), abs(x - gaze) - half
        self.paint(-above - 0.15, 0, 0.35, draw(0.05, 0.35))  # the lid's shadow
        self.paint(abs(self.face - complex(gaze + half, corners)) - 0.45, 90, 0.2, 0.6)
        self.skin = draw(*self.style.skin_grey)
        socket = 1 - draw(0.05, 0.4) * np.exp(-((x / 2.6) ** 2) - ((y + 0.3) / 1.3) ** 2)
        skin = self.skin * socket * (1 + 0.05 * self.blotches(0.7) + 0.02 * self.blotches(0.04))
        self.paint(-np.maximum(above, below), skin, 0.04)
        for line, width, value, opacity in [
            (above - draw(0.2, 0.6), draw(0.015, 0.05), 30, draw(0, 0.5)),  # the crease
            (below - draw(0.35, 0.8), 0.05, 30, draw(0, 0.2)),  # the fold under the eye
            (below, 0.015, 30, draw(0, 0.3)),
            (below - 0.07, 0.04, 255, draw(0, 0.35)),  # the wet margin
            (above - 0.04, draw(0.02, 0.1), 20, draw(0.4, 0.95)),
        ]:
            self.paint(np.maximum(abs(line) - width, past / 4), value, 1.5 * width, opacity)
        length, droop = draw(*self.style.lashes), draw(0.1, 1)
        strands = []
        for clump in gaze + half * draw(-0.9, 0.9, self.rng.integers(20, 50)):
            way = 0.3 * (clump - gaze) + draw(-0.4, 0.4) + (1j if draw() < droop else -1j)
            tip = complex(clump, lid(top, clump)) + length * draw(0.4, 1) * way
            for root in clump + draw(-0.06, 0.06, self.rng.integers(1, 5)):
                strands.append((complex(root, lid(top, root) - 0.03), tip + self.spot(0.05)))
        self.hair(strands, draw(0.01, 0.022), draw(0.6, 0.95))
        roots = [complex(at, lid(bottom, at) + 0.13) for at in gaze + half * draw(-0.8, 0.8, 30)]
        self.hair([(r, r + 0.07 * r.real + draw(0.08, 0.3) * 1j) for r in roots], 0.01, 0.55)

    def hair(self, strands, width, opacity):
        canvas = Image.new("L", (2 * self.size[0], 2 * self.size[1]))
        pen, t = ImageDraw.Draw(canvas), np.linspace(0, 1, 5)
        for root, tip in strands:
            curve = root + (tip - root) * (t + self.draw(-0.4, 0.4) * 1j * t * (1 - t))
            points = 2 * (self.centre + self.radius * self.roll * curve)
            pen.line([(p.real, p.imag) for p in points], 255, round(2 * width * self.radius + 0.5))
        self.image = self.image + opacity * np.asarray(canvas.reduce(2)) / 255 * (18 - self.image)

    def brow(self):
        draw, x = self.draw, self.face.real
        height, thick, arch = draw(1.7, 2.5), draw(0.12, 0.4), draw(0.02, 0.1)
        distance = abs(self.face.imag + height - arch * x**2) - thick * (1 - (x / 3.2) ** 2)
        self.paint(distance + 0.03 * self.blotches(0.1), 25, draw(0.04, 0.3), draw(0.2, 0.9))
        at = draw(-2.8, 2.8, 250)
        roots = at + 1j * (arch * at**2 - height + draw(-thick, thick, 250))
        self.hair([(root, root + 0.3 - 0.1j + self.spot(0.12)) for root in roots], 0.012, 0.7)

    def frame(self):
        """The rim of a lens, of which at least the lower part is in sight."""
        draw, x, y = self.draw, self.face.real, self.face.imag
        room = y[-1, round(self.centre.real)]
        low, high = room - draw(0.15, 0.15 + 0.6 * max(room - 1.5, 0)), draw(1.5, 3)
        across, down = (x - draw(-0.7, 0.7)) / draw(3.2, 4.5), (2 * y - low + high) / (low + high)
        distance = (np.cbrt(abs(across) ** 3 + abs(down) ** 3) - 1) * (low + high) / 2
        grey = draw(10, 60) if draw() < 0.8 or self.skin > 170 else 300
        self.paint(distance, 0, opacity=draw(0, 0.12))
        self.paint(abs(distance) - draw(0.04, 0.16), grey, draw(0.02, 0.07))

    def reflection(self):
        """A lamp in the lens, in a place where the image is not white already."""
        for _ in range(20):
            place, size = self.spot(2), self.draw(0.17, 0.45)
            distance = self.oval(place, size, 0.2)
            near = self.image[distance < 0.15]
            in_sight = (distance < 0).sum() > 2.5 * (size * self.radius) ** 2
            if abs(place) > 0.6 and in_sight and np.percentile(near, 80) < 205:
                break
        self.paint(distance - 0.05, 255, 0.25, self.draw(0, 0.3))
        self.paint(distance, 320, self.draw(0.02, 0.07))

    def light(self):
        offset = (self.z * self.radius + self.centre - complex(*self.size) / 2) / self.size[0]
        slope = (offset * self.spot(0.5)).real
        self.image = self.image * (1 + slope - self.draw(0, 0.9) * abs(offset) ** 2)

    def photograph(self):
        image = ndimage.gaussian_filter(self.image, self.radius * self.draw(*self.style.blur))
        image += self.rng.normal(0, self.draw(1, 4), image.shape)
        if self.draw() < self.style.border:
            for side in self.rng.permutation(4)[: self.rng.integers(1, 4)]:
                np.rot90(image, side)[: self.rng.integers(1, 2 + self.size[0] // 80)] = 0
        file = io.BytesIO()
        quality = int(self.draw(40, 100))
        Image.fromarray(image.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=quality)
        return np.array(Image.open(file))
