"""The explicit glasses detector of Drozdowski et al. (2018), for 640 x 480 images of an eye."""

import cv2
import numpy as np

_WINDOW, _STRIDE = 30, 10
_MIN_EDGE_WIDTH = 120


def wears_glasses(image: np.ndarray) -> bool:
    """Whether a grey image has a lens's large reflection or a frame's long edge."""
    return reflection_score(image) >= 2.0 or edge_score(image) >= 4.5


def reflection_score(image: np.ndarray) -> float:
    """The mean of the brightest window over the mean of the image."""
    if min(image.shape) < _WINDOW or not image.any():
        return 0.0
    windows = np.lib.stride_tricks.sliding_window_view(image, (_WINDOW, _WINDOW))
    return float(windows[::_STRIDE, ::_STRIDE].mean(axis=(2, 3)).max() / image.mean())


def edge_score(image: np.ndarray) -> float:
    """The largest width over height of a long edge near the left, right or bottom border."""
    if min(image.shape) < _WINDOW:
        return 0.0
    gradient = np.trunc(np.diff(image.astype(np.float32), axis=0) / 9)
    strong = (gradient > np.percentile(gradient, 97)).astype(np.uint8)
    edges = cv2.dilate(strong, np.ones((7, 7), np.uint8))
    left, top, width, height = cv2.connectedComponentsWithStats(edges, connectivity=8)[2][1:, :4].T
    rows, columns = edges.shape
    outer = (left < columns / 10) | (left + width > 0.9 * columns) | (top + height > 0.9 * rows)
    return float((width / height)[outer & (width >= _MIN_EDGE_WIDTH)].max(initial=0))
