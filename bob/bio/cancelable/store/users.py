"""Enrolling, verifying, searching and revoking the users of a store."""

import secrets
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cached_property, partial
from hashlib import sha256
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.files import PathLike
from ..embeddings import Embeddings
from ..errors import InputError
from ..keys import Key
from ..labels import canonical_label, canonical_labels
from ..schemes import CONTROLS, Scheme
from ..schemes.base import canonical_json
from ..schemes.catalogue import Variant, one_variant
from ..schemes.inputs import as_matrix, whole
from ..system import System
from ..system.provenance import Provenance
from ..testing import check_settings, check_system
from .calibration import Calibration, calibrate
from .file import Entry, StoreFile, is_absent
from .gallery import Candidates, LoadedTemplates, fused_scores, records_of, searchable_bits
from .packing import RAW, bits_for, packed

DEFAULT_SCHEME = "biohash:length=2048"
MAX_TOP = 1000

_CALIBRATION_KEYS = 8
_SUBJECTS_AT_ONCE = 512  # More would outlive the young generations of the garbage collector.
_PUBLIC = Key.from_seed(0)

type SchemeWord = str | type[Scheme] | Variant


class StoreExists(InputError):
    """A store cannot be created where there is a file."""


class Decisions(NamedTuple):
    """For each claim its score, which is NaN if the subject is not enrolled, and the answer."""

    scores: np.ndarray
    accepted: np.ndarray


