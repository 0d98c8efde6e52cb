"""Every score in a file for `bob bio metrics`, if the user asks for it."""

from pathlib import Path

from dask.delayed import Delayed

from ... import scoring
from ..._runtime.files import file_name
from ...embeddings import Embeddings
from ...protocol import Protocol
from ...scoring import score_files
from ...system.graph import Protected
from ..job import Outcome
from ..planner import Plan, guarded


def graph(plan: Plan) -> Delayed | None:
    job, folder = plan.job, plan.options.scores
    if folder is None or job.seed != plan.options.seed:
        return None
    name = f"{file_name(job.label)}-{job.scenario.name}.csv"
    path = folder.absolute() / file_name(job.dataset) / name
    score_files.SCORES.claim(path)
    protocols = [plan.design.evaluated(split.protocol) for split in plan.splits]
    return guarded(_write_scores, path, protocols)(plan.planner.data, *plan.protected)


def _write_scores(
    path: Path, protocols: list[Protocol], data: Embeddings, *splits: Protected
) -> Outcome:
    labels = score_files.columns(data.samples, data.subjects)
    scores = (
        block
        for protected, protocol in zip(splits, protocols, strict=True)
        for mated in (True, False)
        for block in scoring.scored(protected.sides(), protocol.blocks(mated))
    )
    score_files.write_scores(path, labels, labels, scores)
    return Outcome()
