"""Someone who has templates and their keys, and wants the embeddings."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..embeddings import Embeddings
from ..errors import InputError
from ..schemes import Scheme
from . import back_projection
from .channels import CHANNELS
from .knowledge import Knowledge, Leak
from .learned import learned
from .posterior import posterior

_MAX_WORK = 2**40


class Adversary:
    """Inverts templates. Nothing here takes a victim's embedding.

    Parameters
    ----------
    scheme
        With its key. If it centres, a copy of it is fitted on ``population``.
    population
        Embeddings of other persons than the victims.
    seed
        For the draws of the learned attack.

    Attributes
    ----------
    attacks
        The names of the attacks that can run, the usually strongest first.
    skipped
        For each attack that suits the scheme but cannot run, the reason.

    Examples
    --------
    >>> from bob.bio.cancelable import BioHash, Key
    >>> X = np.random.default_rng(0).normal(size=(201, 32))
    >>> scheme = BioHash(Key.from_seed(0), length=256)
    >>> adversary = Adversary(scheme, Embeddings.create("others", X[1:], range(200)))
    >>> guess = adversary.invert([Leak(scheme.transform(X[:1]))])
    >>> bool(guess[0] @ X[0] > 0.95 * np.linalg.norm(X[0]))
    True
    """

    def __init__(self, scheme: Scheme, population: Embeddings, seed: int = 0) -> None:
        self.knowledge = knowledge = Knowledge(scheme, population, seed)
        affordable = {}
        if knowledge.design in CHANNELS:
            affordable["posterior"] = knowledge.cost.keys_at_once > 0
        if knowledge.design in back_projection.DESIGNS:
            affordable["back_projection"] = knowledge.cost.row * knowledge.d <= _MAX_WORK
        self.attacks = [name for name in affordable if affordable[name]] + ["learned"]
        self.skipped = {
            name: f"the scheme is too large for the {title(name)}"
            for name in affordable
            if not affordable[name]
        }

    def invert(
        self, leaks: Sequence[Leak], attack: str | None = None, effort: int | None = None
    ) -> np.ndarray:
        """One embedding of length 1 for each victim, from their templates in all the ``leaks``.

        ``attack`` is by default the first of :attr:`attacks`. ``effort`` replaces the default
        number of rounds of the posterior attack, or of draws of the learned one.
        """
        attack = self.attacks[0] if attack is None else attack
        return next(self.stages(leaks, [len(leaks)], attack, effort))

    def stages(
        self, leaks: Sequence[Leak], counts: Sequence[int], attack: str, effort: int | None = None
    ) -> Iterator[np.ndarray]:
        """:meth:`invert` for the first few leaks, for each of the ascending ``counts``."""
        if attack not in self.attacks:
            raise InputError(f"attack must be one of {', '.join(self.attacks)}, not {attack!r}.")
        knowledge, leaks = self.knowledge, self.knowledge.checked(leaks)
        if attack == "learned":
            estimates = (learned(knowledge, leaks[:count], effort) for count in counts)
        else:
            steps = (
                posterior(knowledge, leaks, effort)
                if attack == "posterior"
                else back_projection.back_projection(knowledge, leaks)
            )
            estimates = (estimate for count, estimate in enumerate(steps, 1) if count in counts)
        return map(knowledge.embeddings, estimates)

    def blind_guess(self) -> np.ndarray:
        """The best single guess without a template: the population's mean direction."""
        return self.knowledge.embeddings(self.knowledge.prior.mean[None])

    def mirrored(self, guesses: np.ndarray) -> np.ndarray:
        """The other embedding with the same template, for a scheme that is blind to the sign."""
        return self.knowledge.embeddings(-self.knowledge.prepared(guesses))


def title(attack: str) -> str:
    """What a note calls an attack."""
    return f"{attack.replace('_', '-')} attack"
