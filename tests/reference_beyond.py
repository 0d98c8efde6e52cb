"""The schemes beyond the paper's six, in plain NumPy that shares no code with the package.

`usual` draws from NumPy's generator, as such schemes are commonly written. `from_the_manual`,
`sealed` and `opens` follow the manual's page on derivation, and must give the very same results.
Their `stream` is a `reference.Bytes`.
"""

from functools import cache, reduce
from hashlib import sha256, shake_256

import numpy as np
import scipy.linalg

hadamard = cache(lambda n: scipy.linalg.hadamard(n).astype(np.float32))


def padded(X, least=16):
    size = max(2 ** int(np.ceil(np.log2(X.shape[1]))), least)
    return X if size == X.shape[1] else np.pad(X, [(0, 0), (0, size - X.shape[1])])


def avet(X, A, R, B):
    """The matrices have entries of variance 1."""
    u, v = np.hsplit(np.pad(X, [(0, 0), (0, 1)]) if X.shape[1] % 2 else X, 2)
    scale = u.shape[1] ** -0.5
    return scale * (u @ A.T + np.abs(scale * (v @ R.T)) @ B.T)


def abh(X, vectors):
    """`vectors` has shape (projections, symbols, d)."""
    return sum(2**i * (X @ plane.T > 0) for i, plane in enumerate(vectors))


def abh_score(a, b, size=60, threshold=28):
    equal = (a[:, None] == b).reshape(len(a), len(b), -1, size).sum(axis=3)
    return (equal > threshold).mean(axis=2)


def imm(X, rows):
    Y = (X @ hadamard(X.shape[1]))[:, rows]
    return np.stack([Y.argmax(axis=2), Y.argmin(axis=2)], axis=2).reshape(len(X), -1)


def swg(X, rows, order):
    entries = (X @ hadamard(X.shape[1])[rows].T).repeat(4, axis=1)[:, order]
    return entries >= np.roll(entries, -2, axis=1)


def c_iom(X, order, window=3):
    return np.lib.stride_tricks.sliding_window_view(X[:, order], window, axis=1).argmin(axis=2)


def usual(label, X, seed):
    """All rows of X under the key `seed`, with default parameters."""
    rng, d = np.random.default_rng(seed), X.shape[1]
    half, n = -(-d // 2), padded(X).shape[1]

    def normal(*shape):
        return rng.standard_normal(shape, np.float32)

    if label == "avet:form=indices":
        rounds = (
            avet(X, normal(16, half), normal(half, half), normal(16, half)) for _ in range(300)
        )
        return np.stack([y.argmax(axis=1) for y in rounds], axis=1)
    if label.startswith("avet"):
        y = avet(X, *normal(3, half, half))
        return y if label == "avet:form=real" else y > 0
    if label == "abh":
        return abh(X, normal(2, 3000, d))
    if label == "imm":
        return imm(padded(X), rng.random((300, n), np.float32).argpartition(15)[:, :16])
    if label == "swg":
        return swg(padded(X), rng.permutation(n)[: d // 2], rng.permutation(d // 2 * 4))
    return c_iom(X, rng.permutation(d))


def from_the_manual(name, settings, streams, X):
    """`streams` are the first three, and `settings` has every parameter filled in."""
    X = X / np.linalg.norm(X.astype(float), axis=1, keepdims=True)
    d, n = X.shape[1], padded(X).shape[1]
    if name == "avet":
        half, form, length = -(-d // 2), settings["form"], settings["length"]

        def one_round(outputs):
            sizes = [outputs, outputs, half]
            B, A, R = (
                s.normal(k * half).reshape(k, half) for s, k in zip(streams, sizes, strict=True)
            )
            return avet(X, A, R, B)

        if form == "indices":
            return np.stack([one_round(16).argmax(axis=1) for _ in range(length)], axis=1)
        return one_round(length) if form == "real" else one_round(length) > 0
    if name == "abh":
        shape = (settings["projections"], settings["groups"] * settings["group_size"], d)
        return abh(X, streams[1].normal(np.prod(shape)).reshape(shape))
    shuffled = streams[0].permutations
    if name == "imm":
        return imm(padded(X), shuffled(settings["rounds"], n, settings["projections"]))
    if name == "swg":
        m = settings["projections"]
        return swg(padded(X), shuffled(1, n, m)[0], shuffled(1, 4 * m, 4 * m)[0])
    return c_iom(X, shuffled(1, d, d)[0], settings["window"])


def free_places(length, secret_bits):
    def weight(i):
        return sum(2 ** (k / 4) for k in range(length.bit_length()) if i >> k & 1)

    return sorted(sorted(range(length), key=weight)[-secret_bits:])


def generator(length):
    return reduce(np.kron, [np.array([[1, 0], [1, 1]])] * (length.bit_length() - 1))


def list_decode(soft, free, paths=16):
    """Tal and Vardy's decoder, bit by bit: the messages and their costs, the best first."""

    def node(beliefs, costs, start):
        """Each survivor's lane on entry, its cost, its bits and its codeword."""
        count, half = len(beliefs), beliefs.shape[1] // 2
        if not half:
            options = 1 + (start in free)
            lanes, bits = np.tile(np.arange(count), options), np.arange(options).repeat(count)
            costs = costs[lanes] + np.maximum((2 * bits - 1) * beliefs[lanes, 0], 0)
            kept = np.argsort(costs)[:paths]
            return lanes[kept], costs[kept], bits[kept, None], bits[kept, None]
        a, b = beliefs[:, :half], beliefs[:, half:]
        first, costs, u, x = node(np.sign(a * b) * np.minimum(abs(a), abs(b)), costs, start)
        second, costs, v, y = node((1 - 2 * x) * a[first] + b[first], costs, start + half)
        return first[second], costs, np.hstack([u[second], v]), np.hstack([x[second] ^ y, y])

    _, costs, bits, _ = node(np.array([soft], float), np.zeros(1), 0)
    return bits[:, free], costs


def _turned(settings, stream, x, nonce):
    """The token, and a record's projections of x."""
    length = settings["length"]
    (y,) = padded(x[None].astype(float), length)
    for _ in range(2):
        y = hadamard(len(y)) @ (y * np.where(stream.take(len(y), "u1") % 2, -1, 1))
    token = stream.take(32, "u1").tobytes()
    flips = np.unpackbits(np.frombuffer(shake_256(token + nonce).digest(length // 8), "u1"))
    return token, hadamard(length) @ (y[:length] * np.where(flips, -1, 1))


def _hash(token, nonce, helper, message):
    number = sum(int(bit) << k for k, bit in enumerate(message))
    secret = number.to_bytes(-(-len(message) // 32) * 4, "little")
    return sha256(sha256(token + nonce + helper).digest() + secret).digest()


def sealed(settings, stream, x, nonce, message):
    """A record's bytes."""
    token, z = _turned(settings, stream, x, nonce)
    codeword = message @ generator(len(z))[free_places(**settings)] % 2
    helper = np.packbits(codeword ^ (z < 0)).tobytes()
    return nonce + helper + _hash(token, nonce, helper, message)


def opens(settings, stream, x, record):
    nonce, helper, wanted = record[:16], record[16:-32], record[-32:]
    token, z = _turned(settings, stream, x, nonce)
    soft = z * np.where(np.unpackbits(np.frombuffer(helper, "u1")), -1, 1)
    messages, _ = list_decode(soft, free_places(**settings))
    return any(_hash(token, nonce, helper, message) == wanted for message in messages)
