"""Irreversibility as the paper measures it: mutual information."""

import numpy as np
from dask.delayed import Delayed

from ...embeddings import Embeddings
from ...metrics import irreversibility
from ...metrics.estimate import or_reason
from ...system.graph import Protected
from ...system.records import arrays_of
from ..job import Outcome, not_applicable
from ..planner import Plan, guarded

_METRIC = "mutual_information"


def graph(plan: Plan) -> Delayed | None:
    if plan.scheme is None or not plan.job.scenario.recognises:
        return None
    data = plan.planner.data
    reduced = plan.planner.shared("reduced", lambda: guarded(_reduce)(data))
    plan.awaited.append(reduced)
    return guarded(_information)(reduced, data, *plan.protected)


def _reduce(data: Embeddings) -> irreversibility.Reduced:
    return irreversibility.reduce_embeddings(data.vectors)


def _information(reduced: irreversibility.Reduced, data: Embeddings, *splits: Protected) -> Outcome:
    system, rows, records = splits[0][:3]
    if system.info.decides:
        return not_applicable("does not apply to helper data and a hash", _METRIC)
    templates, note = records.values, ""
    if len(splits) > 1 and system.scheme.writes("fit"):
        # Two fitted states may give unrelated templates, whose mixture would seem to leak less.
        data, templates, note = data.take(rows), templates[rows], "on one split's persons"
        reduced = _reduce(data)
    elif len(splits) > 1:
        templates = templates.copy()
        for split in splits[1:]:
            templates[split.rows] = split.references.values[split.rows]
    if templates.dtype.names:
        templates = np.hstack([a.reshape(len(a), -1) for a in arrays_of(templates)])
    arguments = reduced, templates, data.subjects
    estimate = or_reason(lambda: irreversibility.mutual_information_of(*arguments))
    return Outcome({_METRIC: estimate.noting(note)})
