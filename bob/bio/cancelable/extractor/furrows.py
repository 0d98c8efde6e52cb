"""The furrows of an iris, thin rings between its two circles, as a hint of the limbus's centre."""

import cv2
import numpy as np

from .circles import ANGLES, DOWN, Circle, fine_directions, log_brightness, per_ray, pixels_at

_DEPTHS = np.linspace(0.3, 1.1, 101)
"""From 0 at the pupil to 1 at the limbus."""
_BAND = (_DEPTHS > 0.55) & (_DEPTHS < 0.9)
_RAYS = DOWN > -45
_LARGEST = 1.5
"""In deviations of the texture: no lash or lid counts for more."""


def alignment(layers: np.ndarray, pupil: Circle, limbus: Circle, moves: np.ndarray) -> np.ndarray:
    """How well thin rings line up, for each move of the centre by x and y in shares of the radius.

    The radius follows, since the lids leave arcs that lie mostly below the centre.
    """
    inner, outer = (circle.centre + circle.radius * fine_directions() for circle in (pupil, limbus))
    grey = pixels_at(layers, inner + (outer - inner) * _DEPTHS)[..., 0]
    levels = per_ray(log_brightness(grey))[_RAYS]
    thin = cv2.GaussianBlur(levels, (0, 1), 1) - cv2.GaussianBlur(levels, (0, 1), 2.5)
    variances = (thin[:, _BAND] ** 2).mean(axis=1) + 1e-8
    usual = np.median(variances)
    thin, weights = _LARGEST * np.tanh(thin / usual**0.5 / _LARGEST), (usual / variances).clip(0, 1)
    outwards = moves @ [np.cos(ANGLES[_RAYS]), np.sin(ANGLES[_RAYS]) - 0.2]
    depths = _DEPTHS[_BAND][::2] * (1 + outwards[..., None] / (1 - pupil.radius / limbus.radius))
    places = (depths - _DEPTHS[0]) / (_DEPTHS[1] - _DEPTHS[0]) + 1j * np.arange(len(thin))[:, None]
    moved = pixels_at(thin, places.reshape(len(moves), -1)).reshape(places.shape)
    return ((weights @ moved) ** 2).sum(axis=1) / weights.sum()
