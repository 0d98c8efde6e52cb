"""Placing a limbus that is faint and soft, once it is roughly known.

The steepest point of such an edge is lost in the iris's texture. So each path across it is compared
with a soft step in every place and of several widths, under Gaussian noise that is textured on the
iris's side and smooth on the sclera's. Lengths are shares of the radius, and brightness is a share
of the path's mean.
"""

from functools import cache

import cv2
import numpy as np
from scipy.sparse import csr_array

from .circles import (
    ANGLES,
    BLACK,
    DOWN,
    Circle,
    clear_of_clumps,
    closed,
    fine_directions,
    oddness,
    per_ray,
    pixels_at,
)
from .furrows import alignment

_DEPTHS = np.linspace(-0.15, 0.15, 25)
"""Where a path is sampled, from the circle outwards."""
_SHIFTS = np.linspace(-0.12, 0.12, 49)
_WIDTHS = np.geomspace(0.035, 0.14, 5)
_STEPS = np.vstack([np.tanh((_DEPTHS - _SHIFTS[:, None]) / width) / 2 for width in _WIDTHS])
_GRID = np.linspace(-0.09, 0.09, 19)
_MOVES = np.stack(np.meshgrid(_GRID, _GRID, _GRID), -1).reshape(-1, 3)
"""The changes of x, y and radius that are tried."""
_WEIGHTS = np.interp(DOWN, [-60, -15, 25, 70], [0, 1, 1, 0])

_OFF_CENTRE = 0.04
"""The deviation of the limbus's centre from the pupil's, which counts where lids hide most."""
_FURROWS = 0.04
"""Little enough that they do no harm where an iris has none."""
_UNEVEN_CONTRAST = 0.2
_DEGREES_OF_FREEDOM = 10
_INDEPENDENT = 0.3
"""Neighbouring paths share their texture, so each is worth this much of an observation."""


def placed(layers: np.ndarray, rough: Circle, pupil: Circle, furrows: bool = False) -> Circle:
    """The mean of the circles near a rough one, each weighed by how probable it is.

    The ``furrows`` help once the rough circle is nearly right.
    """
    profiles, trust = _paths(layers, rough)
    evidence = _INDEPENDENT * _evidence(profiles, trust) * trust
    log_odds = _crossings() @ evidence.reshape(len(_WIDTHS), -1).T
    apart = abs(_MOVES[:, :2] @ [1, 1j] - (pupil.centre - rough.centre) / rough.radius)
    log_odds -= (apart[:, None] / _OFF_CENTRE) ** 2 / 2
    if furrows:
        aligned = alignment(layers, pupil, rough, _MOVES[:: len(_GRID), :2])
        log_odds += _FURROWS * aligned.repeat(len(_GRID))[:, None]
    x, y, growth = np.average(_MOVES, 0, np.exp(log_odds - log_odds.max()).sum(axis=1))
    return Circle.at(rough.centre + rough.radius * complex(x, y), rough.radius * (1 + growth))


def _paths(layers: np.ndarray, circle: Circle) -> tuple[np.ndarray, np.ndarray]:
    """The brightness along each path, without lashes and glints, and how far to trust it.

    Paths bend towards the corners of the eye, so that those beside a lid do not run into it.
    """
    radii, rays = 1 + np.linspace(_DEPTHS[0], _DEPTHS[-1], 2 * len(_DEPTHS) - 1), fine_directions()
    bent = rays.real + 1j * (0.1 + (rays.imag - 0.1) * radii**-1.5)
    grey, seen = cv2.split(
        pixels_at(layers, circle.centre + circle.radius * radii * bent / abs(bent))
    )
    step = radii[1] - radii[0]
    seen = seen * clear_of_clumps(grey, closed(grey, 0.25, step), 0.75, 6) + 1e-3
    sums, shares = (
        per_ray(cv2.GaussianBlur(layer, (0, 0), 0.8, sigmaY=2.3))[:, ::2].astype(float)
        for layer in ((closed(grey, 0.02, step) + BLACK) * seen, seen)
    )
    levels = sums / shares
    trust = _WEIGHTS * shares.mean(axis=1) / oddness(np.log(levels[:, :6].mean(axis=1)), _WEIGHTS)
    return levels / levels.mean(axis=1, keepdims=True) - 1, trust


def _evidence(profiles: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Shape (widths x shifts, paths): the log odds for a step, which level off at 0."""
    with_step, without = _covariances()
    filters = np.linalg.solve(with_step, _STEPS.T).T
    sharpness = (filters * _STEPS).sum(axis=1, keepdims=True)
    contrasts = filters @ profiles.T / sharpness
    misfits = _misfits(profiles, with_step) - contrasts**2 * sharpness
    none = _log_likelihood(_misfits(profiles, without), without)
    # The contrast is much the same all round: the median of the paths that show a step.
    found = contrasts[misfits.argmin(axis=0), np.arange(len(profiles))]
    shown = (_log_likelihood(misfits.min(axis=0), with_step) > none) & (found > 0)
    votes = (trust * shown + 1e-9)[order := found.argsort()].cumsum()
    usual = max(found[order[votes.searchsorted(votes[-1] / 2)]], 0.05)
    doubt = 1 + (_UNEVEN_CONTRAST * usual) ** 2 * sharpness
    misfits += (contrasts - usual) ** 2 * sharpness / doubt
    return np.logaddexp(_log_likelihood(misfits, with_step) - none, 0)


def _misfits(profiles: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return (np.linalg.solve(covariance, profiles.T).T * profiles).sum(axis=1)


def _log_likelihood(misfits: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Student's, since some paths are far noisier than others."""
    tails = (_DEGREES_OF_FREEDOM + len(_DEPTHS)) * np.log1p(misfits / _DEGREES_OF_FREEDOM)
    return -(tails + np.linalg.slogdet(covariance)[1]) / 2


@cache
def _covariances() -> tuple[np.ndarray, np.ndarray]:
    """Of a path across the limbus, less its step, and of one across a lid or anything else.

    The first does not move with the step, or a smooth iris would be taken for sclera.
    """

    def noise(deviation: float, grain: float) -> np.ndarray:
        return deviation**2 * np.exp(-(((_DEPTHS[:, None] - _DEPTHS) / grain) ** 2) / 2)

    iris = (0.5 - np.tanh(_DEPTHS / 0.07) / 2) * (1 - 2.4 * _DEPTHS)
    texture = np.outer(iris, iris) * (noise(0.028, 0.03) + noise(0.02, 0.12))
    # Any level, a slope of the lighting, and the sensor's noise.
    always = 1 + 0.35**2 * np.outer(_DEPTHS, _DEPTHS) + 0.0064**2 * np.eye(len(_DEPTHS))
    return always + texture + noise(0.016, 0.08), always + noise(0.08, 0.04)


@cache
def _crossings() -> csr_array:
    """Shape (moves, shifts x paths): 1 where a moved circle crosses a path."""
    paths = np.flatnonzero(_WEIGHTS)
    shifts = _MOVES @ [np.cos(ANGLES[paths]), np.sin(ANGLES[paths]), np.ones(len(paths))]
    places = np.rint(np.interp(shifts, _SHIFTS, np.arange(len(_SHIFTS)))).astype(int)
    columns, starts = places * len(ANGLES) + paths, len(paths) * np.arange(len(_MOVES) + 1)
    shape = len(_MOVES), len(_SHIFTS) * len(ANGLES)
    return csr_array((np.ones(columns.size), columns.ravel(), starts), shape)
