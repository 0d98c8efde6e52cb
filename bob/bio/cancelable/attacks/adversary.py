"""Someone who has templates and their keys, and wants the embeddings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ..embeddings import Embeddings
from ..errors import InputError, describe
from ..schemes import Scheme
from ..system import System
from .base import Attack, Found
from .knowledge import Knowledge, Leak
from .own import own_attacks
from .registry import BUILT_IN
from .symmetries import directions


class Adversary:
    """Inverts templates. Nothing here takes a victim's embedding.

    Parameters
    ----------
    scheme
        With its key. If it is trained, a copy of it is fitted on ``population``; a
        :class:`~bob.bio.cancelable.system.System` is taken as it is.
    population
        Embeddings of other persons than the victims.
    seed
        For the attacks' draws.
    effort
        How many times their usual work the attacks may do.
    own
        Your subclasses of :class:`Attack`.

    Attributes
    ----------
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

    def __init__(
        self,
        scheme: Scheme | System,
        population: Embeddings,
        seed: int = 0,
        *,
        effort: int = 1,
        own: Sequence[type[Attack]] = (),
    ) -> None:
        self.knowledge = knowledge = Knowledge(scheme, population, seed, effort)
        self.arsenal: dict[str, Attack] = {}
        self.skipped: dict[str, str] = {}
        yours = own_attacks(own)
        self.own = {kind.name for kind in yours}
        needless: set[str] = set()
        for kind in (*BUILT_IN, *yours):
            if kind.name in needless and effort == 1:
                continue
            with self.trying(kind.name):
                attack = kind()
                suits = attack.applies(knowledge)
                if isinstance(suits, str):
                    self.skipped[kind.name] = suits
                elif suits:
                    self.arsenal[kind.name] = attack
                    needless.update(attack.supersedes(knowledge))

    @property
    def attacks(self) -> list[str]:
        """The names of the attacks that can run, the usually strongest first, and yours last."""
        return list(self.arsenal)

    def invert(
        self, leaks: Sequence[Leak], attack: str | None = None, effort: int | None = None
    ) -> np.ndarray:
        """One embedding of length 1 for each victim, from their templates in all the ``leaks``.

        ``attack`` is by default the first of :attr:`attacks`. ``effort`` replaces the number of
        the posterior attack's rounds, the learned attack's draws, or the queries of each climb.
        """
        return next(self.stages(leaks, [len(leaks)], attack, effort)).guesses

    def stages(
        self,
        leaks: Sequence[Leak],
        counts: Sequence[int],
        attack: str | None = None,
        effort: int | None = None,
    ) -> Iterator[Found]:
        """:meth:`invert` for the first few leaks, for each of the ascending ``counts``."""
        if not self.attacks:
            raise InputError(f"No attack can run: {'; '.join(self.skipped.values())}.")
        name = self.attacks[0] if attack is None else attack
        if name not in self.attacks:
            raise InputError(f"attack must be one of {', '.join(self.attacks)}, not {name!r}.")
        leaks = self.knowledge.checked(leaks)
        shape = len(leaks[0].templates), self.knowledge.d
        stages = self.arsenal[name].stages(self.knowledge, leaks, counts, effort)
        return (found._replace(guesses=_checked(found.guesses, shape)) for found in stages)

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        """If a user's attack fails in here, it is skipped, and the other attacks still count."""
        try:
            yield
        except Exception as error:
            if name not in self.own:
                raise
            self.skipped[name] = f"the {title(name)} failed: {describe(error).rstrip('.')}"
            self.arsenal.pop(name, None)

    def blind_guess(self) -> np.ndarray:
        """The best single guess without a template: the population's mean direction."""
        return self.knowledge.blind_guess()

    def share(self) -> float:
        """The share of the usual number of victims that all attacks can afford."""
        return min((attack.share(self.knowledge) for attack in self.arsenal.values()), default=1)


def title(attack: str) -> str:
    """What a note calls an attack."""
    return f"{attack.replace('_', '-')} attack"


def _checked(guesses: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    guesses = np.asarray(guesses)
    if guesses.shape != shape or guesses.dtype.kind not in "iuf" or not np.isfinite(guesses).all():
        raise InputError(
            f"invert() must return finite numbers of shape {shape}, one embedding for "
            f"each victim; it gave {guesses.dtype} of shape {guesses.shape}, or NaN."
        )
    return directions(guesses.astype(float))
