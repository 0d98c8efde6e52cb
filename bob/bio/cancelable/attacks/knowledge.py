"""All that an adversary has. No victim's embedding is part of it."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..embeddings import Embeddings
from ..errors import InputError
from ..protocol import codes
from ..schemes import PAPER_SCHEMES, IoMURP, Reversible, Scheme
from ..schemes.inputs import unit_rows
from .costs import Cost
from .prior import Prior, excess_mean, with_marginals

_BUILT_IN = (*PAPER_SCHEMES, Reversible)
_COMPUTATION = ("draw", "project", "apply", "prepare", "parameters", "transform")


class Leak(NamedTuple):
    """One template for each victim, and the ID of the key that all of them are under."""

    templates: np.ndarray
    key_id: str | None = None


class Knowledge:
    """A scheme with its key, and embeddings of other persons, on which it is centred if asked.

    Attacks estimate *prepared* rows, which are centred if the scheme centres.

    Attributes
    ----------
    design
        The built-in scheme that computes what this one does, if there is one.
    """

    def __init__(self, scheme: Scheme, population: Embeddings, seed: int) -> None:
        self.scheme = copy(scheme).fit(population.vectors) if scheme.centre else scheme
        self.population, self.seed = population, seed
        self.d = population.vectors.shape[1]
        self.cost = Cost.of(self.scheme, self.d)
        self.design = _design(scheme)
        self._offset = self.scheme.mean_ if scheme.centre else np.zeros(self.d, np.float32)
        self._length = self.protect(population.vectors[:1]).shape[1]
        self._draws = np.empty((0, self.d), np.float32)

    @cached_property
    def prior(self) -> Prior:
        """The distribution of other persons' prepared rows."""
        X, persons = unit_rows(self.population.vectors), codes(self.population.persons)
        if not persons.any():
            raise InputError("The adversary's population must hold at least two persons.")
        return Prior.fit(unit_rows(X - excess_mean(X, persons) - self._offset), persons)

    @property
    def sign_blind(self) -> bool:
        """Whether a prepared row and its negative are known to give the same template."""
        return self.design is IoMURP and self.scheme.order % 2 == 0

    def checked(self, leaks: Sequence[Leak]) -> list[Leak]:
        """The leaks as arrays, if they hold the scheme's templates for one set of victims."""
        arrays = [Leak(np.asarray(templates), key_id) for templates, key_id in leaks]
        shapes = {leak.templates.shape for leak in arrays}
        if len(shapes) != 1 or any(shape[1:] != (self._length,) or 0 in shape for shape in shapes):
            raise InputError(
                f"Every leak must have a template of {self._length} symbols for each victim; "
                f"their shapes are {sorted(shapes)}."
            )
        return arrays

    def draws(self, count: int) -> np.ndarray:
        """Seeded prepared rows like the population's."""
        if len(self._draws) != count:
            draws = unit_rows(self.prior.draws(count, np.random.default_rng([self.seed, 3])))
            if self.population.vectors.min() >= 0:  # A Gaussian would get many signs wrong.
                real = unit_rows(self.population.vectors)
                draws = self.prepared(with_marginals(self.embeddings(draws), real))
            self._draws = draws
        return self._draws

    def prepared(self, X: np.ndarray) -> np.ndarray:
        """Embeddings as prepared rows."""
        return unit_rows(unit_rows(X) - self._offset)

    def embeddings(self, prepared: np.ndarray) -> np.ndarray:
        """Undo :meth:`prepared`. A row shorter than 1, an unsure one, stays nearer the mean."""
        if self.scheme.centre:
            prepared = prepared / np.linalg.norm(prepared, axis=1, keepdims=True).clip(1)
            along = prepared @ self._offset
            radius = np.sqrt((along**2 + 1 - self._offset @ self._offset).clip(0)) - along
            prepared = self._offset + radius[:, None] * prepared
        return directions(prepared)

    def protect(self, X: np.ndarray, key_id: str | None = None, probes: bool = False) -> np.ndarray:
        """Templates, or probes, under one key."""
        scheme = copy(self.scheme)  # The matrices that it builds go when it does.
        step = scheme.probe if probes else scheme.transform
        batches = np.split(X, range(self.cost.rows_at_once, len(X), self.cost.rows_at_once))
        return np.concatenate(
            [step(rows, None if key_id is None else [key_id] * len(rows)) for rows in batches]
        )


def directions(estimates: np.ndarray) -> np.ndarray:
    """The rows at length 1. An estimate without a direction is still an attempt."""
    empty = ~estimates.any(axis=1, keepdims=True)
    return unit_rows(np.where(empty, 1, estimates) if empty.any() else estimates)


def _design(scheme: Scheme) -> type[Scheme] | None:
    for design in _BUILT_IN:
        if isinstance(scheme, design) and all(
            name not in vars(scheme)
            and getattr(type(scheme), name, None) is getattr(design, name, None)
            for name in _COMPUTATION
        ):
            return design
    return None
