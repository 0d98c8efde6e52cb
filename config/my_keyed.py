"""A scheme whose comparison needs the key: only the key tells the bits from the decoys."""

from bob.bio.cancelable import Scheme


class Decoys(Scheme):
    def draw(self, stream, n_features):
        return stream.normal((n_features, 256)), stream.permutation(256)[:128]

    def apply(self, parameters, X):
        return X @ parameters[0] > 0

    def compare(self, references, probes):
        _, real = self.parameters()
        return (references[:, None, real] == probes[:, real]).mean(axis=2)
