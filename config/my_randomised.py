"""A randomised scheme that decides: a secret of 8 bits, each repeated 31 times, hides the signs."""

import numpy as np

from bob.bio.cancelable import Scheme


def checksum(secrets):
    """Stands in for a hash, which 8 bits do not deserve."""
    return secrets @ 3 ** np.arange(8) % 65521


class Repetition(Scheme):
    def draw(self, stream, n_features):
        return stream.normal((n_features, 8 * 31))

    def apply(self, matrix, X):
        return X @ matrix > 0

    def enrol(self, matrix, X, fresh):
        secrets = fresh.integers(2, (len(X), 8))
        return {"helper": self.apply(matrix, X) ^ secrets.repeat(31, 1), "hash": checksum(secrets)}

    def compare(self, references, probes):
        words = references["helper"].astype(np.uint8)[:, None] ^ probes
        secrets = words.reshape(len(references), len(probes), 8, 31).sum(axis=3) > 15
        return checksum(secrets) == references["hash"][:, None]
