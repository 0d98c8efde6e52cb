"""From the outcomes of jobs to results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from ..embeddings import Embeddings
from ..metrics import Estimate
from ..paper.published import SIZES
from ..protocol import Pairs
from ..results import Curve, DatasetInfo, Figure, Results, SchemeInfo, family
from .job import Job, Outcome


def describe(data: Embeddings, pairs: Pairs, digest: str) -> DatasetInfo:
    """A data set's counts, and what about it could mislead."""
    notes = []
    sizes = np.bincount(pairs.subjects)
    if repeated := data.repeated_rows():
        notes.append(f"{repeated:,} row(s) repeat an earlier row, which distorts the error rates")
    if data.source in SIZES and (expected := SIZES[data.source].samples) != len(data):
        notes.append(
            f"{len(data):,} samples where the paper has {expected:,}, so the published figures "
            "are not comparable"
        )
    share = sizes.max() * (sizes.max() - 1) / 2 / pairs.n_mated
    if share > max(0.25, 2 / len(sizes)):
        notes.append(f"one subject gives {share:.0%} of the mated pairs, and dominates the rates")
    counts = len(data), data.vectors.shape[1], pairs.n_subjects, pairs.n_mated, pairs.n_non_mated
    return DatasetInfo(data.name, data.source, *counts, digest, notes)


def add_outcomes(results: Results, done: Iterable[tuple[Job, Outcome]]) -> None:
    """Add the figures, curves and facts of finished jobs, which come in order of seed."""
    by_scheme = defaultdict(list)
    for job, outcome in done:
        by_scheme[job.dataset, job.label].append((job, outcome))
    for (dataset, label), runs in by_scheme.items():
        first = [(job, outcome) for job, outcome in runs if job.seed == runs[0][0].seed]
        results.schemes.append(_scheme_info(first, next((o.error for _, o in runs if o.error), "")))
        caveats = next(info.notes for info in results.datasets if info.name == dataset)
        results.figures += _figures(dataset, label, runs, caveats)
        results.curves += [
            Curve(dataset, label, job.scenario, kind, columns)
            for job, outcome in first
            for kind, columns in outcome.curves.items()
        ]


def _scheme_info(runs: list[tuple[Job, Outcome]], error: str) -> SchemeInfo:
    job = runs[0][0]
    parameters = {} if job.variant is None else job.variant.parameters
    bits = max((outcome.template_bits or 0 for _, outcome in runs), default=0) or None
    seconds = {j.scenario: outcome.seconds for j, outcome in runs if outcome.seconds is not None}
    return SchemeInfo(job.dataset, job.label, family(job.label), parameters, bits, seconds, error)


def _figures(
    dataset: str, label: str, runs: list[tuple[Job, Outcome]], caveats: list[str]
) -> Iterator[Figure]:
    by_metric = defaultdict(list)
    for job, outcome in runs:
        for metric, estimate in outcome.estimates.items():
            by_metric[job.scenario, metric].append(estimate)
    for (scenario, metric), estimates in by_metric.items():
        mean = _mean(estimates)
        if mean.value is not None and metric.startswith(("eer", "fnmr")):
            mean = mean.noting(*caveats)
        yield Figure(dataset, label, scenario, metric, *mean)
        values = [estimate.value for estimate in estimates if estimate.value is not None]
        if len(values) == len(estimates) > 1:
            spread = float(np.std(values, ddof=1))
            yield Figure(dataset, label, scenario, f"{metric}_sd_over_keys", spread)


def _mean(estimates: list[Estimate]) -> Estimate:
    """Column by column. A figure that one key cannot give is missing, not a mean of the rest."""
    *columns, notes = zip(*estimates, strict=True)
    value, low, high, floor = (None if None in c else float(np.mean(c)) for c in columns)
    return Estimate(value, low, high, floor, " / ".join(dict.fromkeys(filter(None, notes))))
