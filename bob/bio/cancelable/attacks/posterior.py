"""The white-box attack: the mean of the posterior, by expectation propagation.

The prior and each template's channel revise their Gaussian beliefs about the embedding in turn.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from .base import Found, StagedAttack
from .beliefs import Belief
from .channels import CHANNELS, Channel
from .knowledge import Knowledge, Leak


class Posterior(StagedAttack):
    """For schemes that compute what one of the paper's does."""

    def supersedes(self, knowledge: Knowledge) -> tuple[str, ...]:
        return ("search",)

    def applies(self, knowledge: Knowledge) -> bool | str:
        if type(knowledge.design) not in CHANNELS:
            return False
        return knowledge.cost.keys_at_once > 0 or "the scheme is too large for the posterior attack"

    def stages(
        self,
        knowledge: Knowledge,
        leaks: Sequence[Leak],
        counts: Sequence[int],
        steps: int | None = None,
    ) -> Iterator[Found]:
        evidence = _Evidence(knowledge, len(leaks[0].templates))
        for count, leak in enumerate(leaks, 1):
            evidence.add(leak, steps)
            if count in counts:
                rows = evidence.preimages()
                fittest = None if rows is None else knowledge.embeddings(rows)
                yield Found(knowledge.embeddings(evidence.belief().mean), fittest)


class _Evidence:
    def __init__(self, knowledge: Knowledge, rows: int) -> None:
        assert knowledge.design is not None
        self._knowledge, self._design = knowledge, knowledge.design
        self._channels: list[Channel] = []
        self._settled = Belief.flat(rows, knowledge.d)

    def add(self, leak: Leak, rounds: int | None) -> None:
        """Take in a leak, and revise the earlier ones in its light."""
        parameters = self._design.parameters(self._knowledge.d, leak.key_id)
        if not (self._channels and self._channels[-1].absorb(parameters, leak.templates)):
            self._open_channel(parameters, leak.templates)
        *earlier, new = self._channels
        for turn in range(rounds or new.rounds * self._knowledge.effort):
            new.update(self.belief())
            if earlier:
                earlier[turn % len(earlier)].update(self.belief())
            if self._knowledge.sign_blind:
                self._choose_signs()

    def belief(self) -> Belief:
        return self._knowledge.prior.given(self._total())

    def preimages(self) -> np.ndarray | None:
        return self._channels[0].preimages()

    def _open_channel(self, parameters: Any, templates: np.ndarray) -> None:
        knowledge = self._knowledge
        if len(self._channels) == knowledge.cost.keys_at_once:
            # The oldest key's matrices go, and its message stays as it is.
            self._settled = self._settled.times(self._channels.pop(0).message)
        kind = CHANNELS[type(self._design)]
        self._channels.append(kind(self._design, parameters, templates, knowledge.d))

    def _total(self) -> Belief:
        return reduce(Belief.times, (channel.message for channel in self._channels), self._settled)

    def _choose_signs(self) -> None:
        """Of x and -x, which the templates cannot tell apart, keep what the prior prefers."""
        signs = self._knowledge.prior.likelier_signs(self._total())
        self._settled = self._settled.signed(signs)
        for channel in self._channels:
            channel.message = channel.message.signed(signs)
