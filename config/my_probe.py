"""A scheme whose probe differs: it sends each sign with how sure it is."""

import numpy as np

from bob.bio.cancelable import Scheme


class Sureness(Scheme):
    def draw(self, stream, n_features):
        return stream.normal((n_features, 128))

    def apply(self, matrix, X):
        return X @ matrix > 0

    def query(self, matrix, X):
        return np.stack([X @ matrix > 0, np.digitize(abs(X @ matrix), [0.3, 1])], axis=2)

    def compare(self, references, probes):
        signs, weights = probes[..., 0], probes[..., 1]
        return (2.0 * references - 1) @ ((2.0 * signs - 1) * weights).T
