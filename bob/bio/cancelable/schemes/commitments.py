"""How the fuzzy commitment's records are sealed and opened.

A *probe* has ``values``, a keyed rotation of the embedding; a ``token``, which is derived from the
key; and the code's ``secret_bits``. A record's nonce and the token choose a further rotation.
"""

from hashlib import sha256, shake_256
from typing import Any, NamedTuple

import numpy as np

from .._runtime.compute import kernel
from .hadamard import hadamard_in_place
from .polar import PATHS, PolarCode, decode, encode
from .stream import Stream

NONCE_BYTES, HASH_BYTES = 16, 32

_SIGNS = 1 - 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)


class Decoded(NamedTuple):
    """The decoder's list for each probe, and how well the best codeword agrees with the probe."""

    secrets: np.ndarray
    agreement: np.ndarray


def seal(values: np.ndarray, token: bytes, code: PolarCode, fresh: Stream) -> dict[str, np.ndarray]:
    """A record for each row of values."""
    drawn = fresh.read(len(values) * (NONCE_BYTES + 4 * code.words)).reshape(len(values), -1)
    nonces = drawn[:, :NONCE_BYTES]
    message = np.unpackbits(drawn[:, NONCE_BYTES:], axis=1, count=len(code.free), bitorder="little")
    secrets = np.zeros((len(values), 4 * code.words), np.uint8)
    secrets[:, : -(-len(code.free) // 8)] = np.packbits(message, axis=1, bitorder="little")
    flips = _octets([_flips(token, nonce, code.length) for nonce in nonces])
    helpers = np.packbits((turned(values, flips) < 0) ^ encode(message, code.free, code.length), 1)
    hashes = [
        sha256(_salt(token, nonce, helper) + secret.tobytes()).digest()
        for nonce, helper, secret in zip(nonces, helpers, secrets, strict=True)
    ]
    return {"nonce": nonces, "helper": helpers, "hash": _octets(hashes)}


class Lock:
    """One record, as probes with some tokens see it. ``owners`` says which is each one's."""

    def __init__(self, record: Any, tokens: list[bytes], code: PolarCode) -> None:
        nonce, self.helper = record["nonce"], np.ascontiguousarray(record["helper"])
        self.code, self._hash = code, record["hash"].tobytes()
        self.flips = _octets([_flips(token, nonce, code.length) for token in tokens])
        self._salts = _octets([_salt(token, nonce, self.helper) for token in tokens])

    def candidates(self, values: np.ndarray, owners: np.ndarray) -> Decoded:
        """Decode each probe. The secrets are bytes, of shape (probes, PATHS, 4 x words)."""
        secrets = np.empty((len(values), PATHS, self.code.words), np.uint32)
        room = self.code.workspace()
        agreement = _list(values, self.flips, owners, self.helper, self.code.steps, room, secrets)
        return Decoded(secrets.astype("<u4", copy=False).view(np.uint8), agreement)

    def fits(self, secrets: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Which of the candidates have the record's hash, of shape (probes, PATHS)."""
        texts = np.empty((*secrets.shape[:2], HASH_BYTES + secrets.shape[2]), np.uint8)
        texts[..., :HASH_BYTES], texts[..., HASH_BYTES:] = self._salts[owners, None], secrets
        wanted = self._hash
        found = [
            sha256(text).digest() == wanted
            for text in texts.view(f"V{texts.shape[2]}").ravel().tolist()
        ]
        return np.frombuffer(bytearray(found), bool).reshape(secrets.shape[:2])


def _flips(token: bytes, nonce: np.ndarray, length: int) -> bytes:
    return shake_256(token + nonce.tobytes()).digest(length // 8)


def _salt(token: bytes, nonce: np.ndarray, helper: np.ndarray) -> bytes:
    """The hash covers the helper bits, so that a record with altered ones never opens."""
    return sha256(token + nonce.tobytes() + helper.tobytes()).digest()


def _octets(rows: list[bytes]) -> np.ndarray:
    return np.frombuffer(bytearray().join(rows), np.uint8).reshape(len(rows), -1)


@kernel
def turned(values: np.ndarray, flips: np.ndarray) -> np.ndarray:
    """A record's projections of each row of values, under that row of flips."""
    out = np.empty(values.shape, np.float32)
    for row in range(len(out)):
        _flip(values[row], flips[row], out[row])
        hadamard_in_place(out[row])
    return out


@kernel
def _flip(values: np.ndarray, bits: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(bits)):
        for j in range(8):
            out[8 * i + j] = values[8 * i + j] * _SIGNS[bits[i], j]


@kernel
def _list(
    values: np.ndarray,
    flips: np.ndarray,
    owners: np.ndarray,
    helper: np.ndarray,
    steps: np.ndarray,
    room: np.ndarray,
    secrets: np.ndarray,
) -> np.ndarray:
    n, words = values.shape[1], secrets.shape[2]
    soft, messages = np.empty(n, np.float32), np.empty((words, PATHS), np.uint32)
    agreement = np.empty(len(values))
    for row in range(len(values)):
        _flip(values[row], flips[owners[row]], soft)
        hadamard_in_place(soft)
        _flip(soft, helper, soft)
        total = np.float32(1e-30)
        for j in range(n):
            total += abs(soft[j])
        agreement[row] = 1 - 2 * decode(soft, steps, room, messages) / total
        for path in range(PATHS):
            for word in range(words):
                secrets[row, path, word] = messages[word, path]
    return agreement
