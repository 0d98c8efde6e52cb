"""Opening a fuzzy commitment with its key, and inverting the bits that it then gives away.

The two halves of a polar codeword differ by a word of a far smaller code. Guess that word, and the
helper bits tell whether projections j and j + length / 2 have the same sign. Such products give the
embedding as in phase retrieval, closely enough that the decoder does the rest.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from ..schemes import FuzzyCommitment
from ..schemes.commitments import Lock, turned
from ..schemes.polar import encode, polar_code
from .base import Attack
from .beliefs import Belief, given_signs
from .channels.layers import OrthogonalLayer
from .knowledge import Knowledge, Leak

_MOST_WORDS = 2**10  # Of the smaller code, on one subset of its places.
_FEWEST_PRODUCTS = 32
_PASSES = 2  # Each takes other subsets.
_DRAWS = 2**13
_DECOYS = 4
_AT_ONCE = 32
_KEPT_VARIANCE = 0.995
_RETRIEVAL_ROUNDS, _POSTERIOR_ROUNDS = 24, 12
_SLOPE = 0.85  # tanh(0.85 t) is near 2 Phi(t) - 1.
_LEAST_DOUBT = 0.3  # As a share of the prior's variance. Surer messages would oscillate.

_Opening = tuple[float, np.ndarray | None]
_Way = Callable[[Knowledge, "_Record"], Iterator[np.ndarray]]


class _Record(NamedTuple):
    """A record's lock, and its projections as an orthogonal map of prepared rows."""

    lock: Lock
    rotation: np.ndarray
    matrix: np.ndarray

    def opened(self, batches: Iterator[np.ndarray]) -> _Opening:
        """How many candidates it took, and the signs of the enrolled projections."""
        tried, code = 0, self.lock.code
        for rows in batches:
            owners = np.zeros(len(rows), int)
            secrets = self.lock.candidates(rows @ self.rotation, owners).secrets
            for row, path in np.argwhere(self.lock.fits(secrets, owners))[:1]:
                message = np.unpackbits(secrets[row, path], bitorder="little")
                bits = encode(message[None], code.free, code.length) ^ np.unpackbits(
                    self.lock.helper
                )
                return tried + row + 1, 1 - 2 * bits.astype(np.float32)
            tried += len(rows)
        return np.inf, None


class ParityChecks(Attack):
    """For the fuzzy commitment. Where its parity checks fail, it guesses."""

    def __init__(self) -> None:
        self._openings: dict[tuple[_Way, bytes, bytes], _Opening] = {}

    def applies(self, knowledge: Knowledge) -> bool:
        if not isinstance(knowledge.scheme, FuzzyCommitment):
            return False
        sample = knowledge.population.vectors[:1]
        leak = Leak(knowledge.under(None).enrol(sample))
        if leak.templates.dtype != knowledge.scheme.layouts()[0]:
            return False
        return next(_records(knowledge, leak)).opened(iter([knowledge.prepared(sample)]))[0] == 1

    def supersedes(self, knowledge: Knowledge) -> tuple[str, ...]:
        return ("search",)

    def share(self, knowledge: Knowledge) -> float:
        """A record that stays closed takes the whole budget, fifty times the usual work."""
        decoys = Leak(knowledge.under(None).enrol(knowledge.samples(_DECOYS, 3)))
        return 1.0 if np.isfinite(self.tries(knowledge, decoys)).mean() >= 0.5 else 0.25

    def tries(self, knowledge: Knowledge, leak: Leak) -> np.ndarray:
        records = _records(knowledge, leak)
        return np.array([self._opening(_retrieved, knowledge, one)[0] for one in records])

    def invert(self, knowledge: Knowledge, leaks: Sequence[Leak]) -> np.ndarray:
        victims = zip(*(_records(knowledge, leak) for leak in leaks), strict=True)
        return knowledge.embeddings(np.vstack([self._estimate(knowledge, own) for own in victims]))

    def _estimate(self, knowledge: Knowledge, records: Sequence[_Record]) -> np.ndarray:
        """The posterior mean from one embedding's records. One that opens will open the later."""
        estimate, opened = knowledge.prior.mean[None], []
        for record in records:
            signs = record.opened(iter([estimate]))[1]
            for way in (_retrieved, _guessed):
                if signs is None:
                    signs = self._opening(way, knowledge, record)[1]
            if signs is not None:
                opened.append((OrthogonalLayer(record.matrix, 1), signs))
                estimate = _posterior_mean(knowledge, opened)
        return estimate

    def _opening(self, way: _Way, knowledge: Knowledge, record: _Record) -> _Opening:
        known = (way, record.lock.helper.tobytes(), record.lock.flips.tobytes())
        if known not in self._openings:
            self._openings[known] = record.opened(way(knowledge, record))
        return self._openings[known]


