"""What trial lists are reported by: minDCF, and accuracy over folds where they have them."""

from typing import Any

import numpy as np
from dask.delayed import Delayed

from ... import scoring
from ...metrics import Tally
from ...metrics.detection_cost import detection_costs, fold_accuracy, held_out_decisions
from ...metrics.estimate import or_reason
from ...protocol.trials import Trials
from ...system import System
from ...system.graph import Protected
from ..job import Outcome, not_applicable
from ..planner import Plan, guarded
from .error_rates import ACCEPTED


def graph(plan: Plan) -> Delayed | None:
    protocol = plan.design.protocol
    if not (isinstance(protocol, Trials) and plan.job.scenario.recognises):
        return None
    costs = guarded(_costs, plan.note)(plan.systems[0], plan.tally)
    if protocol.folds is None:
        return costs
    lists = [plan.design.evaluated(split.protocol) for split in plan.splits]
    return guarded(_with_folds, lists, plan.note)(costs, *plan.protected)


def _costs(note: str, system: System, tally: Tally) -> Outcome:
    notes = note, "of its decisions, or of accepting nobody" if system.info.decides else ""
    return Outcome({metric: e.noting(*notes) for metric, e in detection_costs(tally).items()})


def _with_folds(lists: list[Any], note: str, costs: Outcome, *splits: Protected) -> Outcome:
    blocks = (
        scored
        for protected, trials in zip(splits, lists, strict=True)
        for mated in (False, True)
        for scored in scoring.scored(protected.sides(), trials.blocks(mated))
    )
    pairs = scoring.Scored(*map(np.concatenate, zip(*blocks, strict=True)))
    mated, folds = (
        np.concatenate([getattr(own, name) for own in lists]) for name in ("mated", "folds")
    )
    if (folds == folds[0]).all():
        return costs | not_applicable("the evaluation rows have only one fold", "fold_accuracy")
    accepted = pairs.scores >= ACCEPTED
    if not splits[0].system.info.decides:
        accepted = held_out_decisions(pairs.scores, mated, folds)
    decisions = scoring.tally_of_decisions(pairs._replace(scores=accepted), mated, lists[0].persons)
    estimate = or_reason(lambda: fold_accuracy(accepted == mated, folds, decisions))
    return costs | Outcome({"fold_accuracy": estimate.noting(note)})
