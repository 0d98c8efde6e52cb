"""A store's SQLite file: its tables, its transactions and its checksums."""

import io
import json
import logging
import os
import sqlite3
import threading
import time
import weakref
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, WriteError

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1

_APPLICATION = b"BbCs"
_PATIENCE = 120  # Seconds to wait for another writer, who may be enrolling 100,000 users.
_EACH_TRY = 1  # SQLite does not heed Ctrl-C while it waits.
_TABLES = (
    "settings (header TEXT NOT NULL, arrays BLOB NOT NULL, checksum INTEGER NOT NULL)",
    "subjects (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, nonce BLOB NOT NULL, "
    "fingerprint TEXT NOT NULL, samples INTEGER NOT NULL, bits INTEGER NOT NULL, "
    "templates BLOB NOT NULL, checksum INTEGER NOT NULL)",
    "revoked (digest BLOB PRIMARY KEY) WITHOUT ROWID",
)
_COLUMNS = "name, nonce, fingerprint, samples, bits, templates, checksum"
_SELECT = f"SELECT {_COLUMNS} FROM subjects"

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
        self.path, self._absolute = path, path.absolute()
        if create and is_absent(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            path.chmod(0o600)
        if not path.is_file():
            raise InputError(f"There is no store {path}; enrol makes one.")
        self._connect()

    def _connect(self) -> None:
        self._process, self._lock = os.getpid(), threading.RLock()
        with self._plain_errors():
            self._sql = sqlite3.connect(
                f"{self._absolute.as_uri()}?mode=rw",
                uri=True,
                timeout=_EACH_TRY,
                isolation_level=None,
                check_same_thread=False,
            )
            self._closing = weakref.finalize(self, self._sql.close)
            # Freed space is zeroed, a commit outlasts a power cut, and no copy goes to /tmp.
            for pragma in ("secure_delete=ON", "synchronous=EXTRA", "temp_store=MEMORY"):
                self._patiently(f"PRAGMA {pragma}")
            # A writer then needs the file to itself only when it commits.
            self._sql.execute("PRAGMA cache_spill=OFF")
            self._sql.execute("PRAGMA trusted_schema=OFF")

    def close(self) -> None:
        self._closing()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[None]:
        """All of the block or none of it, on a store that nobody else changes meanwhile."""
        if not self._closing.alive:
            raise InputError(f"This Store is closed; open {self.path} again.")
        if self._process != os.getpid():  # SQLite forbids taking a connection across a fork.
            if self._sql.in_transaction:
                raise InputError(f"This process was forked while {self.path} was in use.")
            self.close()
            self._connect()
        with self._lock, self._plain_errors(), self._sql:
            self._patiently("BEGIN IMMEDIATE" if write else "BEGIN")
            self._patiently("PRAGMA schema_version")  # Only a read takes the lock.
            yield
            self._patiently("COMMIT")

    def initialise(self, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> bool:
        """Make the tables, unless another process has been quicker."""
        if self._one("SELECT count(*) FROM sqlite_master"):
            return False
        for table in _TABLES:
            self._sql.execute(f"CREATE TABLE {table}")
        self._sql.execute(f"PRAGMA application_id={int.from_bytes(_APPLICATION)}")
        self._sql.execute(f"PRAGMA user_version={FORMAT_VERSION}")
        self.set_settings(header, arrays)
        return True

    def set_settings(self, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self._sql.execute("DELETE FROM settings")
        text, archive = json.dumps(header), io.BytesIO()
        np.savez(archive, allow_pickle=False, **arrays)
        row = text, archive.getvalue(), zlib.crc32(text.encode() + archive.getvalue())
        self._sql.execute("INSERT INTO settings VALUES (?, ?, ?)", row)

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

    def version(self) -> tuple[int, int, int]:
        """It changes whenever the content does, through this connection or any other."""
        return self._process, self._one("PRAGMA data_version"), self._sql.total_changes

    def count(self) -> int:
        return self._one("SELECT count(*) FROM subjects")

    def entry(self, name: str) -> Entry | None:
        # By its ID, so that the name comes from the row, and not from an index that may be damaged.
        own = "id = (SELECT id FROM subjects WHERE name = ?)"
        if not (rows := self._sql.execute(f"{_SELECT} WHERE {own}", [name]).fetchall()):
            return None
        (entry,) = self._checked(rows)
        if entry.name != name:
            raise self._damaged("its index of names")
        return entry

    def latest(self, count: int) -> list[Entry]:
        """Those who were enrolled, or given a sample, last."""
        return [*self._checked(self._sql.execute(f"{_SELECT} ORDER BY id DESC LIMIT ?", [count]))]

    def entries(self) -> Iterator[Entry]:
        return self._checked(self._sql.execute(f"{_SELECT} ORDER BY id"))

    def put(self, entries: Iterable[Entry]) -> None:
        self._sql.executemany(
            f"INSERT OR REPLACE INTO subjects ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((*entry, entry.checksum()) for entry in entries),
        )

    def remove(self, digests: dict[str, bytes]) -> list[str]:
        """Delete subjects and remember the digests of their names; give those never seen here."""
        query = "SELECT name, id FROM subjects {} WHERE name IN (SELECT value FROM json_each(?))"
        listed = [json.dumps(list(digests), ensure_ascii=False)]
        rows, indexed = (
            dict(self._sql.execute(query.format(way), listed)) for way in ("NOT INDEXED", "")
        )
        if rows != indexed:
            raise self._damaged("its index of names")
        for name, row in rows.items():
            self._sql.execute("DELETE FROM subjects WHERE id = ?", [row])
            self._sql.execute("INSERT OR IGNORE INTO revoked VALUES (?)", [digests[name]])
        known = "SELECT count(*) FROM revoked WHERE digest = ?"
        return [name for name, digest in digests.items() if not self._one(known, digest)]

    def revoked(self) -> set[bytes]:
        return {digest for (digest,) in self._sql.execute("SELECT digest FROM revoked")}

    def scrub(self) -> None:
        """Rewrite the file: moving rows between pages leaves copies that no deletion zeroes."""
        with self._lock, self._plain_errors():
            self._patiently("PRAGMA journal_mode=DELETE")  # Another tool may have set a log.
            self._patiently("VACUUM")

    def _patiently(self, statement: str) -> None:
        """Run a statement that may have to wait for another process."""
        start, said = time.monotonic(), False
        while True:
            try:
                self._sql.execute(statement).fetchall()
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
            if time.monotonic() - start > _PATIENCE:
                raise WriteError(f"Another process has held {self.path} for {_PATIENCE} s.")
            if not said:
                logger.warning(
                    "Another process holds %s; waiting up to %d s.", self.path, _PATIENCE
                )
                said = True
            time.sleep(0.01)  # SQLite returns at once where waiting could deadlock.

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
        with closing(StoreFile(path)) as file, file.transaction():
            pass  # Reading rolls the journal back.
    return not os.path.lexists(path) or (path.is_file() and not path.stat().st_size)
