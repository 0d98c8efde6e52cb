"""Segmentation, unwrapping and the glasses filter, on synthetic eyes."""

import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from synthetic_eyes import STYLES, circle_error, render

cv2 = pytest.importorskip("cv2")

from bob.bio.cancelable.acquisition import EmbeddingCache  # noqa: E402
from bob.bio.cancelable.extractor import IrisUnwrapper, glasses, iris  # noqa: E402
from bob.bio.cancelable.extractor.circles import Circle  # noqa: E402
from bob.bio.cancelable.extractor.furrows import alignment  # noqa: E402
from bob.bio.cancelable.extractor.limbus import placed  # noqa: E402
from bob.bio.cancelable.extractor.segmentation import SegmentationError, find_iris  # noqa: E402
from bob.bio.cancelable.extractor.unwrapping import unwrap  # noqa: E402

SEEDS = range(10_000, 10_040)


@cache
def eyes(style):
    return [render(seed, style=style) for seed in SEEDS]


def worst_error(image, *truth):
    try:
        return circle_error(find_iris(image), truth)
    except SegmentationError:
        return np.inf


@cache
def errors(style):
    return np.array([worst_error(*eye) for eye in eyes(style)])


@pytest.mark.parametrize("style", STYLES)
def test_the_right_circles_are_found(style):
    assert np.mean(errors(style) <= 0.1) >= 0.9
    assert np.median(errors(style)) <= 0.02


@pytest.mark.parametrize("style", ["mmu-2", "thousand"])
def test_circles_are_within_three_percent_where_the_limbus_is_plain(style):
    assert np.mean(errors(style) <= 0.03) >= 0.95


def test_circles_are_within_three_percent_where_the_limbus_is_faint():
    found = np.array([worst_error(*render(10_000 + i, style="casia-1")) for i in range(400)])
    assert np.mean(found <= 0.03) >= 0.95


@settings(max_examples=25)
@given(
    st.complex_numbers(max_magnitude=0.05),
    st.floats(0.96, 1.04),
    st.floats(0.02, 0.12),
    st.floats(1.1, 2.5),
)
def test_a_step_of_any_softness_is_placed_from_a_rough_circle(offset, growth, width, contrast):
    truth, (y, x) = Circle(200, 150, 100), np.mgrid[:300, :400]
    step = 0.5 + 0.5 * np.tanh((np.hypot(x - 200, y - 150) / 100 - 1) / width)
    layers = np.dstack([90 * (1 + (contrast - 1) * step), np.ones(x.shape)]).astype(np.float32)
    pupil, found = Circle(201, 150, 40), Circle.at(truth.centre + 100 * offset, 100 * growth)
    for _ in range(2):
        found = placed(layers, found, pupil)
    assert tuple(found) == pytest.approx(tuple(truth), abs=1.5)


def test_soft_dark_spots_are_no_eyes():
    rng = np.random.default_rng(0)
    for grain in [*range(3, 15)] * 6:
        blobs = rng.integers(0, 256, (grain, grain + grain // 3), dtype=np.uint8)
        with pytest.raises(SegmentationError):
            find_iris(cv2.resize(blobs, (320, 240), interpolation=cv2.INTER_CUBIC))


@pytest.mark.parametrize("scale", [0.5, 2])
def test_other_image_sizes_give_circles_in_their_own_pixels(scale):
    image, *circles = render(1)
    truth = (np.add(circles, (0.5, 0.5, 0)) * scale - (0.5, 0.5, 0)).tolist()
    assert worst_error(cv2.resize(image, None, fx=scale, fy=scale), *truth) <= 0.03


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


@pytest.mark.parametrize("style", STYLES)
def test_glasses_are_told_from_brows_and_border_lines(style):
    assert np.mean([glasses.wears_glasses(image) for image, *_ in eyes(style)]) <= 0.05
    worn = [render(s, glasses=("frame", "reflection")[s % 2], style=style) for s in SEEDS[:20]]
    assert np.mean([glasses.wears_glasses(image) for image, *_ in worn]) >= 0.9


@pytest.mark.parametrize("scale", [0.3, 0.5, 2.5])
@pytest.mark.parametrize("kind", [None, "frame", "reflection"])
def test_glasses_are_judged_alike_at_any_size(kind, scale):
    image = cv2.resize(render(1, glasses=kind)[0], None, fx=scale, fy=scale)
    assert glasses.wears_glasses(image) == bool(kind)


@pytest.mark.parametrize(("lines", "grey"), [(slice(1), 0), (slice(2, 4), 255), (slice(40), 0)])
def test_lines_along_the_border_change_nothing(lines, grey):
    image, *truth = render(1)
    for side in range(4):
        np.rot90(image, side)[lines] = grey
    assert worst_error(image, *truth) <= 0.03
    assert not glasses.wears_glasses(image)


def test_real_faces_are_not_taken_for_irises(shared):
    for path in sorted((shared / "raw" / "orl").glob("*/1.*")):
        with pytest.raises(SegmentationError):
            find_iris(cv2.resize(cv2.imread(str(path), 0), None, fx=4, fy=4))


def test_a_change_to_the_segmentation_empties_the_cache(tmp_path, monkeypatch):
    package = Path(iris.__file__).parent
    copy = shutil.copytree(package, tmp_path / "copy")
    edited = shutil.copytree(package, tmp_path / "edited")
    (edited / "circles.py").write_text("")
    caches = []
    for folder in (package, copy, edited):
        monkeypatch.setattr(iris, "__file__", str(folder / "iris.py"))
        caches.append(EmbeddingCache(tmp_path / "cache", IrisUnwrapper()).folder)
    assert caches[0] == caches[1] != caches[2]


@settings(max_examples=25)
@given(st.integers(-3, 3), st.floats(0.6, 0.8))
def test_a_furrow_lines_up_around_the_true_centre(offset, depth):
    y, x = np.mgrid[:300, :400]
    ring = np.exp(-(((np.hypot(x - 200, y - 150) - 40 - 60 * depth) / 1.5) ** 2))
    layers = np.dstack([120 - 8 * ring, np.ones(x.shape)]).astype(np.float32)
    moves = np.array([(dx / 100, 0) for dx in range(-5, 6)])
    found = alignment(layers, Circle(200, 150, 40), Circle(200 + offset, 150, 100), moves)
    assert moves[found.argmax(), 0] == pytest.approx(-offset / 100, abs=0.011)
