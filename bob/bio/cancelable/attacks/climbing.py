"""The two steps of a black-box search: where to start, and how to climb from there."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.blas import ssyrk
from scipy.linalg.lapack import sposv

from .._runtime.compute import in_threads, one_thread_each
from .readings import Reading
from .space import Space, unit

WIDE, NARROW = 0.55, 0.22
"""The spread of a climb's first and last queries, as a share of the prior's."""

_DRAWS_AT_ONCE = 512
_MAX_SPECTRAL_AXES = 512
_EIGENVECTORS = 3
_RATING_PAIRS = 16
_STEP = 0.9  # In units of the spread.
_MOMENTUM = 0.5
_SETTLING = 0.25  # The share of the rounds that is left out of the mean, or more.
_RIDGE = 1.0  # In units of a query's mean square.


class Clues(NamedTuple):
    """One victim's templates, and the reading under the key of each."""

    readings: Sequence[Reading]
    targets: Sequence[np.ndarray]

    def fit(self, X: np.ndarray) -> np.ndarray:
        """How well each embedding gives the templates: 0 as a stranger's, and 1 as the victim's."""
        each = [r.scaled(r.closeness(r.observe(X), t)) for r, t in zip(*self, strict=True)]
        return np.mean(each, axis=0)

    def weights(self, X: np.ndarray) -> np.ndarray:
        """How much each of a cloud of embeddings speaks for the templates.

        Symbols that change together count as one, as in a Kalman filter. For real values this is a
        damped Gauss-Newton step.
        """
        each = [r.evidence(r.observe(X), t) for r, t in zip(*self, strict=True)]
        features, missing = each[0] if len(each) == 1 else map(np.hstack, zip(*each, strict=True))
        wide = features.shape[1] > len(X)
        gram = ssyrk(1.0, features.T, trans=wide)
        gram.flat[:: len(gram) + 1] += _RIDGE * gram.trace() / len(X) + 1e-20
        solved = sposv(gram, features @ missing if wide else missing, overwrite_a=True)[1]
        return solved if wide else features @ solved


def repeatably[T](function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    """The result for each item, in threads, and the same to the last bit for any number of them.

    The first item goes alone, since it fills the caches that the others share.
    """
    alone = one_thread_each()(function)
    return [*map(alone, items[:1]), *in_threads(alone, items[1:])]


def starts(space: Space, victims: Sequence[Clues], count: int) -> list[np.ndarray]:
    """For each victim a few directions, from ``count`` draws that all victims share.

    The first is the mean of the draws, weighted by how well they match. Then come the best draw,
    and the axes along which matching draws spread most, as in phase retrieval.
    """
    Z, X = space.draws(count)

    def weigh(start: int) -> np.ndarray:
        observed = [r.observe(X[start : start + _DRAWS_AT_ONCE]) for r in victims[0].readings]
        return np.array([_plain_weights(clues, observed) for clues in victims])

    weights = np.hstack(repeatably(weigh, range(0, count, _DRAWS_AT_ONCE)))
    return repeatably(lambda own: _directions(Z, own), list(weights))


def best_start(space: Space, clues: Clues, directions: np.ndarray) -> np.ndarray:
    """Of these directions, and the first one's sums with the leading axis, the most promising."""
    mean, _, axis, *_ = directions
    tried = unit(np.vstack([directions, -axis, mean + axis, mean - axis]))
    shifts = 0.3 * space.shifts[:_RATING_PAIRS]
    rows = space.rows(tried * space.size**0.5)[:, None] + np.vstack([shifts, -shifts])
    fits = clues.fit(space.embeddings(rows.reshape(-1, rows.shape[2])))
    return tried[fits.reshape(len(tried), -1).mean(axis=1).argmax()]


def climb(
    space: Space,
    clues: Clues,
    start: np.ndarray,
    queries: int,
    rng: np.random.Generator,
    spreads: tuple[float, float] = (WIDE, NARROW),
) -> tuple[np.ndarray, np.ndarray]:
    """The mean direction of the later rounds, and the last direction.

    Each round protects a cloud of mirrored pairs around the guess, and steps towards those that
    match. The cloud narrows as it goes. The guess keeps a typical distance from the prior's mean.
    """
    pairs = 128 if queries >= 6144 else 64
    rounds = max(queries // (2 * pairs), 2)
    z, velocity, total = unit(start), np.zeros(space.size), np.zeros(space.size)
    settling = _SETTLING + max(NARROW - spreads[1], 0)
    place = int(rng.integers(len(space.nudges)))
    for turn, width in enumerate(np.linspace(*spreads, rounds).tolist()):
        chosen = np.arange(place + turn * pairs, place + (turn + 1) * pairs) % len(space.nudges)
        centre = space.rows(z * (space.size * (1 - width**2)) ** 0.5)
        shifts = width * space.shifts[chosen]
        weights = clues.weights(space.embeddings(np.vstack([centre + shifts, centre - shifts])))
        slope = (weights[:pairs] - weights[pairs:]) @ space.nudges[chosen]
        velocity = _MOMENTUM * velocity + unit(slope - (slope @ z) * z)
        z = unit(z + _STEP * width * velocity)
        total += z * (turn >= rounds * settling)
    return unit(total), z


def _plain_weights(clues: Clues, observed: Sequence[np.ndarray]) -> np.ndarray:
    each = zip(clues.readings, observed, clues.targets, strict=True)
    return np.sum([np.dot(*reading.evidence(*arrays)) for reading, *arrays in each], axis=0)


def _directions(Z: np.ndarray, weights: np.ndarray) -> np.ndarray:
    mean = weights @ Z / len(Z)
    rest = weights - Z @ mean
    telling = abs(rest) >= np.median(abs(rest))
    rows = Z[telling, :_MAX_SPECTRAL_AXES]
    size = rows.shape[1]
    leading = [max(size - _EIGENVECTORS, 0), size - 1]
    vectors = eigh((rows.T * rest[telling]) @ rows, subset_by_index=leading, check_finite=False)[1]
    axes = np.pad(vectors.T[::-1], [(0, 0), (0, Z.shape[1] - size)])
    axes *= np.copysign(1, axes @ mean)[:, None]
    return unit(np.vstack([mean, Z[weights.argmax()], axes]))
