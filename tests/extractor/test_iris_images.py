"""Segmentation, unwrapping and the glasses filter, on synthetic eyes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from synthetic_eyes import render

cv2 = pytest.importorskip("cv2")

from bob.bio.cancelable.extractor import IrisUnwrapper, glasses  # noqa: E402
from bob.bio.cancelable.extractor.segmentation import (  # noqa: E402
    Circle,
    SegmentationError,
    find_iris,
)
from bob.bio.cancelable.extractor.unwrapping import unwrap  # noqa: E402


def worst_error(image, *truth):
    """The furthest that any point of either circle is from its place."""
    try:
        found = find_iris(image)
    except SegmentationError:
        return np.inf
    errors = abs(np.subtract(found, truth))
    return (np.hypot(errors[:, 0], errors[:, 1]) + errors[:, 2]).max()


def test_both_circles_are_within_three_pixels():
    errors = np.array([worst_error(*render(seed)) for seed in range(10_000, 10_200)])
    assert np.mean(errors <= 3) >= 0.95


@pytest.mark.parametrize("scale", [0.5, 2])
def test_other_image_sizes_give_circles_in_their_own_pixels(scale):
    image, *circles = render(1)
    truth = (np.add(circles, (0.5, 0.5, 0)) * scale - (0.5, 0.5, 0)).tolist()
    assert worst_error(cv2.resize(image, None, fx=scale, fy=scale), *truth) <= 3 * scale


def test_images_without_an_iris_are_reported_and_never_passed_on(caplog):
    pytest.importorskip("timm")
    noise = np.random.default_rng(0).integers(0, 256, (480, 640), dtype=np.uint8)
    lone_dot = cv2.circle(np.full((480, 640), 150, np.uint8), (300, 200), 40, 20, -1)
    images = [render(seed, closed=True)[0] for seed in range(10)]
    images += [noise, lone_dot, 0 * noise, noise[:1], noise[:5, :5]]
    *failed, strip = IrisUnwrapper().transform([*images, np.stack([render(1)[0]] * 3)])
    assert failed == [None] * 15
    assert caplog.text.count("segmentation failed") == 15
    assert (strip.shape, strip.dtype) == ((64, 256), np.uint8)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(100, 500), st.integers(100, 700), st.integers(1, 40))
def test_any_image_gives_finite_circles_or_a_reason(seed, height, width, grain):
    blobs = np.random.default_rng(seed).integers(0, 256, (grain, grain), dtype=np.uint8)
    try:
        pupil, limbus = find_iris(cv2.resize(blobs, (width, height)))
    except SegmentationError as error:
        assert "was found" in str(error)
    else:
        assert abs(pupil.centre - limbus.centre) + pupil.radius <= limbus.radius < np.inf


def test_unwrapping_follows_the_rubber_sheet():
    y, x = np.mgrid[:480, :640].astype(np.float32)
    pupil, limbus = Circle(300, 200, 30), Circle(310, 200, 94)
    columns, rows = (unwrap(ramp, pupil, limbus) for ramp in (x, y))
    share = (np.arange(64) + 0.5) / 64
    assert columns[:, 0] == pytest.approx(330 + 74 * share, abs=0.05)
    assert columns[:, 128] == pytest.approx(270 - 54 * share, abs=0.05)
    assert rows[:, 64] == pytest.approx(230 + 64 * share, abs=0.05)


def test_strips_of_one_iris_are_more_alike_than_those_of_two():
    pytest.importorskip("timm")
    strips = IrisUnwrapper().transform([render(seed, identity=seed % 2)[0] for seed in range(6)])
    lower_halves = [ndimage.gaussian_filter(s[4:40, :128] * 1.0, 1).ravel() for s in strips]
    first, second = np.triu_indices(6, 1)
    likeness, same = np.corrcoef(lower_halves)[first, second], first % 2 == second % 2
    assert likeness[same].min() > likeness[~same].max()


def slow_scores(image):
    """The detector's two scores, written out from their definition."""
    image = image.astype(int)
    corners = [(r, c) for r in range(0, 451, 10) for c in range(0, 611, 10)]
    reflection = max(image[r : r + 30, c : c + 30].mean() for r, c in corners) / image.mean()
    g = np.fix((image[1:] - image[:-1]) / 9) + 128
    edges = ndimage.binary_dilation(g > np.percentile(g, 97), np.ones((7, 7)))
    ratios = [0]
    for rows, columns in ndimage.find_objects(ndimage.label(edges, np.ones((3, 3)))[0]):
        width = columns.stop - columns.start
        if width >= 120 and (columns.start < 64 or columns.stop > 576 or rows.stop > 431):
            ratios.append(width / (rows.stop - rows.start))
    return reflection, max(ratios)


@pytest.mark.parametrize("seed", range(6))
def test_glasses_scores_match_their_definition(seed):
    image = render(seed, brow=False, glasses=seed % 2)[0]
    scores = glasses.reflection_score(image), glasses.edge_score(image)
    assert scores == pytest.approx(slow_scores(image))
    assert glasses.wears_glasses(image) == seed % 2
