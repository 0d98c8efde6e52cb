"""The operating thresholds; with a split, those of the development rows and what they give."""

from dask.delayed import Delayed

from ...metrics import Tally, rates_at_development, thresholds
from ...system import System
from ..job import Outcome
from ..planner import Plan, guarded
from .error_rates import fmr_exponents


def graph(plan: Plan) -> Delayed | None:
    if not plan.job.scenario.recognises:
        return None
    exponents, system = fmr_exponents(plan.design.protocol), plan.systems[0]
    if plan.development is None:
        return guarded(_thresholds, exponents)(system, plan.tally)
    return guarded(_applied, exponents)(system, plan.development, plan.tally)


def _thresholds(exponents: range, system: System, tally: Tally) -> Outcome:
    return Outcome() if system.info.decides else Outcome(thresholds(tally, exponents))


def _applied(exponents: range, system: System, development: Tally, evaluation: Tally) -> Outcome:
    if system.info.decides:
        return Outcome()
    found = {
        metric: estimate.noting("set on the development rows")
        for metric, estimate in thresholds(development, exponents).items()
    }
    return Outcome(found | rates_at_development(development, evaluation, exponents))
