"""Recognition: the EER and the FNMR at given FMRs, or the two rates of a scheme that decides."""

from dask.delayed import Delayed

from ...metrics import Tally, measure_rates, rates_at
from ...metrics.recognition import ErrorRates
from ...protocol import Pairs, Protocol
from ...system import System
from ..job import Outcome, not_applicable
from ..planner import Plan, guarded
from .linkability import NO_SCORES, distributions

ACCEPTED = 0.5
"""The threshold between the two decisions."""


def graph(plan: Plan) -> Delayed | None:
    if not plan.job.scenario.recognises:
        return None
    exponents = fmr_exponents(plan.design.protocol)
    return guarded(_error_rates, exponents, plan.note)(plan.systems[0], plan.tally)


def fmr_exponents(protocol: Protocol) -> range:
    """FMR 1% and 0.1%; beyond the paper's pairs, every tighter one that the pairs resolve."""
    paper = isinstance(protocol, Pairs) and protocol.kind == "paper"
    return range(2, max(0 if paper else len(str(protocol.n_non_mated)) - 1, 3) + 1)


def _error_rates(exponents: range, note: str, system: System, tally: Tally) -> Outcome:
    decides = system.info.decides
    estimates, replicates = (
        rates_at(tally, ACCEPTED) if decides else measure_rates(tally, exponents)
    )
    outcome = Outcome({metric: e.noting(note) for metric, e in estimates.items()}, replicates)
    if decides:
        names = (f"fnmr_at_fmr_1e-{k}" for k in exponents)
        return outcome | not_applicable(f"{NO_SCORES}; see fmr and fnmr", "eer", *names)
    if estimates["eer"].value is not None:
        fmr, fnmr = ErrorRates(tally.counts).det_points()
        outcome.curves["det"] = {"fmr": fmr.tolist(), "fnmr": fnmr.tolist()}
    return outcome | distributions(tally, ("score", "mated", "non_mated"))