def _records(knowledge: Knowledge, leak: Leak) -> Iterator[_Record]:
    scheme, d = knowledge.scheme, knowledge.d
    axes = scheme.query(scheme.parameters(d, leak.key_id), np.eye(d, dtype=np.float32))
    rotation = np.ascontiguousarray(axes["values"])
    code = polar_code(rotation.shape[1], int(axes["secret_bits"][0]))
    for record in leak.templates:
        lock = Lock(record, [axes["token"][0].tobytes()], code)
        matrix = turned(rotation, lock.flips.repeat(d, axis=0)) * code.length**-0.5
        yield _Record(lock, rotation, matrix)


def _posterior_mean(
    knowledge: Knowledge, opened: list[tuple[OrthogonalLayer, np.ndarray]]
) -> np.ndarray:
    messages, zero = [Belief.flat(1, knowledge.d)] * len(opened), np.zeros(1, np.float32)

    def belief() -> Belief:
        return knowledge.prior.given(reduce(Belief.times, messages))

    for _ in range(_POSTERIOR_ROUNDS):
        for i, (layer, signs) in enumerate(opened):
            z = layer.forward(belief().without(messages[i]))
            told = Belief.of(*given_signs(z.mean, z.variance, signs, zero, zero)).without(z)
            messages[i] = messages[i].towards(layer.backward(told))
    return belief().mean


def _guessed(knowledge: Knowledge, _: _Record) -> Iterator[np.ndarray]:
    draws = knowledge.draws(_DRAWS * knowledge.effort)
    return iter(np.split(draws, len(draws) // _AT_ONCE))


def _retrieved(knowledge: Knowledge, record: _Record) -> Iterator[np.ndarray]:
    """Candidates of both signs, for each word that the halves may differ by.

    On every second, fourth, ... place there are fewer such words, so those subsets come first.
    """
    prior, code, rng = knowledge.prior, record.lock.code, knowledge.rng(9)
    kept = np.cumsum(prior.variances) - prior.variances < _KEPT_VARIANCE * prior.variances.sum()
    axes, half = prior.axes[kept], code.length // 2
    differ = np.bitwise_xor(*np.unpackbits(record.lock.helper).reshape(2, half))
    strides = 2 ** np.arange((half // _FEWEST_PRODUCTS).bit_length())[::-1]
    for first, stride in product(range(_PASSES * knowledge.effort), strides):
        free = code.free[(code.free < half) & (code.free % stride == stride - 1)]
        if 2 ** len(free) > _MOST_WORDS * knowledge.effort or not len(axes):
            continue
        places = slice(first % stride, None, stride)
        matrix = axes @ np.ascontiguousarray(record.matrix[:, places]) * code.length**0.5
        for numbers in np.split(np.arange(2 ** len(free)), max(2 ** len(free) // _AT_ONCE, 1)):
            words = encode(
                (numbers[:, None] >> np.arange(len(free)) & 1).astype(np.uint8), free, half
            )
            products = 1 - 2 * (words ^ differ)[:, None, places].astype(np.float32)
            found = _from_products(products, matrix, axes @ prior.mean, prior.variances[kept], rng)
            yield np.stack([found, -found], axis=1).reshape(-1, len(axes)) @ axes


def _from_products(
    products: np.ndarray,
    matrix: np.ndarray,
    mean: np.ndarray,
    variances: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each row, a vector whose projections in both halves have these products of signs.

    This is generalised approximate message passing (Rangan 2011), for entries of variance 1.
    """
    rows, total = len(products), variances.sum()
    x = mean + 0.3 * np.sqrt(variances) * rng.standard_normal((rows, len(mean)), np.float32)
    doubt = np.full((rows, 1), total)
    pull = np.zeros((rows, matrix.shape[1]), np.float32)
    for _ in range(_RETRIEVAL_ROUNDS):
        slope = _SLOPE / np.sqrt(doubt)
        signs = np.tanh(slope * (x @ matrix - doubt * pull)).reshape(rows, 2, -1)
        likelihood = 1 + 0.99 * products * signs[:, :1] * signs[:, 1:]
        pull = slope * ((1 - signs**2) * products * signs[:, ::-1] / likelihood).reshape(rows, -1)
        precision = np.square(pull).sum(axis=1, keepdims=True)
        spread = variances / (1 + precision * variances)
        x = spread * (mean / variances + precision * x + pull @ matrix.T)
        doubt = np.maximum(spread.sum(axis=1, keepdims=True), _LEAST_DOUBT * total)
    return x
