"""What every attack on templates offers."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .knowledge import Knowledge, Leak


class Found(NamedTuple):
    """An embedding for each victim. If those are averages, ``fittest`` reproduce the templates."""

    guesses: np.ndarray
    fittest: np.ndarray | None = None


class Attack:
    """A way to recover embeddings from templates. Subclasses write :meth:`invert`.

    Attributes
    ----------
    name
        Its figure is ``inversion_cosine_NAME``; by default the class name in lower case with
        underscores.
    """

    name: ClassVar[str] = "attack"

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    def applies(self, knowledge: Knowledge) -> bool | str:
        """Whether the attack suits the scheme, or the reason why it does but must be skipped."""
        return True

    def invert(self, knowledge: Knowledge, leaks: Sequence[Leak]) -> np.ndarray:
        """One embedding for each victim, from their templates in all the ``leaks``."""
        raise NotImplementedError(f"{type(self).__name__} must define invert(knowledge, leaks).")

    def stages(
        self,
        knowledge: Knowledge,
        leaks: Sequence[Leak],
        counts: Sequence[int],
        steps: int | None = None,
    ) -> Iterator[Found]:
        """:meth:`invert` for the first few leaks, for each of the ascending ``counts``.

        ``steps`` replaces the attack's usual number of rounds, draws or queries.
        """
        return (Found(self.invert(knowledge, leaks[:count])) for count in counts)

    def supersedes(self, knowledge: Knowledge) -> tuple[str, ...]:
        """The names of later attacks that need not run beside this one, at the usual effort."""
        return ()

    def share(self, knowledge: Knowledge) -> float:
        """The share of the usual number of victims that the attack can afford."""
        return 1.0

    def brief_steps(self, knowledge: Knowledge) -> int | None:
        """The ``steps`` for when every template has a key of its own, if not the usual ones."""
        return None

    def tries(self, knowledge: Knowledge, leak: Leak) -> np.ndarray | None:
        """For an attack that guesses: how many candidates open each record; infinity if none."""
        return None


class StagedAttack(Attack):
    """An attack that writes :meth:`stages`, to build on what fewer leaks gave."""

    def invert(self, knowledge: Knowledge, leaks: Sequence[Leak]) -> np.ndarray:
        return next(self.stages(knowledge, leaks, [len(leaks)])).guesses
