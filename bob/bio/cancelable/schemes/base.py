"""The routine work of every scheme: checks, keys, batching and the scikit-learn contract."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from ..comparators import Comparator, EqualSymbols, FunctionComparator
from ..errors import MAX_TEMPLATE_LENGTH, InputError
from ..keys import Key
from .batches import Step, under_many_keys, under_one_key
from .inputs import as_matrix, flag, rows_by_key_id, unit_rows
from .memory import remembered
from .stream import Stream

_OPTIONS = ("key", "centre", "asymmetric")  # None of these enters the key derivation.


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
    comparator
        How templates are scored; by default the share of equal symbols. A subclass may instead
        override :meth:`compare`.
    """

    name: ClassVar[str] = "scheme"
    comparator: Comparator = EqualSymbols()
    centre = False
    asymmetric = False
    _rows_at_once = 1024  # BLAS wants many; intermediate arrays should stay small.
    _side_by_side = False  # Whether draw and apply take a stream of several keys.
    _required_parameters: ClassVar = ["key"]

    def __init__(self, key: Key, *, centre: bool = False) -> None:
        self.key = key
        self.centre = centre

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._side_by_side = vars(cls).get("_side_by_side", False)
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    def settings(self, n_features: int) -> dict[str, Any]:
        """The parameters that shape a template, checked and with defaults filled in.

        They enter the key derivation, so templates of other settings are unrelated.
        """
        return {
            name: getattr(self, name) for name in self._get_param_names() if name not in _OPTIONS
        }

    def draw(self, stream: Stream, n_features: int) -> Any:
        """Draw everything that is secret from one key's stream."""
        raise NotImplementedError(f"{type(self).__name__} must define draw(stream, n_features).")

    def apply(self, parameters: Any, X: np.ndarray) -> np.ndarray:
        """One template for each float32 row of length 1, under what :meth:`draw` returned."""
        raise NotImplementedError(f"{type(self).__name__} must define apply(parameters, X).")

    def fit(self, X: ArrayLike, y: Any = None, key_ids: Iterable[Any] | None = None) -> Self:
        """Learn the mean for ``centre``. Without that option a scheme needs no fitting."""
        X = as_matrix(X)
        self._purpose(X.shape[1])
        unit = unit_rows(X)
        if self.centre:
            self.mean_ = unit.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.n_features_in_ = X.shape[1]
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
        return self._run(self._templates, X, key_ids)

    def fit_transform(
        self, X: ArrayLike, y: Any = None, key_ids: Iterable[Any] | None = None
    ) -> np.ndarray:
        """:meth:`fit`, then :meth:`transform` under the same ``key_ids``."""
        return self.fit(X).transform(X, key_ids)

    def probe(self, X: ArrayLike, key_ids: Iterable[Any] | None = None) -> np.ndarray:
        """What :meth:`compare` takes as probes: templates, unless the scheme is asymmetric."""
        return self.transform(X, key_ids)

    def compare(self, references: ArrayLike, probes: ArrayLike) -> np.ndarray:
        """Similarities of shape (references, probes); higher is more alike."""
        return self.comparator.compare(references, probes)

    def bulk_comparator(self) -> Comparator:
        """A comparator that scores as :meth:`compare` does, even if a subclass overrides that."""
        overridden = type(self).compare is not Scheme.compare
        return FunctionComparator(self.compare) if overridden else self.comparator

    def parameters(self, n_features: int, key_id: str | None = None) -> Any:
        """What :meth:`draw` gives under a key ID. It is as secret as the key."""
        return self._draw(self._purpose(n_features), n_features, key_id)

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
        return _JSON.encode([self.name, n_features, self.settings(n_features)]).encode()

    def _draw(self, purpose: bytes, n_features: int, key_id: str | list[str] | None) -> Any:
        """The parameters under a key ID, or under each of a list side by side."""

        def secret(label: str | None) -> bytes:
            suffix = b"" if label is None else b"\0" + label.encode(errors="surrogatepass")
            return self.key.derive(purpose + suffix)

        secrets = list(map(secret, key_id)) if isinstance(key_id, list) else secret(key_id)
        return self.draw(Stream(secrets), n_features)

    def _templates(self, parameters: Any, X: np.ndarray) -> np.ndarray:
        templates = np.asarray(self.apply(parameters, X))
        if templates.ndim != 2 or len(templates) != len(X) or templates.dtype.kind not in "biuf":
            raise InputError(
                f"{self.name}: apply() must return numbers of shape ({len(X)}, length), "
                f"not {templates.dtype} of shape {templates.shape}."
            )
        if not 0 < templates.shape[1] <= MAX_TEMPLATE_LENGTH:
            raise InputError(f"{self.name}: templates have 1 to {MAX_TEMPLATE_LENGTH:,} symbols.")
        return templates.view(np.uint8) if templates.dtype == bool else templates

    def _run(self, step: Step, X: ArrayLike, key_ids: Iterable[Any] | None) -> np.ndarray:
        X = as_matrix(X)
        n, d = X.shape
        if getattr(self, "n_features_in_", d) != d:
            raise InputError(
                f"X has {d} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        purpose = self._purpose(d)
        groups = {} if key_ids is None else rows_by_key_id(key_ids, n)

        def prepared(rows: slice | list[int]) -> np.ndarray:
            return self.prepare(X[rows], range(n)[rows] if isinstance(rows, slice) else rows)

        if len(groups) > 1:
            draw, size = partial(self._draw, purpose, d), self._rows_at_once
            return under_many_keys(step, draw, prepared, groups, size, self._side_by_side)
        key_id = next(iter(groups), None)
        parameters = remembered(
            self, self.key, purpose, key_id, lambda: self._draw(purpose, d, key_id)
        )
        return under_one_key(step, parameters, prepared, n, self._rows_at_once)

    def __sklearn_is_fitted__(self) -> bool:
        return not self.centre or hasattr(self, "mean_")

    def _more_tags(self) -> dict[str, Any]:
        return {
            # Bob pickles a step that requires fitting, key and all, into its output folder.
            "requires_fit": False,
            "stateless": not self.centre,
            "preserves_dtype": [],
            "_xfail_checks": {"check_estimators_dtypes": "its integer data has an all-zero row"},
            "bob_transform_extra_input": (("key_ids", "subject_id"),),
            # Bob names checkpoints by sample alone, so they would outlive a change of key.
            "bob_checkpoint_features": False,
        }


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise InputError(
        f"A scheme's parameters must be numbers, text or lists, not a {type(value).__name__}."
    )


_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=_plain)
