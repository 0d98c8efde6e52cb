"""The learned attack: protect draws from the prior under the key, and regress them on that."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from .base import Found, StagedAttack
from .costs import MAX_VALUES
from .knowledge import Knowledge, Leak
from .readings import ByComparator, Reading

type Encoding = Callable[[np.ndarray], np.ndarray]

_DRAWS, _BRIEF_DRAWS = 4096, 1024
_MIN_DRAWS = 256
_MAX_UNKNOWNS = 2048
_MAX_BYTES = 2**26
_WORK_PER_DRAW = 2**24
_RIDGES = (1e-3, 0.3, 3)  # In units of the features' total variance.
_MAX_SYMBOLS = 256


class Learned(StagedAttack):
    """For any scheme whose templates can be read without its comparator."""

    def applies(self, knowledge: Knowledge) -> bool:
        return not (knowledge.cost.named and isinstance(knowledge.reading, ByComparator))

    def brief_steps(self, knowledge: Knowledge) -> int:
        return _BRIEF_DRAWS * knowledge.effort

    def stages(
        self,
        knowledge: Knowledge,
        leaks: Sequence[Leak],
        counts: Sequence[int],
        steps: int | None = None,
    ) -> Iterator[Found]:
        usual = _DRAWS if knowledge.reading.responds else _BRIEF_DRAWS
        draws = max(steps or usual * knowledge.effort, _MIN_DRAWS)
        for count in counts:
            yield Found(knowledge.embeddings(_estimates(knowledge, leaks[:count], draws)))


def _estimates(knowledge: Knowledge, leaks: Sequence[Leak], draws: int) -> np.ndarray:
    """Estimates from all the leaks together.

    Draws that are held out choose how to read the templates, and how strongly to regularise.
    """
    plain = partial(Reading.values, knowledge.reading)
    victims, budget = np.hstack([plain(leak.templates) for leak in leaks]), draws * _WORK_PER_DRAW
    affordable = min(budget // knowledge.cost.row, _MAX_BYTES // victims[0].nbytes)
    X = knowledge.draws(min(draws, max(affordable, _MIN_DRAWS), MAX_VALUES // knowledge.d))
    embeddings = knowledge.embeddings(X)
    known = np.hstack([plain(knowledge.under(leak.key_id).enrol(embeddings)) for leak in leaks])
    checks = len(X) // 16
    queries = np.vstack([known[:checks], victims])
    mean = knowledge.prior.mean
    candidates = [np.tile(mean, (len(queries), 1))]
    for encode in _encodings(known):
        fits = _regressions(encode, known[checks:], X[checks:] - mean, queries, budget)
        candidates += [mean + fit for fit in fits]
    return min(candidates, key=lambda guess: np.square(guess[:checks] - X[:checks]).sum())[checks:]


def _encodings(templates: np.ndarray) -> Iterator[Encoding]:
    """Templates may hold numbers, indices or packed bits."""
    yield np.asarray
    if templates.dtype.kind in "ui":
        low, high = int(templates.min()), int(templates.max())
        if 1 < high - low < _MAX_SYMBOLS:
            yield partial(_one_hot, symbols=np.arange(low, high + 1))
        if high >= _MAX_SYMBOLS // 2:
            yield lambda rows: np.unpackbits(np.ascontiguousarray(rows).view(np.uint8), axis=1)


def _one_hot(templates: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    return (templates[..., None] == symbols.astype(templates.dtype)).reshape(len(templates), -1)


def _regressions(
    encode: Encoding, known: np.ndarray, X: np.ndarray, queries: np.ndarray, budget: int
) -> Iterator[np.ndarray]:
    """For each ridge, the queries' predictions, by the smaller of the two normal equations."""
    width = encode(known[:1]).size
    if width <= min(len(known), _MAX_UNKNOWNS):
        features, asked = _centred(encode, known, queries)
        moments = features.T @ X
        for weights in _solutions(features.T @ features, asked.T, len(known)):
            yield weights.T @ moments
        return
    n = min(len(known), _MAX_UNKNOWNS, max(int(np.sqrt(budget / width)), _MIN_DRAWS))
    gram, overlaps = np.zeros((n, n), np.float32), np.zeros((n, len(queries)), np.float32)
    step = max(MAX_VALUES * known.shape[1] // (n * width), 1)
    for start in range(0, known.shape[1], step):
        columns = slice(start, start + step)
        features, asked = _centred(encode, known[:n, columns], queries[:, columns])
        gram += features @ features.T
        overlaps += features @ asked.T
    for weights in _solutions(gram, overlaps, n):
        yield weights.T @ X[:n]


def _centred(
    encode: Encoding, known: np.ndarray, queries: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    features = encode(known).astype(np.float32)
    mean = features.mean(axis=0)
    features -= mean
    return features, encode(queries).astype(np.float32) - mean


def _solutions(gram: np.ndarray, right: np.ndarray, draws: int) -> Iterator[np.ndarray]:
    unit = gram.trace() / draws
    if not 0 < unit < np.inf:
        return
    for ridge in _RIDGES:
        system = gram / unit
        system.flat[:: len(gram) + 1] += ridge
        try:
            factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError:  # Rounding outweighs this ridge; a larger one follows.
            continue
        yield cho_solve(factor, right / unit, check_finite=False)
