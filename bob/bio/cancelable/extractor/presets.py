"""The ways in which image models expect their pixels."""

from typing import NamedTuple

import numpy as np


class Preset(NamedTuple):
    """``(pixel - mean) / spread`` on pixels from 0 to 255, with the channels in an order.

    The model of a preset ``for_faces`` takes aligned crops.
    """

    order: str
    mean: tuple[float, ...] = (0,)
    spread: tuple[float, ...] = (1,)
    for_faces: bool = False

    @property
    def suits_grey(self) -> bool:
        return len(self.mean) == len(self.spread) == 1

    @property
    def keeps_bytes(self) -> bool:
        return (self.mean, self.spread) == ((0,), (1,))

    @property
    def white(self) -> int | None:
        """What a white pixel becomes, if black stays 0."""
        return round(255 / self.spread[0]) if self.mean == (0,) else None

    def scale(self, planes: np.ndarray) -> np.ndarray:
        """From grey or RGB bytes of shape (channels, height, width)."""
        scaled = planes[:: -1 if self.order == "BGR" else 1].astype(np.float32, order="C")
        scaled -= np.array(self.mean, np.float32)[:, None, None]
        scaled /= np.array(self.spread, np.float32)[:, None, None]
        return scaled


PRESETS = {
    "insightface": Preset("RGB", (127.5,), (127.5,), for_faces=True),
    "adaface": Preset("BGR", (127.5,), (127.5,), for_faces=True),
    "facenet": Preset("RGB", (127.5,), (128,), for_faces=True),
    "imagenet": Preset("RGB", (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
    "rgb-0-1": Preset("RGB", spread=(255,)),
    "bgr-0-1": Preset("BGR", spread=(255,)),
    "rgb-0-255": Preset("RGB"),
    "bgr-0-255": Preset("BGR"),
}
