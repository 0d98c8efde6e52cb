"""Files of images and recordings: whole or not at all, and images as a viewer shows them."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock

import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from .._runtime.files import PathLike
from ..errors import InputError

IMAGES = frozenset(
    f".{name}"
    for names in (
        ("jpg", "jpeg", "jfif", "jpe", "jp2", "webp", "heic", "heif", "avif"),
        ("png", "bmp", "gif", "tif", "tiff", "pbm", "pgm", "ppm", "pnm"),
    )
    for name in names
)
RECORDINGS = frozenset(
    f".{name}" for name in ("wav", "flac", "mp3", "m4a", "aac", "ogg", "opus", "sph", "aif", "aiff")
)

_ENDINGS = (b"\xff\xd9", b"IEND\xaeB`\x82")
"""The last bytes of a whole JPEG and of a whole PNG."""
_STREAMED = 0x7FFF0000
"""A WAV file that was written to a pipe declares a size of at least this."""
_WAV_HEADER = 44
_TIFF_BITS, _TIFF_PHOTOMETRIC = 258, 262

_lock = Lock()
_readers: list[bool] = []


class UnknownDepth(InputError):
    """What is white in a picture is in doubt. That is no fault of one sample, so it ends a run."""


def open_image(path: PathLike, bit_depth: int | None = None) -> Image.Image:
    """The picture that a viewer shows, in 8-bit RGB. A file that was cut short raises an error.

    It is turned as its EXIF tag says, 16 bits are scaled to 8, CMYK goes through the file's colour
    profile, and what is transparent lies on white. Of several frames, it is the first.

    ``bit_depth`` is how many of a 16-bit grey picture's bits the camera uses. A picture that leaves
    its top two unused needs it.
    """
    image = _viewed(path, bit_depth)
    return image if image.mode == "RGB" else image.convert("RGB")


def view_image(path: PathLike, bit_depth: int | None = None) -> np.ndarray:
    """:func:`open_image` in Bob's layout: (height, width) if grey, or else (3, height, width)."""
    pixels = np.array(_viewed(path, bit_depth))
    return pixels if pixels.ndim == 2 else pixels.transpose(2, 0, 1)


def require_whole(path: PathLike) -> None:
    """Raise an error for an image or a WAV file that was cut short, which many readers accept."""
    with open(path, "rb") as file:
        head, size = file.read(12), file.seek(0, os.SEEK_END)
        file.seek(max(size - 8, 0))
        tail = file.read()
    if not size:
        raise OSError("the file is empty")
    if head[:4] + head[8:] == b"RIFFWAVE":
        # Some writers count the header in.
        if size + _WAV_HEADER < struct.unpack("<I", head[4:8])[0] < _STREAMED:
            raise OSError("the recording is truncated")
    elif os.path.splitext(path)[1].lower() in IMAGES and not tail.endswith(_ENDINGS):
        # A format that Pillow lacks is for the model to judge.
        with strict(), suppress(UnidentifiedImageError), Image.open(path) as image:
            image.load()


@contextmanager
def strict() -> Iterator[None]:
    """Undo Bob's order to Pillow, that it fill in the rest of a file that was cut short.

    Pillow has one setting for the process: the last thread to leave restores what it was.
    """
    with _lock:
        _readers.append(ImageFile.LOAD_TRUNCATED_IMAGES)
        ImageFile.LOAD_TRUNCATED_IMAGES = False
    try:
        yield
    finally:
        with _lock:
            ImageFile.LOAD_TRUNCATED_IMAGES = _readers.pop()


def _viewed(path: PathLike, bit_depth: int | None) -> Image.Image:
    """In mode L or RGB."""
    image: Image.Image
    with strict(), Image.open(path) as image:
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        return _eight_bits(image, bit_depth, path)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        screen = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB")  # type: ignore[assignment]
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)


def _eight_bits(image: Image.Image, bit_depth: int | None, path: PathLike) -> Image.Image:
    """Pillow's own conversion clips at 255, which leaves a 16-bit picture white."""
    levels = np.asarray(image)
    tags = getattr(image, "tag_v2", {})
    white = 1 if image.mode == "F" else 2 ** tags.get(_TIFF_BITS, (16,))[0] - 1
    if (image.mode == "I" and tags) or not 0 <= levels.min() <= levels.max() <= white:
        raise ValueError("its pixels have no fixed black and white; save it with 8 or 16 bits")
    used = int(levels.max()).bit_length() if white == 2**16 - 1 else 0
    if used > (bit_depth or 16) or (bit_depth is None and 0 < used <= 14):
        raise UnknownDepth(
            f"{path} has 16 bits a pixel, and its brightest needs {used}. Give the camera's bits "
            "with --bit-depth (bit_depth= in Python), such as 10 or 12, or 16 if it is only dark."
        )
    if used and bit_depth and bit_depth < 16:
        grey = (levels >> max(bit_depth - 8, 0)).astype(np.uint8)
    else:
        grey = np.rint(levels * (255 / white)).astype(np.uint8)
    return Image.fromarray(255 - grey if tags.get(_TIFF_PHOTOMETRIC) == 0 else grey)
