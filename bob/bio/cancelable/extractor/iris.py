"""The iris extractor of Hafner et al. (2021)."""

import logging
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from bob.pipelines import Sample

from ..acquisition.embedding import Failure, load
from .base import Step, TrainedNetwork
from .extras import require

logger = logging.getLogger(__name__)

UNWRAPPED = "unwrapped-iris"
"""The ``annotation_type`` of a database whose images are unwrapped already."""


class IrisUnwrapper(Step):
    """From the image of an eye to its iris as 64 x 256 pixels, with enhanced contrast.

    Parameters
    ----------
    segment
        False for irises that another tool has unwrapped, which are only resized and enhanced.
    """

    def __init__(self, segment: bool = True) -> None:
        self.segment = segment

    @classmethod
    def for_database(cls, database: Any) -> Self:
        """An unwrapper that segments, unless the database's irises are unwrapped already."""
        return cls(segment=getattr(database, "annotation_type", None) != UNWRAPPED)

    def transform(self, X: Sequence[np.ndarray]) -> list[np.ndarray | None]:
        """The irises; None, and a warning, where the segmentation fails."""
        require("iris")
        strips = [self.strip(image) for image in X]
        for failure in (strip for strip in strips if isinstance(strip, Failure)):
            logger.warning("An iris is left out: %s", failure.reason)
        return [None if isinstance(strip, Failure) else strip for strip in strips]

    def strip(self, image: np.ndarray) -> np.ndarray | Failure:
        """One iris, or why there is none."""
        from .segmentation import SegmentationError, find_iris
        from .unwrapping import as_grey, enhance, unwrap

        grey = as_grey(image)
        try:
            return enhance(unwrap(grey, *find_iris(grey)) if self.segment else grey)
        except SegmentationError as error:
            return Failure(str(error))


class IrisDenseNet(TrainedNetwork):
    """DenseNet-201 on an unwrapped iris: 1920 non-negative features."""

    modality = "iris"


def unusable(sample: Sample, segment: bool = True) -> str | None:
    """Why the paper's selection drops the image of an eye, if it does."""
    from .glasses import shows_glasses
    from .segmentation import SegmentationError, find_iris
    from .unwrapping import as_grey

    if isinstance(loaded := load(sample), Failure):
        return loaded.reason
    grey = as_grey(loaded.data)
    try:
        limbus, fault = find_iris(grey)[1], None
    except SegmentationError as error:
        limbus, fault = None, str(error) if segment else None
    return "glasses" if shows_glasses(grey, limbus) else fault
