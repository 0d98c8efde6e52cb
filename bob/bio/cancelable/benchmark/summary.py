"""From the outcomes of jobs to results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from ..metrics import Estimate
from ..paper.published import SIZES
from ..results import Curve, DatasetInfo, Figure, Results, SchemeInfo, family
from .design import Design
from .differences import Runs, differences
from .job import Job, Outcome


def dataset_info(design: Design) -> DatasetInfo:
    """A data set's counts, and what about it could mislead."""
    data, pairs, notes = design.data, design.protocol, []
    if repeated := data.repeated_rows():
        notes.append(f"{repeated:,} row(s) repeat an earlier row, which distorts the error rates")
    if data.source in SIZES and (expected := SIZES[data.source].samples) != len(data):
        notes.append(
            f"{len(data):,} samples where the paper has {expected:,}, so the published figures "
            "are not comparable"
        )
    sizes = np.bincount(pairs.subjects[pairs.rows])
    share = sizes.max() * (sizes.max() - 1) / 2 / pairs.n_mated
    if design.options.trials is None and share > max(0.25, 2 / np.count_nonzero(sizes)):
        notes.append(f"one subject gives {share:.0%} of the mated pairs, and dominates the rates")
    if design.development is not None:
        sides = (set(data.persons[mask]) for mask in (design.development, design.evaluation))
        if shared := set.intersection(*sides):
            notes.append(f"{len(shared):,} persons are among both development and evaluation rows")
    subjects, persons = (int(labels.max()) + 1 for labels in (pairs.subjects, pairs.persons))
    counts = len(data), data.vectors.shape[1], subjects, pairs.n_mated, pairs.n_non_mated
    return DatasetInfo(data.name, data.source, *counts, data.digest(), notes, persons)


def add_outcomes(
    results: Results, done: Iterable[tuple[Job, Outcome]], digests: dict[str, str]
) -> None:
    """Add the figures, curves and facts of finished jobs, which come in order of seed."""
    by_dataset: dict[str, dict[str, Runs]] = defaultdict(lambda: defaultdict(list))
    for job, outcome in done:
        by_dataset[job.dataset][job.label].append((job, outcome))
    for info in results.datasets:
        schemes = by_dataset[info.name]
        for label, runs in schemes.items():
            first = [(job, outcome) for job, outcome in runs if job.seed == runs[0][0].seed]
            error = next((outcome.error for _, outcome in runs if outcome.error), "")
            results.schemes.append(_scheme_info(first, error, digests.get(label, "")))
            results.figures += _figures(info, label, [run for run in runs if not run[0].spare])
            results.curves += [
                Curve(info.name, label, job.scenario.name, kind, columns)
                for job, outcome in first
                for kind, columns in outcome.curves.items()
            ]
        results.figures += differences(info.name, schemes)


def _scheme_info(runs: Runs, error: str, digest: str) -> SchemeInfo:
    job = runs[0][0]
    return SchemeInfo(
        job.dataset,
        job.label,
        family(job.label),
        {} if job.variant is None else job.variant.parameters,
        max((outcome.template_bits or 0 for _, outcome in runs), default=0) or None,
        {
            own.scenario.name: outcome.seconds
            for own, outcome in runs
            if outcome.seconds is not None
        },
        error,
        digest,
        next((outcome.facts for _, outcome in runs if outcome.facts), {}),
    )


def _figures(info: DatasetInfo, label: str, runs: Runs) -> Iterator[Figure]:
    by_metric = defaultdict(list)
    for job, outcome in runs:
        for group, estimates in {"": outcome.estimates, **outcome.groups}.items():
            for metric, estimate in estimates.items():
                by_metric[job.scenario.name, metric, group].append(estimate)
    for (scenario, metric, group), repeats in by_metric.items():
        mean = _mean(repeats)
        if mean.value is not None and metric.startswith(("eer", "fmr", "fnmr")):
            mean = mean.noting(*info.notes)
        yield Figure(info.name, label, scenario, metric, *mean, group)
        values = [estimate.value for estimate in repeats if estimate.value is not None]
        if len(values) == len(repeats) > 1:
            spread = float(np.std(values, ddof=1))
            yield Figure(info.name, label, scenario, f"{metric}_sd_over_keys", spread, group=group)


def _mean(estimates: list[Estimate]) -> Estimate:
    """Column by column. A figure that one key cannot give is missing, not a mean of the rest."""
    *columns, notes = zip(*estimates, strict=True)
    value, low, high, floor = (None if None in c else float(np.mean(c)) for c in columns)
    return Estimate(value, low, high, floor, " / ".join(dict.fromkeys(filter(None, notes))))
