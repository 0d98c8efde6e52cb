"""A trained scheme: keyed signs, after a discriminant analysis learned from other persons."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from bob.bio.cancelable import Scheme


class Discriminant(Scheme):
    def fit(self, X, y):
        rows = self.prepare(X).astype(float)
        self.lda_ = LinearDiscriminantAnalysis(n_components=24).fit(rows, y)
        return self

    def draw(self, stream, n_features):
        return stream.normal((24, 128))

    def apply(self, matrix, X):
        return self.lda_.transform(X) @ matrix > 0
