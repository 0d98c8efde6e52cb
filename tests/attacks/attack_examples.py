"""Schemes of many kinds for the attacks to meet. The search was tuned on none of them."""

from hashlib import shake_128

import numpy as np

from bob.bio.cancelable import Scheme
from bob.bio.cancelable.comparators import Cosine


def disguised(kind):
    """The same computation under settings that no built-in scheme has, so it is a black box."""

    def settings(self, n_features):
        return kind.settings(self, n_features) | {"disguised": True}

    return type(f"Disguised{kind.__name__}", (kind,), {"settings": settings})


class Projected(Scheme):
    """Signs of projections; subclasses do something else with these."""

    width = 6

    def draw(self, stream, n_features):
        return stream.normal((n_features, self.width * n_features))

    def apply(self, matrix, X):
        return X @ matrix > 0


class Packed(Projected):
    """Sixteen bits to a number."""

    def apply(self, matrix, X):
        return np.packbits(X @ matrix > 0, axis=1).view(np.uint16)

    def compare(self, references, probes):
        a, b = (np.unpackbits(side.view(np.uint8), axis=1) - 0.5 for side in (references, probes))
        return a @ b.T


class Bands(Projected):
    """Whether each projection is near zero."""

    def apply(self, matrix, X):
        return abs(X @ matrix) < 0.67


class Residues(Projected):
    """Quantised projections, modulo 3."""

    width = 4

    def apply(self, matrix, X):
        return (np.floor(X @ matrix / 1.2) % 3).astype(np.uint8)


class Fourier(Projected):
    """Random Fourier features."""

    width, comparator = 3, Cosine()

    def apply(self, matrix, X):
        return np.cos(1.5 * X @ matrix + np.arange(matrix.shape[1], dtype=np.float32))


class Cubics(Projected):
    """Sums of a projection and of a product of three others, with a distance of their own."""

    width = 8

    def apply(self, matrix, X):
        a, b, c, d = np.split(X @ matrix, 4, axis=1)
        return 100 * (a * b * c + d / 2)

    def compare(self, references, probes):
        return -np.array([abs(probes - row).sum(axis=1) for row in references])


class Winners(Projected):
    """The set of the largest projections, in ascending order."""

    width = 8

    def apply(self, matrix, X):
        size = X.shape[1] // 2
        return np.sort(np.argpartition(X @ matrix, -size)[:, -size:]).astype(np.uint16)

    def compare(self, references, probes):
        a, b = (np.zeros((len(side), 16 * side.shape[1])) for side in (references, probes))
        np.put_along_axis(a, references.astype(int), 1, 1)
        np.put_along_axis(b, probes.astype(int), 1, 1)
        return a @ b.T


class Halves(Projected):
    """Linear in one half of the features, and even in the other."""

    def apply(self, matrix, X):
        half = X.shape[1] // 2
        return X[:, :half] @ matrix[:half] + abs(X[:, half:] @ matrix[half:]) > 0.55


class Trained(Projected):
    """Even about a mean that it learns."""

    def fit(self, X, y=None):
        assert len(set(y)) > 1
        self.middle_ = (X / np.linalg.norm(X, axis=1, keepdims=True)).mean(axis=0)
        return self

    def apply(self, matrix, X):
        a, b = np.split((X - self.middle_) @ matrix, 2, axis=1)
        return a * b > 0


class Noisy(Projected):
    """Stores noisy signs and a useless nonce; a probe sends its projections."""

    def enrol(self, matrix, X, fresh):
        noise = fresh.normal((len(X), matrix.shape[1]))
        return {"nonce": fresh.integers(256, (len(X), 8)), "bits": X @ matrix + 0.3 * noise > 0}

    def query(self, matrix, X):
        return X @ matrix

    def compare(self, references, probes):
        return (references["bits"] - 0.5) @ probes.T


class Shifted(Projected):
    """Rotates its bits by a stored random count. Only the comparator, with the key, undoes that."""

    width = 4

    def enrol(self, matrix, X, fresh):
        shifts = fresh.integers(matrix.shape[1], len(X)).astype(int)
        places = (np.arange(matrix.shape[1]) + shifts[:, None]) % matrix.shape[1]
        return {"shift": shifts, "bits": np.take_along_axis(X @ matrix > 0, places, 1)}

    def query(self, matrix, X):
        return X

    def agreement(self, references, probes):
        bits = np.array([np.roll(record["bits"], record["shift"]) for record in references])
        signs = np.sign(probes @ self.parameters())
        return (2 * bits.astype(np.float32) - 1) @ signs.T / bits.shape[1]

    def compare(self, references, probes):
        return self.agreement(references, probes)


class Deciding(Shifted):
    """Accepts or rejects, and says nothing more."""

    least, pair_cost = 0.24, 20_000

    def compare(self, references, probes):
        return self.agreement(references, probes) > self.least


class Confident(Deciding):
    least = 0.5

    def confidence(self, references, probes):
        return self.agreement(references, probes)


class Hashed(Scheme):
    """A keyed hash of the embedding's bytes, which recognises nobody."""

    def draw(self, stream, n_features):
        return stream.read(32).tobytes()

    def apply(self, salt, X):
        digests = b"".join(shake_128(salt + row.tobytes()).digest(32) for row in X)
        return np.frombuffer(digests, np.uint8).reshape(len(X), -1)
