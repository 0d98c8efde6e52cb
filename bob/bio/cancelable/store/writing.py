"""From embeddings to the entries that a store keeps for their subjects."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..system import System
from .file import Entry
from .gallery import records_of
from .packing import RAW, bits_for, packed


class Writer(NamedTuple):
    """``system_for`` gives the system under a nonce's key. The rest is the store's."""

    system_for: Callable[[bytes], System]
    gets_own_key: Callable[[str], bool]
    like: np.ndarray
    bits: int

    def entries(
        self, groups: Iterable[tuple[str, np.ndarray]], X: np.ndarray, enrolled: dict[str, Entry]
    ) -> Iterator[Entry]:
        """Each subject's entry, with the records of its rows added to those that are enrolled."""
        shared = []
        for name, rows in groups:
            if old := enrolled.get(name):
                nonce = old.nonce
            else:  # From the operating system, so that no restored backup brings a used key back.
                nonce = secrets.token_bytes(16) if self.gets_own_key(name) else b""
            if not nonce:
                shared.append((name, rows, old))
                continue
            system = self.system_for(nonce)
            entry = Entry(name, nonce, system.scheme.key.fingerprint, 0, RAW, b"")
            yield self._extended(old or entry, system.enrol(X[rows]).values)
        if shared:
            everyone = np.concatenate([rows for _, rows, _ in shared])
            values = self.system_for(b"").enrol(X[everyone]).values
            bits, start = self._bits(values), 0
            content = packed(values, bits)
            for name, rows, old in shared:
                own_rows, start = slice(start, start + len(rows)), start + len(rows)
                entry = Entry(name, b"", "", len(rows), bits, content[own_rows].tobytes())
                yield self._extended(old, values[own_rows]) if old else entry

    def _extended(self, entry: Entry, values: np.ndarray) -> Entry:
        """With more records. Those that it holds already are not added, so a retry is harmless."""
        if entry.samples:
            old = records_of([entry], self.like).values
            known = {row.tobytes() for row in old}
            values = np.concatenate([old, values[[row.tobytes() not in known for row in values]]])
        bits = self._bits(values)
        content = packed(values, bits).tobytes()
        return entry._replace(samples=len(values), bits=bits, templates=content)

    def _bits(self, values: np.ndarray) -> int:
        """Those of the store's other templates, unless a rare symbol needs more."""
        if (values.dtype, values.shape[1:]) != (self.like.dtype, self.like.shape[1:]):
            raise InputError("The scheme now gives records of another type than the stored ones.")
        needed = bits_for(values)
        return RAW if RAW in (self.bits, needed) else max(self.bits, needed)
