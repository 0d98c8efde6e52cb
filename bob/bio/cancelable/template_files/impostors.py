"""Trying records with other persons' embeddings, before they are stored."""

import numpy as np

from ..embeddings import Embeddings
from ..errors import InputError
from ..metrics import exceeds_rate
from ..protocol import turns
from ..system import System

_PERSONS = 48
_DECIDED_RATE, _SCORED_RATE, _CHANCE = 0.05, 0.5, 1e-3


def require_closed(system: System, data: Embeddings) -> None:
    """Refuse a scheme that accepts strangers, or gives them the owner's own score."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(turns(data.persons) == 0))
    X, own = data.vectors[rows[:_PERSONS]], system.anew()
    scores, pairs = own.match(own.enrol(X, seed=0), own.query(X)), np.triu_indices(len(X), 1)
    needed = 1 if own.info.decides else scores.diagonal()[pairs[0]]
    opened, tried = int((scores[pairs] >= needed).sum()), len(pairs[0])
    if exceeds_rate(opened, tried, _DECIDED_RATE if own.info.decides else _SCORED_RATE, _CHANCE):
        remedy = (
            "Make the scheme stricter"
            if system.scheme.centre
            else "If the embeddings share a large mean, give the scheme centre=true and a "
            "--background; or else make it stricter"
        )
        raise InputError(
            f"These records would open for anyone: {system.scheme.name} takes another person for "
            f"the owner in {opened:,} of {tried:,} tries on {data.name}. {remedy}."
            + " If the rows are of one person, give their subjects."
            * (not data.labelled)
        )
