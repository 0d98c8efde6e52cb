"""The schemes in plain NumPy, in two forms that share no code with the package.

`usual` is how such schemes are commonly written, with a QR decomposition for each key. It
agrees with the package in distribution. `from_the_manual` follows the manual's page on
derivation, and must give the very same templates.
"""

import hashlib
import hmac
import json
from itertools import pairwise

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

NAMES = ["biohash", "mlp-hash", "bloom-filter", "iom-grp", "iom-urp", "rand-hash"]


def binarise(Y):
    return (Y.mean(axis=1, keepdims=True) < Y).astype(np.uint8)


def bloom(X, order, masks, w=4, n=4):
    blocks = len(masks)
    bits = binarise(X)[:, order[: blocks * n * w]].reshape(len(X), blocks, n, w)
    words = (bits @ (1 << np.arange(w)[::-1])) ^ masks[:, None]
    filters = np.zeros((len(X), blocks, 2**w), np.uint8)
    np.put_along_axis(filters, words, 1, axis=2)
    return filters.reshape(len(X), -1)


def haar(rng, n_in, n_out):
    q, r = np.linalg.qr(rng.standard_normal((max(n_in, n_out), min(n_in, n_out))))
    q *= np.sign(np.diag(r))
    return q if n_in >= n_out else q.T


def usual(name, X, seed):
    """All rows of X under the key `seed`, with default parameters."""
    rng, d = np.random.default_rng(seed), X.shape[1]
    if name == "biohash":
        return binarise(X @ haar(rng, d, d))
    if name == "mlp-hash":
        for n_in, n_out in pairwise([d, 2 * d, 2 * d, 2 * d, d]):
            X = np.maximum(X @ haar(rng, n_in, n_out), 0)
        return binarise(X)
    if name == "bloom-filter":
        return bloom(X, rng.permutation(d), rng.integers(0, 16, d // 16))
    if name == "iom-grp":
        projections = X @ rng.standard_normal((d, 16 * d), np.float32)
        return projections.reshape(len(X), d, 16).argmax(axis=2).astype(np.uint8)
    if name == "iom-urp":
        a, b = rng.permuted(np.tile(np.arange(d), (2, d, 1)), axis=2)[..., :16]
        return (X[:, a] * X[:, b]).argmax(axis=2).astype(np.uint8)
    return binarise(X[:, rng.permutation(d)] * rng.choice([-1, 1], d) * (1 - rng.random(d)))


def usual_by_label(name, X, labels, seed):
    """Each row under its label's key."""
    rows = {label: np.flatnonzero(labels == label) for label in dict.fromkeys(labels)}
    parts = [usual(name, X[own], [seed, i]) for i, own in enumerate(rows.values())]
    return np.vstack(parts)[np.argsort(np.concatenate(list(rows.values())))]


def similarity(name, a, b):
    """Row by row."""
    if name != "bloom-filter":
        return (a == b).mean(axis=1)
    a, b = a.reshape(len(a), -1, 16), b.reshape(len(b), -1, 16)
    return (1 - ((a ^ b).sum(axis=2) / (a.sum(axis=2) + b.sum(axis=2))).mean(axis=1)).round(12)


def paper_pairs(subjects):
    """Row numbers of the non-mated and the mated pairs, each of shape (2, pairs)."""
    own = [np.flatnonzero(subjects == subject) for subject in dict.fromkeys(subjects)]

    def within(rows):
        return rows[np.array(np.triu_indices(len(rows), 1))]

    return within(np.array([rows[0] for rows in own])), np.hstack([within(rows) for rows in own])


class Bytes:
    def __init__(self, secret, lane=0):
        counter = lane.to_bytes(8, "big") + bytes(8)
        self.cipher = Cipher(algorithms.AES(secret), modes.CTR(counter)).encryptor()

    def take(self, count, dtype):
        return np.frombuffer(self.cipher.update(bytes(count * np.dtype(dtype).itemsize)), dtype)

    def normal(self, count):
        u = (self.take(count, "<i2") + 0.5) / 32768
        w = 1 - u * u
        return u * (0.8656 + (0.5551 * w + 0.01411) / (w * w + 0.4329 * w + 0.005367))

    def below(self, bound):
        return int(self.take(1, "<u4")[0]) * bound >> 32

    def permutations(self, count, n, keep):
        deck, found = list(range(n)), []
        for _ in range(count):
            for i in range(keep):
                j = i + self.below(n - i)
                deck[i], deck[j] = deck[j], deck[i]
            found.append(deck[:keep])
        return np.array(found)

    def rotate(self, X, n_out):
        n = max(X.shape[1], n_out)
        Y = np.pad(X, [(0, 0), (0, n - X.shape[1])])
        for i in range(n_out):
            v = self.normal(n - i)
            sign = np.sign(v[0])
            v[0] += sign * np.linalg.norm(v)
            Y[:, i:] -= 2 * np.outer(Y[:, i:] @ v, v) / (v @ v)
            Y[:, i] *= -sign
        return Y[:, :n_out]


def secret_of(name, d, settings, key, key_id):
    info = json.dumps([name, d, settings], sort_keys=True, separators=(",", ":")).encode()
    info += b"" if key_id is None else b"\0" + key_id.encode()
    extracted = hmac.digest(b"bob.bio.cancelable/1", key, hashlib.sha256)
    return hmac.digest(extracted, info + b"\1", hashlib.sha256)


def from_the_manual(name, settings, key, key_id, X):
    """`key` is 32 bytes, and `settings` has every parameter filled in."""
    X = X / np.linalg.norm(X.astype(float), axis=1, keepdims=True)
    d, length = X.shape[1], settings.get("length")
    secret = secret_of(name, d, settings, key, key_id)
    stream = Bytes(secret)
    if name == "biohash":
        sizes = [min(d, length - start) for start in range(0, length, d)]
        return binarise(np.hstack([Bytes(secret, i).rotate(X, n) for i, n in enumerate(sizes, 1)]))
    if name == "mlp-hash":
        for lane, size in enumerate([*settings["hidden"], length], 1):
            X = np.maximum(Bytes(secret, lane).rotate(X, size), 0)
        return binarise(X)
    if name == "bloom-filter":
        w, n = settings["word_size"], settings["block_size"]
        order = stream.permutations(1, d, d)[0] if settings["permute"] else np.arange(d)
        return bloom(X, order, np.array([stream.below(2**w) for _ in range(d // (w * n))]), w, n)
    if name == "iom-grp":
        vectors = Bytes(secret, 1).normal(length * settings["projections"] * d).reshape(-1, d)
        return (X @ vectors.T).reshape(len(X), length, -1).argmax(axis=2)
    if name == "iom-urp":
        p, k = settings["order"], settings["window"]
        factors = stream.permutations(p * length, d, k).reshape(p, length, k)
        return X[:, factors].prod(axis=1).argmax(axis=2)
    order = stream.permutations(1, d, d)[0]
    signs = np.where(stream.take(d, "u1") % 2, -1, 1)
    return binarise(X[:, order] * signs * ((stream.take(d, "<u4") // 256) + 1) / 2**24)
