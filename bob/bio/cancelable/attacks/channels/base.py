"""What every channel offers."""

from typing import Any, ClassVar

import numpy as np

from ..beliefs import Belief


class Channel:
    """Templates under one key, as evidence about the rows that were protected.

    Attributes
    ----------
    rounds
        How often :meth:`update` must run for the message to settle.
    message
        All that the templates say so far.
    """

    rounds: ClassVar[int] = 8

    def __init__(self, scheme: Any, parameters: Any, templates: np.ndarray, d: int) -> None:
        self.scheme, self.parameters, self.templates = scheme, parameters, templates
        self.message = Belief.flat(len(templates), d)

    def absorb(self, parameters: Any, templates: np.ndarray) -> bool:
        """Take in the same rows' templates under another key, unless they need a new channel."""
        return False

    def update(self, posterior: Belief) -> None:
        """Revise :attr:`message`, given a posterior that includes it."""
        self.message = self.message.towards(self._revised(posterior))

    def preimages(self) -> np.ndarray | None:
        """Rows that give the templates, where the mean of all such rows does not."""
        return None

    def _revised(self, posterior: Belief) -> Belief:
        raise NotImplementedError


def signs_of(bits: np.ndarray) -> np.ndarray:
    """1 for a set bit, and -1 otherwise."""
    return 2 * bits.astype(np.float32) - 1
