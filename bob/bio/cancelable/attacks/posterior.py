"""The white-box attack: the mean of the posterior, by expectation propagation.

The prior and each template's channel revise their Gaussian beliefs about the embedding in turn.
"""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from ..metrics.estimate import NotAvailable
from .beliefs import Belief
from .channels import CHANNELS, Channel
from .knowledge import Knowledge, Leak


def posterior(knowledge: Knowledge, leaks: Sequence[Leak]) -> Iterator[np.ndarray]:
    """Estimates from the first leak, the first two, and so on."""
    scheme, d, room = knowledge.scheme, knowledge.d, knowledge.cost.keys_at_once
    if not room:
        raise NotAvailable("the scheme's matrices are too large for the posterior attack")
    kind = CHANNELS[knowledge.design]
    settled = Belief.flat(len(leaks[0].templates), d)
    channels: list[Channel] = []
    for leak in leaks:
        if len(channels) == room:  # The oldest key gives up its matrices, and keeps its say.
            settled = settled.times(channels.pop(0).message)
        channels.append(kind(scheme, scheme.parameters(d, leak.key_id), leak.templates, d))
        for turn in range(kind.rounds):
            channels[turn % len(channels) - 1].update(_belief(knowledge, settled, channels))
        yield _belief(knowledge, settled, channels).mean


def _belief(knowledge: Knowledge, settled: Belief, channels: list[Channel]) -> Belief:
    evidence = reduce(Belief.times, (channel.message for channel in channels), settled)
    return knowledge.prior.given(evidence)