class Store:
    """Users' templates in one SQLite file, which holds no key and no embedding.

    ``Store(path)`` opens one, and :meth:`create` makes one. Each method is a transaction, so
    threads and processes may share a store.

    Parameters
    ----------
    scheme
        Your own scheme's class or file, if the store was made with it.

    Attributes
    ----------
    calibration
        The promised ``fmr``, its ``threshold``, and the ``fnmr()`` to expect.
    keys
        ``"subject"`` or ``"shared"``.
    """

    def __init__(self, path: PathLike, scheme: SchemeWord | None = None) -> None:
        self._file = StoreFile(Path(path))
        with self._file.transaction():
            header, arrays = self._file.settings()
        self._provenance = Provenance.from_arrays(header, arrays)
        self._header, self._like = header, arrays["like"]
        self._own = None if scheme is None else self._agreeing(one_variant(scheme))
        self.calibration, self.keys = Calibration(**header["calibration"]), header["keys"]
        self._shared: System | None = None
        self._gallery: tuple[Any, LoadedTemplates] | None = None

    @classmethod
    def create(
        cls,
        path: PathLike,
        key: Key,
        background: Embeddings,
        scheme: SchemeWord = DEFAULT_SCHEME,
        fmr: float = 1e-3,
        keys: str = "subject",
    ) -> Self:
        """Make an empty store, whose threshold keeps ``fmr`` on persons like the background's.

        With ``keys="shared"``, subjects share one key, which makes :meth:`search` fast.
        """
        variant, salt = one_variant(scheme), secrets.token_bytes(16)
        if keys not in ("subject", "shared"):
            raise InputError(f"keys must be 'subject' or 'shared', not {keys!r}.")
        if variant.cls in CONTROLS:
            raise InputError(f"{variant.label} is a control of the benchmark, and protects nobody.")
        exists = StoreExists(f"{path} exists, and a new store never replaces a file.")
        if not is_absent(Path(path)):
            raise exists
        tried = [secrets.token_bytes(16) for _ in range(_CALIBRATION_KEYS)]
        tried_keys = [
            _derived(key, salt, nonce) for nonce in ([b""] if keys == "shared" else tried)
        ]
        variant, system, calibration = calibrate(variant, tried_keys, background, fmr)
        if not variant.built_in:
            check_system(system, background.vectors)
            check_settings(system)
        provenance = Provenance.of(system.anew(key), variant)
        some = system.enrol(background.vectors[:256]).values
        header = provenance.header | {"keys": keys, "salt": salt.hex(), "bits": bits_for(some)}
        header["calibration"] = asdict(calibration)
        file = StoreFile(Path(path), create=True)
        try:
            with file.transaction(write=True):
                if not file.initialise(header, provenance.arrays() | {"like": some[:0]}):
                    raise exists
        finally:
            file.close()
        return cls(path, variant)

    @property
    def label(self) -> str:
        """The scheme with its parameters, as it is written after ``-s``."""
        return self._provenance.variant(self._own).label

    def enrol(self, X: ArrayLike, subjects: ArrayLike, key: Key) -> None:
        """Add a template of each row to its subject, who is enrolled if new. All, or else none."""
        X = self._rows(X)
        self._require_master(key)
        groups = _rows_by_subject(subjects, len(X))
        with self._file.transaction(write=True):
            revoked = self._file.revoked()
            while some := list(islice(groups, _SUBJECTS_AT_ONCE)):
                self._file.put(list(self._enrolled(some, X, key, revoked)))

    def verify(self, X: ArrayLike, subjects: ArrayLike, key: Key) -> Decisions:
        """Whether each row is the subject that it claims to be. ``key`` may be their token."""
        X, fingerprint = self._rows(X), key.fingerprint
        master, scores = fingerprint == self._header["key_fingerprint"], np.full(len(X), np.nan)
        claims = dict(_rows_by_subject(subjects, len(X)))
        with self._file.transaction():
            entries = [self._file.entry(name) for name in claims]
        for (name, rows), entry in zip(claims.items(), entries, strict=True):
            if not master and (entry is None or entry.fingerprint != fingerprint):
                raise InputError(
                    f"The key {fingerprint} is neither this store's nor a valid token of {name!r}. "
                    "A token serves one subject, until they are revoked."
                )
            if entry is not None:
                system = self._system_for(key, entry.nonce) if master else self._system.anew(key)
                scores[rows] = fused_scores(system, entry, self._like, X[rows])
        return Decisions(scores, _reach(scores, self.calibration.threshold))

    def search(self, X: ArrayLike, key: Key, top: int = 10) -> Candidates:
        """Each row's most alike subjects, accepted at a threshold for the size of the store."""
        X, top = self._rows(X), whole("top", top, 1, MAX_TOP)
        self._require_master(key)
        if self._system.info.decides:
            raise InputError(
                f"{self.label} gives decisions and no scores, so a search could neither rank "
                "subjects nor keep false alarms from growing with their number."
            )
        with self._file.transaction():
            version = self._file.version()
            if self._gallery is None or self._gallery[0] != version:
                self._gallery, bits = None, searchable_bits(self._system, self._header["bits"])
                self._gallery = version, LoadedTemplates(self._file.entries(), self._like, bits)
            gallery = self._gallery[1]
        scores, names = gallery.search(partial(self._system_for, key), X, top)
        threshold = self.calibration.search_threshold(len(gallery))
        return Candidates(names, scores, _reach(scores, threshold), threshold)

    def revoke(self, *subjects: str | int) -> None:
        """Remove the subjects' templates from the file for good. It needs no key."""
        self._gallery = None
        with self._file.transaction(write=True):
            for name in (canonical_label(str(subject)) for subject in subjects):
                if not self._file.remove(name, self._digest(name)):
                    raise InputError(f"{name!r} is not enrolled, so nobody was revoked.")
        self._file.scrub()

    def token(self, subject: str | int, key: Key) -> Key:
        """The subject's own key, which :meth:`verify` takes for them in place of the store's."""
        self._require_master(key)
        with self._file.transaction():
            entry = self._file.entry(name := canonical_label(str(subject)))
        if entry is None:
            raise InputError(f"{name!r} is not enrolled.")
        if not entry.nonce:
            raise InputError(
                f"{name!r} is under the shared key, which would give everyone else away. Revoke "
                "and enrol them again, and they get a key of their own."
            )
        return _derived(key, self._salt, entry.nonce)

    def subjects(self) -> list[str]:
        """The names of those who are enrolled."""
        with self._file.transaction():
            return sorted(entry.name for entry in self._file.entries())

    def __len__(self) -> int:
        with self._file.transaction():
            return self._file.count()

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _salt(self) -> bytes:
        return bytes.fromhex(self._header["salt"])

    @cached_property
    def _system(self) -> System:
        """Under a public key: the holder of a token does not have the store's."""
        header = self._header | {"key_fingerprint": _PUBLIC.fingerprint}
        return replace(self._provenance, header=header).system(_PUBLIC, self._own)

    def _system_for(self, key: Key, nonce: bytes) -> System:
        if not nonce and self._shared is not None:
            return self._shared
        system = self._system.anew(_derived(key, self._salt, nonce))
        if not nonce:
            self._shared = system
        return system

    def _enrolled(
        self, groups: list[tuple[str, np.ndarray]], X: np.ndarray, key: Key, revoked: set[bytes]
    ) -> Iterator[Entry]:
        shared = []
        for name, rows in groups:
            old = self._file.entry(name)
            own = self.keys == "subject" or (revoked and self._digest(name) in revoked)
            # From the operating system, so that no restored backup brings a used key back.
            nonce = old.nonce if old else secrets.token_bytes(16) if own else b""
            if not nonce:
                shared.append((name, rows, old))
                continue
            system = self._system_for(key, nonce)
            entry = Entry(name, nonce, system.scheme.key.fingerprint, 0, RAW, b"")
            yield self._extended(old or entry, system.enrol(X[rows]).values)
        if shared:
            everyone = np.concatenate([rows for _, rows, _ in shared])
            values = self._system_for(key, b"").enrol(X[everyone]).values
            bits, start = self._bits(values), 0
            content = packed(values, bits)
            for name, rows, old in shared:
                own_rows, start = slice(start, start + len(rows)), start + len(rows)
                entry = Entry(name, b"", "", len(rows), bits, content[own_rows].tobytes())
                yield self._extended(old, values[own_rows]) if old else entry

    def _extended(self, entry: Entry, values: np.ndarray) -> Entry:
        """With more records. Those that it holds already are not added, so a retry is harmless."""
        if entry.samples:
            old = records_of([entry], self._like).values
            known = {row.tobytes() for row in old}
            values = np.concatenate([old, values[[row.tobytes() not in known for row in values]]])
        bits = self._bits(values)
        content = packed(values, bits).tobytes()
        return entry._replace(samples=len(values), bits=bits, templates=content)

    def _bits(self, values: np.ndarray) -> int:
        """Those of the store's other templates, unless a rare symbol needs more."""
        if (values.dtype, values.shape[1:]) != (self._like.dtype, self._like.shape[1:]):
            raise InputError(
                f"{self.label} now gives records of another type than the stored ones."
            )
        usual, needed = self._header["bits"], bits_for(values)
        return RAW if RAW in (usual, needed) else max(usual, needed)

    def _digest(self, name: str) -> bytes:
        return sha256(self._salt + name.encode()).digest()

    def _rows(self, X: ArrayLike) -> np.ndarray:
        X = as_matrix(X)
        if X.shape[1] != self._header["features"]:
            raise InputError(
                f"{self._file.path} is for embeddings of {self._header['features']} features, "
                f"and these have {X.shape[1]}."
            )
        return X

    def _require_master(self, key: Key) -> None:
        if key.fingerprint != self._header["key_fingerprint"]:
            raise InputError(
                f"{self._file.path} was made with the key {self._header['key_fingerprint']}, "
                f"and this one is {key.fingerprint}."
            )

    def _agreeing(self, given: Variant) -> Variant:
        known = self._header["settings"] | self._header["parameters"]
        same = (
            canonical_json(v) == canonical_json(known.get(k)) for k, v in given.parameters.items()
        )
        if given.cls.name != self._header["scheme"] or not all(same):
            raise InputError(
                f"{self._file.path} is for the scheme {self._header['scheme']} with "
                f"{canonical_json(known)}, not {given.label}."
            )
        return given


def _derived(key: Key, salt: bytes, nonce: bytes) -> Key:
    """A subject's key, or the shared one for an empty nonce. It says nothing of any other."""
    return Key(key.derive(b"store\0" + salt + nonce))


def _rows_by_subject(subjects: ArrayLike, n_rows: int) -> Iterator[tuple[str, np.ndarray]]:
    """In order of name, as the file's index is, and one subject at a time."""
    labels = canonical_labels(subjects)
    if labels.shape != (n_rows,) or (labels == "").any():
        raise InputError(f"subjects must be a list with a name for each of the {n_rows:,} rows.")
    order = labels.argsort(kind="stable")
    names = labels[order]
    ends = [*(np.flatnonzero(names[1:] != names[:-1]) + 1).tolist(), n_rows]
    return ((str(names[start]), order[start:end]) for start, end in pairwise([0, *ends]))


def _reach(scores: np.ndarray, threshold: float) -> np.ndarray:
    """A mean of scores at the threshold may round to just below it."""
    return scores >= threshold - 1e-12
