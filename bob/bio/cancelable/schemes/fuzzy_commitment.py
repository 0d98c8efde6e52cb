"""The fuzzy commitment, a biometric cryptosystem."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.compute import in_threads
from ..errors import InputError
from ..keys import Key
from .base import Scheme
from .commitments import HASH_BYTES, NONCE_BYTES, Lock, seal
from .hadamard import hadamard, padded_size
from .inputs import whole
from .polar import PATHS, decode, polar_code
from .stream import Stream

_LENGTHS = [2**k for k in range(6, 14)]
_FEWEST_BITS = 16
_TOKEN_BYTES = 32
_PROBES_AT_ONCE = 512


class Frame(NamedTuple):
    """The signs before each of two Hadamard transforms, and the token that nonces are used with."""

    signs: np.ndarray
    token: np.ndarray


class FuzzyCommitment(Scheme):
    """Store the signs of keyed projections XOR a random codeword, and a hash of its message.

    Comparison decodes with the probe's real values, and accepts if it finds that message. Juels and
    Wattenberg, "A fuzzy commitment scheme", ACM CCS 1999.

    Parameters
    ----------
    key, centre
        See :class:`Scheme`.
    length
        Projections, and so helper bits: a power of two.
    secret_bits
        Bits in the message, from 16 to ``length``; by default a share of ``length`` that depends
        on the number of features. More bits accept fewer probes. This is not its strength.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(2, 128))
    >>> scheme = FuzzyCommitment(Key.generate())
    >>> records = scheme.transform(X)
    >>> records.dtype.names, records.itemsize
    (('nonce', 'helper', 'hash'), 176)
    >>> scheme.compare(records, scheme.probe(X + 0.5)).tolist()
    [[True, False], [False, True]]
    """

    name = "fuzzy-commitment"
    title = "Fuzzy commitment"
    pair_cost = 800_000

    def __init__(
        self, key: Key, length: int = 1024, secret_bits: int | None = None, *, centre: bool = False
    ) -> None:
        super().__init__(key, centre=centre)
        self.length = length
        self.secret_bits = secret_bits

    def settings(self, n_features: int) -> dict[str, Any]:
        length = whole("length", self.length, _LENGTHS[0], _LENGTHS[-1])
        if length not in _LENGTHS:
            raise InputError(f"length must be a power of two, such as 1024, not {length}.")
        # Chance likeness grows below 128 features. Above, embeddings fill ever less of their space.
        rate = min(11 / 128 * max(128 / n_features, (n_features / 128) ** 0.5), 3 / 4)
        bits = max(round(rate * length), _FEWEST_BITS)
        if self.secret_bits is not None:
            bits = whole("secret_bits", self.secret_bits, _FEWEST_BITS, length)
        return {"length": length, "secret_bits": bits}

    def for_bits(self, bits: int, n_features: int) -> dict[str, int]:
        """The length at which a whole record comes nearest to so many bits."""
        helper = bits - 8 * (NONCE_BYTES + HASH_BYTES)
        return {"length": min(_LENGTHS, key=lambda length: abs(length - helper))}

    def draw(self, stream: Stream, n_features: int) -> Frame:
        size = max(padded_size(n_features), int(self.length))
        return Frame(stream.signs((2, size)), stream.read(_TOKEN_BYTES))

    def query(self, parameters: Frame, X: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "values": self._rotated(parameters, X),
            "token": parameters.token[None].repeat(len(X), axis=0),
            "secret_bits": np.full(len(X), self.settings(X.shape[1])["secret_bits"], np.uint16),
        }

    def enrol(self, parameters: Frame, X: np.ndarray, fresh: Stream) -> dict[str, np.ndarray]:
        code = polar_code(**self.settings(X.shape[1]))
        return seal(self._rotated(parameters, X), parameters.token.tobytes(), code, fresh)

    def compare(self, references: ArrayLike, probes: ArrayLike) -> np.ndarray:
        """Whether each probe opens each record."""
        return self.confidence(references, probes) > 1

    def confidence(self, references: ArrayLike, probes: ArrayLike) -> np.ndarray:
        """How well each probe agrees with the best codeword found, up to 1; 1 more if it opens."""
        records, queries = np.atleast_1d(references, probes)
        if (records.dtype, queries.dtype, records.ndim, queries.ndim) != (*self.layouts(), 1, 1):
            raise InputError(
                f"{self.name} compares records from transform() with probes from probe(), "
                f"both of length={self.length}."
            )
        out = np.empty((len(records), len(queries)))
        for left in range(0, len(queries), _PROBES_AT_ONCE):
            piece = slice(left, left + _PROBES_AT_ONCE)
            out[:, piece] = np.reshape(_tried(records, queries[piece]), out[:, piece].shape)
        return out

    def linkage_scores(self, records: np.ndarray) -> dict[str, np.ndarray]:
        """How near the XOR of two records is to a codeword, which links them without nonces."""
        code = polar_code(**self.settings(self.n_features_in_))
        signs = 1 - 2 * np.unpackbits(records["helper"], axis=1).astype(np.float32)
        room, messages = code.workspace(), np.empty((code.words, PATHS), np.uint32)
        costs = np.zeros((len(records), len(records)))
        for i, j in zip(*np.triu_indices(len(records), 1), strict=True):
            costs[i, j] = costs[j, i] = decode(signs[i] * signs[j], code.steps, room, messages)
        return {"decoded XOR": 1 - costs.round() / code.length}

    def layouts(self) -> tuple[np.dtype, np.dtype]:
        """The named arrays of a record, and of a probe."""
        n = whole("length", self.length, _LENGTHS[0], _LENGTHS[-1])
        sizes = {"nonce": NONCE_BYTES, "helper": n // 8, "hash": HASH_BYTES}
        sent = [("values", "f4", n), ("token", "u1", _TOKEN_BYTES), ("secret_bits", "u2")]
        return np.dtype([(name, "u1", size) for name, size in sizes.items()]), np.dtype(sent)

    def _rotated(self, frame: Frame, X: np.ndarray) -> np.ndarray:
        first, second = frame.signs
        mixed = hadamard(X * first[: X.shape[1]], len(first)) * (second / np.float32(len(first)))
        return hadamard(mixed, len(first))[:, : self.length]


def _tried(records: np.ndarray, probes: np.ndarray) -> list[np.ndarray]:
    values, (bits, *others) = probes["values"].copy(), set(probes["secret_bits"].tolist())
    if others or not _FEWEST_BITS <= bits <= values.shape[1] or not np.isfinite(values).all():
        raise InputError("The probes are damaged, or were made with different settings.")
    seen: dict[bytes, int] = {}
    owners = np.array([seen.setdefault(token.tobytes(), len(seen)) for token in probes["token"]])
    code, tokens = polar_code(values.shape[1], bits), list(seen)

    def confidence(record: np.void) -> np.ndarray:
        lock = Lock(record, tokens, code)
        secrets, agreement = lock.candidates(values, owners)
        # The limits keep rounding from ever deciding: only the hash takes a probe above 1.
        return np.fmin(np.fmax(agreement, 1e-6), 1) + lock.fits(secrets, owners).any(axis=1)

    return in_threads(confidence, list(records))
