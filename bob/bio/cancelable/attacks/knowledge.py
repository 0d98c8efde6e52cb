"""All that an adversary has. No victim's embedding is part of it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._runtime.compute import one_thread_each
from ..embeddings import Embeddings
from ..errors import InputError
from ..protocol import codes
from ..schemes import Scheme
from ..schemes.inputs import unit_rows, whole
from ..system import System
from .costs import Cost
from .designs import design_of
from .oracle import ROWS_AT_ONCE, Oracle
from .prior import Prior, excess_mean, with_marginals
from .readings import Reading, best_reading
from .symmetries import Symmetry, centred, symmetries, uncentred

MAX_EFFORT = 100
VICTIMS_SECRETS = 2
"""The referee enrols victims with these ``secrets``, and no attack does."""

_TRIED_ROWS = 128
_FEW_ROWS = 16


class Leak(NamedTuple):
    """One template for each victim, and the ID of the key that all of them are under."""

    templates: np.ndarray
    key_id: str | None = None


class Knowledge:
    """A scheme with its key, and embeddings of other persons, on which a trained one is fitted.

    Attributes
    ----------
    system, scheme
        The fitted system, and its scheme.
    population
        The other persons' embeddings.
    d
        Features in an embedding.
    effort
        How many times its usual work an attack may do.
    """

    def __init__(
        self, scheme: Scheme | System, population: Embeddings, seed: int, effort: int = 1
    ) -> None:
        self.population, self.seed = population, seed
        self.effort = whole("effort", effort, 1, MAX_EFFORT)
        self.d = d = population.vectors.shape[1]
        self.system = scheme if isinstance(scheme, System) else System.fit(scheme, population, d)
        self.scheme = self.system.scheme
        self.cost = Cost.of(self.system)
        self._centre = self.scheme.mean_ if self.scheme.centre else np.zeros(d, np.float32)
        self._form = self.under(None).enrol(population.vectors[:1])
        self._draws = np.empty((0, d), np.float32)

    def under(self, key_id: str | None, secrets: int = 0) -> Oracle:
        """The system under a key ID, with ``enrol(X)`` and ``scores(templates, X)``.

        A randomised scheme draws other values for each number of ``secrets``.
        """
        rows = min(ROWS_AT_ONCE, self.cost.rows_at_once)
        return Oracle(self.system, key_id, [self.seed, secrets], rows)

    def rng(self, *purpose: int) -> np.random.Generator:
        """Random numbers that depend on the seed and on ``purpose`` alone."""
        return np.random.default_rng([self.seed, *purpose])

    def samples(self, count: int, *purpose: int) -> np.ndarray:
        """Made-up embeddings like the population's; other ones for each ``purpose``."""
        return self.embeddings(self._like_population(count, self.rng(4, *purpose)))

    @cached_property
    def strangers(self) -> np.ndarray:
        """A few :meth:`samples`."""
        return self.samples(min(_TRIED_ROWS, self.cost.rows_at_once // 2), 2)

    @cached_property
    def prior(self) -> Prior:
        """The distribution of other persons' prepared rows."""
        X, persons = unit_rows(self.population.vectors), codes(self.population.persons)
        if not persons.any():
            raise InputError("The adversary's population must hold at least two persons.")
        with (
            one_thread_each()
        ):  # A search magnifies the last bit, which varies with BLAS's threads.
            return Prior.fit(unit_rows(X - excess_mean(X, persons) - self._centre), persons)

    @cached_property
    def design(self) -> Scheme | None:
        """A scheme of a built-in class that computes what this one does, if there is one."""
        return design_of(self.system, self.population.vectors[:_FEW_ROWS])

    @cached_property
    def reading(self) -> Reading:
        """How best to tell that an embedding is near a template."""
        with one_thread_each():
            known = self.samples(len(self.strangers), 1)
            return best_reading(self.under(None), known, self.strangers)

    @cached_property
    def symmetries(self) -> list[Symmetry]:
        """Maps to other embeddings that have the same templates."""
        centres = [self._centre]
        if self.scheme.writes("fit"):  # It may well centre.
            centres.append(unit_rows(self.population.vectors).mean(axis=0))
        return symmetries(self.reading, self.samples(_FEW_ROWS, 1), centres)

    @property
    def sign_blind(self) -> bool:
        """Whether a prepared row and its negative give the same template."""
        return any((symmetry.signs < 0).all() for symmetry in self.symmetries)

    def twins(self, X: np.ndarray) -> np.ndarray:
        """The embeddings, then all that the scheme cannot tell from them, along a first axis."""
        return np.array([X, *(symmetry(X) for symmetry in self.symmetries)])

    def checked(self, leaks: Sequence[Leak]) -> list[Leak]:
        """Copies of the leaks, if they hold the scheme's templates for one set of victims."""
        arrays = [Leak(np.array(templates), key_id) for templates, key_id in leaks]
        forms = {(leak.templates.shape, leak.templates.dtype.names) for leak in arrays}
        shape, names = self._form.shape[1:], self._form.dtype.names
        if len(forms) != 1 or any(
            own[1:] != shape or not own or 0 in own or fields != names for own, fields in forms
        ):
            form = f"the arrays {', '.join(names)}" if names else f"{shape[0]} symbols"
            raise InputError(
                f"Every leak must have a template of {form} for each victim; "
                f"their shapes are {sorted(own for own, _ in forms)}."
            )
        return arrays

    def draws(self, count: int) -> np.ndarray:
        """Seeded prepared rows like the population's."""
        draws = self._draws
        if len(draws) != count:
            self._draws = draws = self._like_population(count, self.rng(3))
        return draws

    def prepared(self, X: np.ndarray) -> np.ndarray:
        """Embeddings as the rows that the scheme is applied to: centred, if it centres."""
        return centred(X, self._centre)

    def embeddings(self, prepared: np.ndarray) -> np.ndarray:
        """Undo :meth:`prepared`. A row shorter than 1, an unsure one, stays nearer the mean."""
        return uncentred(prepared, self._centre)

    def blind_guess(self) -> np.ndarray:
        """The best single guess without a template: the population's mean direction."""
        return self.embeddings(self.prior.mean[None])

    @one_thread_each()
    def _like_population(self, count: int, rng: np.random.Generator) -> np.ndarray:
        draws = unit_rows(self.prior.draws(count, rng))
        if self.population.vectors.min() >= 0:  # A Gaussian would get many signs wrong.
            real = unit_rows(self.population.vectors)
            draws = self.prepared(with_marginals(self.embeddings(draws), real))
        return draws
