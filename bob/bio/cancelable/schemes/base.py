"""The routine work of every scheme: checks, keys, batching and the scikit-learn contract."""

import copy
import json
import os
import re
import secrets
from collections.abc import Iterable, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from .._runtime.bob_command import require_use
from ..comparators import Comparator, EqualSymbols
from ..errors import InputError
from ..keys import Key
from .batches import Batching, Step, under_many_keys, under_one_key
from .inputs import as_matrix, as_records, called_by_scikit_learn, flag, rows_by_key_id, unit_rows
from .memory import remembered
from .stream import Stream

UNKEYED = ("key", "centre", "asymmetric")  # None of these enters the key derivation.


class Scheme(TransformerMixin, BaseEstimator):
    """A cancelable scheme. Subclasses write :meth:`draw` and :meth:`apply`.

    Parameters
    ----------
    key
        The secret.
    centre
        Subtract the mean that :meth:`fit` learns from other subjects, before protecting.

    Attributes
    ----------
    name
        What commands and tables call the scheme; by default the class name in lower case with
        hyphens. It enters the key derivation.
    title
        What a report calls it, if not its name.
    comparator
        How templates are scored; by default the share of equal symbols. A subclass may instead
        override :meth:`compare`.
    """

    name: ClassVar[str] = "scheme"
    title: ClassVar[str] = ""
    comparator: Comparator = EqualSymbols()
    centre = False
    asymmetric = False
    _wants_key_ids = False
    _bound: tuple[Scheme, str | None] | None = None
    __metadata_request__fit: ClassVar = {"key_ids": True}
    __metadata_request__transform: ClassVar = {"key_ids": True}

    def __init__(self, key: Key, *, centre: bool = False) -> None:
        self.key = key
        self.centre = centre

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.title = vars(cls).get("title", "")
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()
        require_use(Scheme)

    def settings(self, n_features: int) -> dict[str, Any]:
        """The parameters that shape a template, checked and with defaults filled in.

        They enter the key derivation, so templates of other settings are unrelated. A ``Path``
        enters by its file's content.
        """
        return {
            name: getattr(self, name) for name in self._get_param_names() if name not in UNKEYED
        }

    def draw(self, stream: Stream, n_features: int) -> Any:
        """Draw everything that is secret from one key's stream."""
        raise NotImplementedError(f"{type(self).__name__} must define draw(stream, n_features).")

    def apply(self, parameters: Any, X: np.ndarray) -> Any:
        """One template for each float32 row of length 1, under what :meth:`draw` returned."""
        raise NotImplementedError(f"{type(self).__name__} must define apply(parameters, X).")

    def enrol(self, parameters: Any, X: np.ndarray, fresh: Stream) -> Any:
        """What a randomised scheme stores. ``fresh`` never repeats, and no key can repeat it."""
        return self.apply(parameters, X)

    def query(self, parameters: Any, X: np.ndarray) -> Any:
        """What a probe sends, if that is not what :meth:`apply` returns. It may be of any shape."""
        return self.apply(parameters, X)

    def fit(self, X: ArrayLike, y: Any = None, key_ids: Iterable[Any] | None = None) -> Self:
        """Learn from embeddings of other persons, whose subjects are ``y``.

        This one learns the mean for ``centre``. Without that option it need not be called.
        """
        X = as_matrix(X)
        self._purpose(X.shape[1])
        unit = unit_rows(X)
        if self.centre:
            self.mean_ = unit.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.n_features_in_ = X.shape[1]
        self._wants_key_ids = key_ids is not None
        return self

    def transform(self, X: ArrayLike, key_ids: Iterable[Any] | None = None) -> np.ndarray:
        """Protect embeddings.

        Parameters
        ----------
        X
            Shape (rows, features).
        key_ids
            One public label for each row, which is protected under the key derived for that
            label. By default all rows are under one key.

        Returns
        -------
        Templates of shape (rows, length).
        """
        if self.writes("enrol"):
            return self.enrolled(X, key_ids, secrets.token_bytes(32))
        return self._run(self._templates, X, key_ids)

    def enrolled(self, X: ArrayLike, key_ids: Iterable[Any] | None, entropy: bytes) -> np.ndarray:
        """:meth:`transform`, with 32 bytes from which :meth:`enrol` gets all its randomness."""
        fresh = Stream(entropy)

        def step(parameters: Any, rows: np.ndarray) -> np.ndarray:
            return as_records(self.enrol(parameters, rows, fresh), len(rows), "enrol")

        return self._run(step, X, key_ids, in_order=True)

    def fit_transform(
        self, X: ArrayLike, y: Any = None, key_ids: Iterable[Any] | None = None
    ) -> np.ndarray:
        """:meth:`fit`, then :meth:`transform`. Later calls must give ``key_ids`` if this did."""
        unused = y is not None and key_ids is None and not self.writes("fit")
        if unused and not called_by_scikit_learn():
            raise InputError(
                "The second argument of fit_transform is y, which chooses no key. Write "
                "key_ids=labels for a key for each label, or leave it out for one key."
            )
        self.fit(X, y)
        self._wants_key_ids = key_ids is not None
        return self.transform(X, key_ids)

    def probe(self, X: ArrayLike, key_ids: Iterable[Any] | None = None) -> np.ndarray:
        """What :meth:`compare` takes as probes; for most schemes, their templates."""
        step = self._probe_step()
        return self.transform(X, key_ids) if step is None else self._run(step, X, key_ids)

    def compare(self, references: ArrayLike, probes: ArrayLike) -> np.ndarray:
        """Similarities of shape (references, probes), where higher is more alike; or decisions."""
        return self.comparator.compare(references, probes)

    def parameters(self, n_features: int | None = None, key_id: str | None = None) -> Any:
        """What :meth:`draw` gives under a key ID. It is as secret as the key.

        Within :meth:`compare` it needs no arguments, and gives those of the references' key.
        """
        if n_features is None and not hasattr(self, "n_features_in_"):
            raise InputError("parameters() needs the number of features; use a System, or fit().")
        d = self.n_features_in_ if n_features is None else n_features
        draw = self._draw if self._bound is None else self._remembered
        return draw(self._purpose(d), d, key_id)

    def under(self, key_id: str | None) -> Self:
        """A copy that uses this key ID wherever it is given none."""
        bound = copy.copy(self)
        bound._bound, bound._wants_key_ids = (self, key_id), False
        return bound

    def writes(self, method: str) -> bool:
        """Whether the scheme has a version of its own of one of these methods.

        A comparator's own ``compare`` counts as the scheme's.
        """
        if getattr(type(self), method) is not getattr(Scheme, method):
            return True
        return method == "compare" and type(self.comparator).compare is not Comparator.compare

    @property
    def has_own_probes(self) -> bool:
        """Whether its probes may be something else than its templates."""
        return self.writes("probe") or self._probe_step() is not None

    @property
    def needs_background(self) -> bool:
        """Whether it must be fitted on other persons before use."""
        return bool(self.centre) or self.writes("fit")

    def prepare(self, X: np.ndarray, row_numbers: Sequence[int] = ()) -> np.ndarray:
        """The rows as :meth:`apply` sees them: centred if asked, float32, of length 1."""
        unit = unit_rows(X, row_numbers)
        if not self.centre:
            return unit
        if not hasattr(self, "mean_"):
            raise InputError("centre=True needs fit() first, on embeddings of other subjects.")
        return unit_rows(unit - self.mean_, row_numbers)

    def _purpose(self, n_features: int) -> bytes:
        if not isinstance(self.key, Key):
            raise InputError(
                f"key must be a Key, not a {type(self.key).__name__}; "
                "use Key.generate() or Key.load(path)."
            )
        flag("centre", self.centre)
        flag("asymmetric", self.asymmetric)
        return canonical_json([self.name, n_features, self.settings(n_features)]).encode()

    def _draw(self, purpose: bytes, n_features: int, key_id: str | list[str] | None) -> Any:
        """The parameters under a key ID, or under each of a list side by side."""

        def secret(label: str | None) -> bytes:
            suffix = b"" if label is None else b"\0" + label.encode(errors="surrogatepass")
            return self.key.derive(purpose + suffix)

        derived = list(map(secret, key_id)) if isinstance(key_id, list) else secret(key_id)
        return self.draw(Stream(derived), n_features)

    def _remembered(self, purpose: bytes, n_features: int, key_id: str | None) -> Any:
        owner, default = self._bound or (self, None)
        label = default if key_id is None else key_id
        return remembered(
            owner, self.key, purpose, label, lambda: self._draw(purpose, n_features, label)
        )

    def _templates(self, parameters: Any, X: np.ndarray) -> np.ndarray:
        return as_records(self.apply(parameters, X), len(X), "apply")

    def _queries(self, parameters: Any, X: np.ndarray) -> np.ndarray:
        return as_records(self.query(parameters, X), len(X), "query", stored=False)

    def _probe_step(self) -> Step | None:
        return self._queries if self.writes("query") or self.writes("enrol") else None

    def _run(
        self, step: Step, X: ArrayLike, key_ids: Iterable[Any] | None, in_order: bool = False
    ) -> np.ndarray:
        X = as_matrix(X)
        n, d = X.shape
        if getattr(self, "n_features_in_", d) != d:
            raise InputError(
                f"X has {d} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if key_ids is None and self._wants_key_ids:
            raise InputError(
                "This scheme was fitted with key_ids, and without them it would use another key. "
                "Give key_ids; a Pipeline passes them on after "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        purpose = self._purpose(d)
        groups = {} if key_ids is None else rows_by_key_id(key_ids, n)
        batching = Batching.of(self, in_order)

        def prepared(rows: slice | list[int]) -> np.ndarray:
            return self.prepare(X[rows], range(n)[rows] if isinstance(rows, slice) else rows)

        if len(groups) > 1:
            return under_many_keys(
                step, partial(self._draw, purpose, d), prepared, groups, batching
            )
        parameters = self._remembered(purpose, d, next(iter(groups), None))
        return under_one_key(step, parameters, prepared, n, batching)

    def __sklearn_is_fitted__(self) -> bool:
        learned = {name for name in vars(self) if name.endswith("_")} - {"n_features_in_"}
        return not self.needs_background or bool(learned)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.needs_background
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """The tags that Bob reads."""
        return {
            # Bob pickles a step that requires fitting, key and all, into its output folder.
            "requires_fit": False,
            "bob_transform_extra_input": (("key_ids", "subject_id"),),
            # Bob names checkpoints by sample alone, so they would outlive a change of key.
            "bob_checkpoint_features": False,
        }


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return sha256(Path(value).read_bytes()).hexdigest()
    raise InputError(
        f"A scheme's parameters are numbers, text, lists or Paths, not a {type(value).__name__}."
    )


canonical_json = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=_plain).encode
