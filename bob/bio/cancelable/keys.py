"""Secret keys, their files, and the secrets derived from them."""

import hmac
import json
import numbers
import secrets
from hashlib import sha256
from typing import Self

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC

from ._runtime.files import KEY_FILE_FORMAT, PathLike, atomic
from .errors import InputError

DERIVATION_VERSION = 1
"""Changes whenever the same key and embedding would give another template."""

_SALT = f"bob.bio.cancelable/{DERIVATION_VERSION}".encode()
_FILE_VERSION = 1
_MAX_FILE_BYTES = 4096


class Key:
    """256 secret bits. Only a fingerprint ever shows in a ``repr``.

    Examples
    --------
    >>> key = Key.generate()
    >>> key == Key.generate()
    False
    """

    __slots__ = ("_expand", "_secret")

    def __init__(self, secret: bytes) -> None:
        if not isinstance(secret, bytes) or len(secret) != 32:
            raise InputError("A key is made of 32 bytes; Key.generate() makes one.")
        self._secret = secret
        self._expand = HMAC(hmac.digest(_SALT, secret, "sha256"), SHA256())

    @classmethod
    def generate(cls) -> Self:
        """A new key from the operating system's random source."""
        return cls(secrets.token_bytes(32))

    @classmethod
    def from_seed(cls, seed: int) -> Self:
        """A key that anyone can guess, for repeatable experiments that store no template."""
        if not isinstance(seed, numbers.Integral) or seed < 0:
            raise InputError("seed must be a whole number, 0 or more.")
        return cls(sha256(f"bob.bio.cancelable/seed/{int(seed)}".encode()).digest())

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a file written by :meth:`save`."""
        with open(path, "rb") as file:
            content = file.read(_MAX_FILE_BYTES)
        try:
            fields = json.loads(content)
            ours = fields["format"] == KEY_FILE_FORMAT
            later = ours and fields["version"] > _FILE_VERSION
            if not later:
                key = cls(bytes.fromhex(fields["secret"]))
                intact = ours and key.fingerprint == fields["fingerprint"]
        except ValueError, KeyError, TypeError, RecursionError:
            # Not chained: the parser's exception holds the file's content.
            raise InputError(f"{path} is not a key file; `cancelable keygen` makes one.") from None
        if later:
            raise InputError(f"{path} is a key file of a later release; upgrade the package.")
        if not intact:
            raise InputError(f"{path} is damaged: its format, key and fingerprint do not agree.")
        return key

    def save(self, path: PathLike) -> None:
        """Write a new file that its owner alone can read. An existing file is an error."""
        fields = {
            "format": KEY_FILE_FORMAT,
            "version": _FILE_VERSION,
            "fingerprint": self.fingerprint,
            "secret": self._secret.hex(),
        }
        with atomic(path, private=True, overwrite=False) as scratch:
            scratch.write_text(json.dumps(fields, indent=2) + "\n")

    @property
    def fingerprint(self) -> str:
        """16 hexadecimal digits that identify the key and do not reveal it."""
        return self.derive(b"fingerprint")[:8].hex()

    def derive(self, purpose: bytes) -> bytes:
        """32 secret bytes, unrelated to those for any other purpose.

        This is the first block of HKDF (RFC 5869), of which the key's own part is done once.
        """
        block = self._expand.copy()
        block.update(purpose + b"\1")
        return block.finalize()

    def __getstate__(self) -> tuple[None, dict[str, bytes]]:
        return None, {"_secret": self._secret}  # The HMAC cannot be pickled.

    def __setstate__(self, state: tuple[None, dict[str, bytes]]) -> None:
        Key.__init__(self, state[1]["_secret"])

    def __repr__(self) -> str:
        return f"Key(fingerprint={self.fingerprint!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and hmac.compare_digest(self._secret, other._secret)

    def __hash__(self) -> int:
        return hash(self.fingerprint)
