"""What is measured. A criterion is a module with ``graph(plan)``, and a place in the registry.

``graph`` returns a node whose result is an ``Outcome``, or None where it has nothing to say.
"""

from dask.delayed import Delayed

from ..job import Outcome
from ..planner import Plan, guarded
from . import (
    error_rates,
    groups,
    identification,
    information,
    linkability,
    score_file,
    size,
    thresholds,
    trials,
)

CRITERIA = (
    information,  # First, since the templates must wait for a node of its own.
    size,
    error_rates,
    trials,
    identification,
    thresholds,
    groups,
    linkability,
    score_file,
)

PAIRED = (error_rates, groups)
"""Those whose figures have paired differences, which is all that a spare job needs."""


def measured(plan: Plan) -> Delayed:
    """A graph whose result is the outcome of every criterion."""
    nodes = (criterion.graph(plan) for criterion in (PAIRED if plan.job.spare else CRITERIA))
    return guarded(_combine)(*(node for node in nodes if node is not None))


def _combine(*outcomes: Outcome) -> Outcome:
    whole = Outcome()
    for outcome in outcomes:
        whole |= outcome
    return whole
