"""A store's SQLite file: its tables, its transactions and its checksums."""

import io
import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, WriteError

FORMAT_VERSION = 1

_APPLICATION = b"BbCs"
_PATIENCE = 3600  # Seconds to wait for another writer, who may be enrolling a million users.
_TABLES = (
    "settings (header TEXT NOT NULL, arrays BLOB NOT NULL, checksum INTEGER NOT NULL)",
    "subjects (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, nonce BLOB NOT NULL, "
    "fingerprint TEXT NOT NULL, samples INTEGER NOT NULL, bits INTEGER NOT NULL, "
    "templates BLOB NOT NULL, checksum INTEGER NOT NULL)",
    "revoked (digest BLOB PRIMARY KEY) WITHOUT ROWID",
)
_COLUMNS = "name, nonce, fingerprint, samples, bits, templates, checksum"

_OF_THE_MACHINE = tuple(
    f"SQLITE_{code}" for code in ("FULL", "IOERR", "BUSY", "READONLY", "CANTOPEN", "PERM")
)


class Entry(NamedTuple):
    """One subject. The ``nonce`` is empty under the shared key; ``bits`` is as in ``packing``."""

    name: str
    nonce: bytes
    fingerprint: str
    samples: int
    bits: int
    templates: bytes

    def checksum(self) -> int:
        labels = f"{self.name}\0{self.fingerprint}\0{self.samples}\0{self.bits}".encode()
        return zlib.crc32(labels + self.nonce + self.templates)


class StoreFile:
    """An open file. Everything but :meth:`scrub` belongs inside a :meth:`transaction`."""

    def __init__(self, path: Path, create: bool = False) -> None:
        self.path, self._lock = path, threading.RLock()
        if create and is_absent(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            path.chmod(0o600)
        if not path.is_file():
            raise InputError(f"There is no store {path}; enrol makes one.")
        with self._plain_errors():
            self._sql = sqlite3.connect(
                path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
            # Freed space is zeroed, a commit outlasts a power cut, and no copy goes to /tmp.
            for pragma in ("secure_delete=ON", "synchronous=EXTRA", "temp_store=MEMORY"):
                self._sql.execute(f"PRAGMA {pragma}")
            self._sql.execute("PRAGMA trusted_schema=OFF")

    def close(self) -> None:
        self._sql.close()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All of the block or none of it, on a store that nobody else changes meanwhile."""
        with self._lock, self._plain_errors(), self._sql:
            self._sql.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield

    def initialise(self, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> bool:
        """Make the tables, unless another process has been quicker."""
        if self._one("SELECT count(*) FROM sqlite_master"):
            return False
        for table in _TABLES:
            self._sql.execute(f"CREATE TABLE {table}")
        self._sql.execute(f"PRAGMA application_id={int.from_bytes(_APPLICATION)}")
        self._sql.execute(f"PRAGMA user_version={FORMAT_VERSION}")
        text, archive = json.dumps(header), io.BytesIO()
        np.savez(archive, allow_pickle=False, **arrays)
        row = text, archive.getvalue(), zlib.crc32(text.encode() + archive.getvalue())
        self._sql.execute("INSERT INTO settings VALUES (?, ?, ?)", row)
        return True

    def settings(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """What :meth:`initialise` was given."""
        if self._one("PRAGMA application_id") != int.from_bytes(_APPLICATION):
            raise InputError(f"{self.path} is not a store; enrol makes one under a new name.")
        if self._one("PRAGMA user_version") != FORMAT_VERSION:
            raise InputError(f"{self.path} is a store of a later release; upgrade the package.")
        query = "SELECT CAST(header AS BLOB), CAST(arrays AS BLOB), checksum FROM settings"
        text, archive, checksum = self._sql.execute(query).fetchone() or (b"", b"", None)
        if zlib.crc32((text or b"") + (archive or b"")) != checksum:
            raise self._damaged("its settings")
        return json.loads(text), dict(np.load(io.BytesIO(archive), allow_pickle=False))

    def version(self) -> tuple[int, int]:
        """It changes whenever the content does, through this connection or any other."""
        self._one("SELECT count(*) FROM settings")  # Only a read makes SQLite look.
        return self._one("PRAGMA data_version"), self._sql.total_changes

    def count(self) -> int:
        return self._one("SELECT count(*) FROM subjects")

    def entry(self, name: str) -> Entry | None:
        rows = self._sql.execute(f"SELECT {_COLUMNS} FROM subjects WHERE name = ?", [name])
        return next(self._checked(rows.fetchall()), None)

    def entries(self) -> Iterator[Entry]:
        return self._checked(self._sql.execute(f"SELECT {_COLUMNS} FROM subjects ORDER BY id"))

    def put(self, entries: Iterable[Entry]) -> None:
        self._sql.executemany(
            f"INSERT OR REPLACE INTO subjects ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((*entry, entry.checksum()) for entry in entries),
        )

    def remove(self, name: str, digest: bytes) -> bool:
        """Delete a subject and remember the digest of their name; False if they were never here."""
        if self._sql.execute("DELETE FROM subjects WHERE name = ?", [name]).rowcount:
            self._sql.execute("INSERT OR IGNORE INTO revoked VALUES (?)", [digest])
        return bool(self._one("SELECT count(*) FROM revoked WHERE digest = ?", digest))

    def revoked(self) -> set[bytes]:
        return {digest for (digest,) in self._sql.execute("SELECT digest FROM revoked")}

    def scrub(self) -> None:
        """Rewrite the file: moving rows between pages leaves copies that no deletion zeroes."""
        with self._lock, self._plain_errors():
            self._sql.execute("PRAGMA journal_mode=DELETE")  # Another tool may have set a log.
            self._sql.execute("VACUUM")

    def _one(self, query: str, *values: Any) -> Any:
        return self._sql.execute(query, values).fetchone()[0]

    def _checked(self, rows: Iterable[tuple[Any, ...]]) -> Iterator[Entry]:
        for row in rows:
            entry = Entry._make(row[:-1])
            blobs = type(entry.nonce) is type(entry.templates) is bytes
            if not blobs or entry.checksum() != row[-1]:
                raise self._damaged(f"the templates of {entry.name!r}")
            yield entry

    def _damaged(self, what: str) -> InputError:
        return InputError(f"{self.path} is damaged ({what}); restore it from a backup.")

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(_OF_THE_MACHINE):
                raise WriteError(f"Cannot use {self.path}: {error}.") from error
            if code == "SQLITE_NOTADB":
                raise InputError(f"{self.path} is not a store, or is damaged.") from error
            raise self._damaged("SQLite cannot read it") from error


def is_absent(path: Path) -> bool:
    """Whether no store is there yet. A creation that was killed leaves an empty one behind."""
    if os.path.exists(f"{path}-journal") and path.is_file():
        file = StoreFile(path)  # Reading rolls the journal back.
        with file.transaction():
            file._one("SELECT count(*) FROM sqlite_master")
        file.close()
    return not os.path.lexists(path) or (path.is_file() and not path.stat().st_size)
