"""Images as a viewer shows them."""

import numpy as np
import pytest
from PIL import Image, ImageFile

from bob.bio.cancelable.database import SubjectFolders
from bob.bio.cancelable.extractor import open_image

RGB = np.random.default_rng(0).integers(0, 256, (8, 12, 3), np.uint8)
GREY = RGB[..., 0]
AS_RGB = np.dstack([GREY] * 3)
DEEP = GREY.astype(np.uint16) * 257


def palette():
    image = Image.fromarray(GREY).convert("P")
    image.putpalette([level for i in range(256) for level in (i, 255 - i, 7)])
    return image


COLOURED = np.dstack([GREY, 255 - GREY, np.full_like(GREY, 7)])
CLEAR = (GREY[0, 0] == GREY)[..., None]
CMYK = Image.frombytes("CMYK", (12, 8), np.dstack([255 - RGB, 0 * GREY]).tobytes())


@pytest.mark.parametrize(
    ("name", "image", "options", "shown"),
    [
        ("grey.pgm", Image.fromarray(GREY), {}, AS_RGB),
        ("bits.png", Image.fromarray(GREY > 99), {}, 255 * (AS_RGB > 99)),
        ("palette.gif", palette(), {}, COLOURED),
        ("clear.png", palette(), {"transparency": int(GREY[0, 0])}, np.where(CLEAR, 255, COLOURED)),
        ("deep.png", Image.fromarray(DEEP), {}, AS_RGB),
        ("deep.tif", Image.fromarray(DEEP), {}, AS_RGB),
        ("big-endian.tif", Image.fromarray(DEEP.astype(">u2")), {}, AS_RGB),
        ("deep.pgm", Image.fromarray(DEEP.astype(np.int32)), {}, AS_RGB),
        ("float.tif", Image.fromarray(np.float32(GREY / 255)), {}, AS_RGB),
        (
            "alpha.png",
            Image.fromarray(np.dstack([RGB, GREY])),
            {},
            255 - (255 - RGB) / 255 * AS_RGB,
        ),
        ("print.tif", CMYK, {}, RGB),
    ],
)
def test_modes(tmp_path, name, image, options, shown):
    image.save(tmp_path / name, **options)
    assert np.abs(np.asarray(open_image(tmp_path / name), float) - shown).max() <= 0.51


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".webp"])
@pytest.mark.parametrize(
    ("orientation", "turn"),
    [(2, np.fliplr), (3, lambda x: np.rot90(x, 2)), (6, lambda x: np.rot90(x, -1)), (8, np.rot90)],
)
def test_exif_orientation_in_the_database(tmp_path, suffix, orientation, turn):
    exif = Image.Exif()
    exif[0x0112] = orientation
    (tmp_path / "a").mkdir()
    Image.fromarray(RGB).save(tmp_path / f"a/1{suffix}")
    Image.fromarray(RGB).save(tmp_path / f"a/2{suffix}", exif=exif)
    upright, turned = (s.data.transpose(1, 2, 0) for s in SubjectFolders(tmp_path).all_samples())
    assert np.array_equal(turned, turn(upright))


@pytest.mark.parametrize("pixels", [np.int32(GREY), np.float32(GREY)])
def test_levels_with_no_fixed_range_are_not_guessed(tmp_path, pixels):
    Image.fromarray(pixels).save(tmp_path / "a.tif")
    with pytest.raises(ValueError, match="no fixed black and white"):
        open_image(tmp_path / "a.tif")


def test_a_cut_file_is_not_filled_in_whatever_bob_has_set(tmp_path, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    Image.fromarray(RGB).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(OSError, match="truncated"):
        open_image(path)
