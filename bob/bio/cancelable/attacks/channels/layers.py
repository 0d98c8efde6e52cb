"""Messages through a semi-orthogonal matrix, z = x @ matrix.

``ahead`` is what earlier layers say about x, and ``behind`` what later layers say about z.
Rangan, Schniter and Fletcher, "Vector approximate message passing", 2019.
"""

import numpy as np

from ..beliefs import Belief


class OrthogonalLayer:
    """Call :meth:`forward` and :meth:`backward` in turn; each takes one matrix product."""

    def __init__(self, matrix: np.ndarray, rows: int) -> None:
        self._matrix = matrix
        n_in, n_out = matrix.shape
        self._widens = n_out > n_in
        self._share = min(n_in, n_out) / max(n_in, n_out)
        self.behind = Belief.flat(rows, n_out)
        self.returned = Belief.flat(rows, n_in)

    def forward(self, ahead: Belief) -> Belief:
        """What the earlier layers say about z."""
        self._ahead = ahead
        if self._widens:
            x = ahead.times(self.returned)
            z = Belief.of(x.mean @ self._matrix, self._share * x.variance)
            self.passed = z.without(self.behind)
        else:
            self.passed = Belief(ahead.shift @ self._matrix, ahead.precision)
        return self.passed

    def backward(self, behind: Belief) -> Belief:
        """What the later layers say about x."""
        self.behind = behind
        if self._widens:
            self.returned = Belief(behind.shift @ self._matrix.T, behind.precision)
        else:
            z = self.passed.times(behind)
            mean = self._ahead.mean + (z.mean - self.passed.mean) @ self._matrix.T
            variance = self._share * z.variance + (1 - self._share) * self._ahead.variance
            self.returned = Belief.of(mean, variance).without(self._ahead)
        return self.returned
