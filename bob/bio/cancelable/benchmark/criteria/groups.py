"""Each group's error rates at one threshold, and the gaps between the groups."""

from functools import partial

import numpy as np
from dask.delayed import Delayed

from ...metrics import Tally, group_rates
from ...protocol import Protocol
from ...system import System
from ..job import Outcome
from ..planner import Plan, guarded
from .error_rates import ACCEPTED


def graph(plan: Plan) -> Delayed | None:
    design = plan.design
    if not (design.groups and plan.job.scenario.recognises):
        return None

    def of_group(mask: np.ndarray, protocol: Protocol) -> Protocol:
        return design.evaluated(protocol).among(mask)

    tallies = [plan.tally_of(partial(of_group, mask)) for mask in design.groups.values()]
    return guarded(_groups, list(design.groups))(plan.systems[0], plan.tally, *tallies)


def _groups(names: list[str], system: System, whole: Tally, *tallies: Tally) -> Outcome:
    threshold = ACCEPTED if system.info.decides else None
    gaps, each = group_rates(whole, dict(zip(names, tallies, strict=True)), threshold)
    return Outcome(gaps.estimates, gaps.replicates, each)
