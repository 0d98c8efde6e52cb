"""Enrolling, verifying, searching and revoking the users of a store."""

import logging
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha256
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.files import PathLike
from ..embeddings import SYNTHETIC, Embeddings
from ..errors import InputError, WriteError
from ..keys import Key
from ..schemes import Scheme
from ..schemes.base import canonical_json
from ..schemes.catalogue import Variant, one_variant
from ..schemes.inputs import as_matrix, whole
from ..system import System
from ..system.provenance import Provenance
from .calibration import Calibration, reach
from .creation import DEFAULT_SCHEME, TRIED_KEYS, background_digest, derived, new_settings
from .file import Entry, StoreFile, is_absent
from .gallery import Candidates, LoadedTemplates, fused_scores, searchable_bits
from .names import AS_TEXT, Claims, names_of
from .screening import TRIED_ACCOUNTS, Screening
from .writing import Writer

logger = logging.getLogger(__name__)

MAX_TOP = 1000

_SUBJECTS_AT_ONCE = 512  # More would outlive the young generations of the garbage collector.
_PUBLIC = Key.from_seed(0)

type Rows = ArrayLike | Embeddings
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
    threads and processes may share a store. Rows are a matrix, or ``Embeddings``, whose model must
    then be the store's.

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
        exists = StoreExists(f"{path} exists, and a new store never replaces a file.")
        if not is_absent(Path(path)):
            raise exists
        variant, header, arrays = new_settings(one_variant(scheme), key, background, fmr, keys)
        with closing(StoreFile(Path(path), create=True)) as file, file.transaction(write=True):
            if not file.initialise(header, arrays):
                raise exists
        return cls(path, variant)

    @property
    def label(self) -> str:
        """The scheme with its parameters, as it is written after ``-s``."""
        return self._provenance.variant(self._own).label

    def enrol(
        self,
        X: Rows,
        subjects: ArrayLike,
        key: Key,
        *,
        allow_mismatched: bool = False,
        allow_lookalikes: bool = False,
    ) -> dict[int, str]:
        """Add a template of each row to its subject, who is enrolled if new.

        A row is left out if it does not match its subject, or is a newcomer's that would open
        another account. The result has the fault of each such row. If they are all the rows, or
        more than chance explains, nothing is written and :class:`Refused` is raised.

        Parameters
        ----------
        allow_mismatched
            Enrol rows that do not match their subject, too.
        allow_lookalikes
            Let a newcomer match another subject, as a twin does.
        """
        rows = self._rows(X)
        self._require_master(key)
        claims = Claims(self.names(subjects), len(rows))
        # No subject has a nonce of one byte.
        nonces = [b""] if self.keys == "shared" else [bytes([n]) for n in range(TRIED_KEYS)]
        systems = [self._system_for(key, nonce) for nonce in nonces]
        screening = Screening(systems, self.calibration, partial(self._scores, key), rows, claims)
        with self._file.transaction(write=True):
            header = self._with_model_of(X) if isinstance(X, Embeddings) else self._header
            accounts = self._file.latest(TRIED_ACCOUNTS)
            found = map(self._file.entry, claims.names.tolist() if accounts else ())
            enrolled = {subject: entry for subject, entry in enumerate(found) if entry}
            if not allow_mismatched:
                screening.match_subjects(enrolled)
            screening.try_impostors(enrolled, accounts, allow_lookalikes)
            writer, olds = self._writer(key), {entry.name: entry for entry in enrolled.values()}
            for some in batched(claims.among(screening.kept), _SUBJECTS_AT_ONCE, strict=False):
                self._file.put(list(writer.entries(some, rows, olds)))
        self._header = header
        if screening.left_out:
            logger.warning("%d of %d samples were left out.", len(screening.left_out), len(rows))
        return dict(sorted(screening.left_out.items()))

    def verify(self, X: Rows, subjects: ArrayLike, key: Key) -> Decisions:
        """Whether each row is the subject that it claims to be. ``key`` may be their token."""
        X, fingerprint = self._rows(X), key.fingerprint
        master, scores = fingerprint == self._header["key_fingerprint"], np.full(len(X), np.nan)
        claims = dict(Claims(self.names(subjects), len(X)))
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
        return Decisions(scores, reach(scores, self.calibration.threshold))

    def search(self, X: Rows, key: Key, top: int = 10) -> Candidates:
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
        return Candidates(names, scores, reach(scores, threshold), threshold)

    def revoke(self, *subjects: str | int) -> None:
        """Remove the subjects' templates from the file for good. It needs no key."""
        self._gallery, names = None, self.names(subjects).tolist()
        with self._file.transaction(write=True):
            if unknown := self._file.remove({name: self._digest(name) for name in names}):
                raise InputError(f"{unknown[0]!r} is not enrolled, so nobody was revoked.")
        try:
            self._file.scrub()
        except WriteError as error:
            raise WriteError(
                f"{error} The subjects are revoked and can no longer be accepted, but pieces of "
                "their templates may be left in the file. Run the same revoke again to wipe them; "
                "it needs free space of the file's size."
            ) from error

    def token(self, subject: str | int, key: Key) -> Key:
        """The subject's own key, which :meth:`verify` takes for them in place of the store's."""
        self._require_master(key)
        with self._file.transaction():
            entry = self._file.entry(name := self.names([subject]).item())
        if entry is None:
            raise InputError(f"{name!r} is not enrolled.")
        if not entry.nonce:
            raise InputError(
                f"{name!r} is under the shared key, which would give everyone else away. Revoke "
                "and enrol them again, and they get a key of their own."
            )
        return derived(key, self._salt, entry.nonce)

    def subjects(self) -> list[str]:
        """The names of those who are enrolled."""
        with self._file.transaction():
            return sorted(entry.name for entry in self._file.entries())

    def names(self, subjects: Any) -> np.ndarray:
        """The subjects as this store spells them."""
        return names_of(subjects, self._header.get("names") == AS_TEXT)

    def require_background(self, background: Embeddings, key: Key) -> None:
        """Refuse any background but the one that set the threshold."""
        self._require_master(key)
        if self._header.get("background") != background_digest(background, key):
            raise InputError(
                f"{self._file.path} keeps the threshold that it was made with, and "
                f"{background.name} is not known as its background. Leave out --background, or "
                "make a new store."
            )

    def discard_if_empty(self) -> None:
        """Delete the file, unless somebody is enrolled."""
        with self._file.transaction(write=True):
            if not self._file.count():
                self._file.path.unlink()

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
        system = self._system.anew(derived(key, self._salt, nonce))
        if not nonce:
            self._shared = system
        return system

    def _scores(self, key: Key, entry: Entry, X: np.ndarray) -> np.ndarray:
        return fused_scores(self._system_for(key, entry.nonce), entry, self._like, X)

    def _writer(self, key: Key) -> Writer:
        revoked = self._file.revoked()

        def gets_own_key(name: str) -> bool:
            return self.keys == "subject" or bool(revoked and self._digest(name) in revoked)

        return Writer(
            partial(self._system_for, key), gets_own_key, self._like, self._header["bits"]
        )

    def _with_model_of(self, data: Embeddings) -> dict[str, Any]:
        """The header. The first model that the store meets is its model from then on."""
        header, arrays = self._file.settings()
        model = header.get("model", "")
        if model == SYNTHETIC != data.made_by:
            raise InputError(
                f"The threshold of {self._file.path} is from a synthetic background, which "
                f"promises nothing for {data.name}. Make a store with a --background of real "
                f"people, from the same model. If these are synthetic, give --model {SYNTHETIC}."
            )
        data.require_model(model, str(self._file.path))
        if data.model and not model:
            self._file.set_settings(header := header | {"model": data.model}, arrays)
        return header

    def _digest(self, name: str) -> bytes:
        return sha256(self._salt + name.encode()).digest()

    def _rows(self, X: Rows) -> np.ndarray:
        if isinstance(X, Embeddings):
            X.require_model(self._header.get("model", ""), str(self._file.path))
            X = X.vectors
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
