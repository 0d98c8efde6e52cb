"""Unlinkability by the scheme's own comparator, between samples under keys of their own."""

from dask.delayed import Delayed

from ...metrics import Tally, unlinkability
from ...metrics.estimate import NotAvailable, or_reason
from ...system import System
from ..job import Outcome, not_applicable
from ..planner import Plan, guarded

NO_SCORES = "does not apply: the scheme gives decisions, and no scores"


def graph(plan: Plan) -> Delayed | None:
    if plan.job.scenario.recognises:
        return None
    return guarded(_linkability, plan.note)(plan.systems[0], plan.tally)


def distributions(tally: Tally, columns: tuple[str, ...]) -> Outcome:
    """The curve of the two kinds of score, if there are enough of them."""
    try:
        found = unlinkability.distributions(tally.counts)
    except NotAvailable:
        return Outcome()
    return Outcome(curves={"scores": {name: getattr(found, name).tolist() for name in columns}})


def _linkability(note: str, system: System, tally: Tally) -> Outcome:
    if system.info.decides:
        return not_applicable(NO_SCORES, "d_sys", "maximal_linkability")
    estimates = {
        "d_sys": or_reason(lambda: unlinkability.d_sys_of(tally)),
        "maximal_linkability": or_reason(lambda: unlinkability.maximal_linkability_of(tally)),
    }
    notes = note, "compared with the reference's key" if system.info.keyed else ""
    outcome = Outcome({metric: estimate.noting(*notes) for metric, estimate in estimates.items()})
    return outcome | distributions(tally, ("score", "mated", "non_mated", "d"))
