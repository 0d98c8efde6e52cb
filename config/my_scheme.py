"""A scheme of one's own: `cancelable benchmark -s my_scheme.py`."""

import numpy as np

from bob.bio.cancelable import Scheme


class TernaryHash(Scheme):
    """Keyed Gaussian projections, each stored as low, middling or high."""

    def __init__(self, key, length=256, margin=0.5):
        self.key = key
        self.length = length
        self.margin = margin

    def draw(self, stream, n_features):
        """Everything secret comes from the key's stream."""
        return stream.normal((n_features, self.length))

    def apply(self, parameters, X):
        """X has rows of length 1. Return one template for each."""
        return np.digitize(X @ parameters, [-self.margin, self.margin]).astype(np.uint8)

    def compare(self, references, probes):
        """Optional; the default is the share of equal symbols. Higher is more alike."""
        return (references - 1.0) @ (probes - 1.0).T / self.length
