"""Planning a benchmark, resuming what is finished, and running the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dask.delayed import Delayed

from .. import attacks
from .._runtime.compute import one_thread_each, release_memory
from .._runtime.dask_tasks import execute
from .._runtime.files import PathLike
from ..embeddings import Embeddings
from ..errors import InputError
from ..metrics.paired import FEWEST_KEYS
from ..results import Results
from ..scenarios import NORMAL, PER_SAMPLE, SCENARIOS, STOLEN
from ..schemes import Scheme
from ..schemes.catalogue import Variant, variants
from . import summary
from .candidates import Candidate, candidate
from .criteria import measured
from .design import Design
from .job import Job, Outcome
from .options import Options
from .parts import Parts, part_name, versions
from .planner import Plan, Planner, guarded

type Progress = Callable[[int, int], None]

_LARGE = 2**26
"""Bytes of embeddings. With fewer, taking memory anew would show in the schemes' times."""
_RECORDED_IF_SET = ("trials", "identification", "groups", "split", "bits", "score_leak")


def run_benchmark(
    datasets: Embeddings | Sequence[Embeddings],
    schemes: Iterable[str | type[Scheme] | Variant] = ("paper",),
    options: Options | None = None,
    *,
    client: Any = None,
    parts: PathLike | None = None,
    progress: Progress = lambda done, total: None,
) -> Results:
    """Run the baseline, the schemes and the controls.

    Parameters
    ----------
    schemes
        Classes, or words such as ``"biohash:length=128,256"``. One that raises an error or breaks
        the contract is recorded in the results, and the others finish.
    client
        A Dask client or the name of a Dask scheduler; by default, threads on every core.
    parts
        A folder in which finished jobs are kept, so that a stopped run resumes.
    progress
        Called with the numbers of finished and of all jobs, first with those that were resumed.
    """
    options = options or Options()
    options = replace(options, own_attacks=attacks.own_attacks(options.own_attacks))
    chosen = variants([*schemes, "key-only", *(["reversible"] if options.attacks else [])])
    designs = _designs([datasets] if isinstance(datasets, Embeddings) else datasets, options)
    with one_thread_each():
        examined = [[candidate(variant, design) for variant in chosen] for design in designs]
    store = Parts(None if parts is None else Path(parts))
    results = Results(runs=[_record(designs, options)])
    background = "" if options.background is None else options.background.digest()
    jobs: list[tuple[Job, Candidate | None]] = []
    outcomes: dict[int, Outcome] = {}
    pending, graphs = [], []
    for design, candidates in zip(designs, examined, strict=True):
        planner, info, pairs = Planner(design), summary.dataset_info(design), design.digest()
        results.datasets.append(info)
        for number, (job, own) in enumerate(_jobs(design, candidates), len(jobs)):
            jobs.append((job, own))
            inputs = [info.digest, background, job.attack or pairs]
            name = part_name(job, options, [*inputs, own and (own.digest, own.behaviour)])
            writes_scores = options.scores is not None and not (job.attack or job.spare)
            if own and own.error:
                outcomes[number] = Outcome(error=own.error)
            elif not writes_scores and (saved := store.load(name)):
                outcomes[number] = saved
            else:
                graphs.append(_graph(planner, job))
                pending.append((number, name))

    def finished(index: int, outcome: Outcome) -> None:
        number, name = pending[index]
        store.save(name, outcome)
        outcomes[number] = outcome
        progress(len(outcomes), len(jobs))
        if large:
            release_memory()

    if large := any(design.data.vectors.nbytes > _LARGE for design in designs):
        release_memory()
    progress(len(outcomes), len(jobs))
    with one_thread_each() as threads:
        execute(graphs, client or "threads", finished, threads)
    done = [(job, outcomes[number]) for number, (job, _) in enumerate(jobs)]
    summary.add_outcomes(results, done, {job.label: own.digest for job, own in jobs if own})
    return results


def _designs(datasets: Sequence[Embeddings], options: Options) -> list[Design]:
    names = [data.name for data in datasets]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two data sets are named {name!r}; rename one of the files.")
    # In order of subject, so that the subjects' order in the file moves no figure.
    return [Design(data.by_subject(), options) for data in datasets]


def _jobs(design: Design, candidates: list[Candidate]) -> Iterator[tuple[Job, Candidate | None]]:
    name, options = design.data.name, design.options
    yield Job(name, None, NORMAL, options.seed), None
    if options.score_leak:
        yield Job(name, None, NORMAL, options.seed, attack=True), None
    for own in {own.variant.label: own for own in candidates}.values():
        for seed in range(options.seed, options.seed + options.repeats):
            for scenario in (SCENARIOS[word] for word in dict.fromkeys(options.scenarios)):
                yield Job(name, own.variant, scenario, seed), own
                if options.attacks and scenario in (STOLEN, PER_SAMPLE):
                    yield Job(name, own.variant, scenario, seed, attack=True), own
        if own.ranked and STOLEN.name in options.scenarios:
            for seed in range(options.seed + options.repeats, options.seed + FEWEST_KEYS):
                yield Job(name, own.variant, STOLEN, seed, spare=True), own


def _graph(planner: Planner, job: Job) -> Delayed:
    if not job.attack:
        return measured(Plan(planner, job))
    options = planner.design.options
    settings = {"effort": options.effort, "own": options.own_attacks}
    if job.scenario.recognises:
        settings["score_leak"] = options.score_leak
    return guarded(_attack, job, settings)(planner.data, planner.background)


def _attack(
    job: Job, settings: dict[str, Any], data: Embeddings, background: Embeddings | None
) -> Outcome:
    figures: Any = attacks.inversion_figures if job.scenario.recognises else attacks.linkage_figures
    return Outcome(figures(job.scheme(), data, job.seed, background, **settings))


def _record(designs: list[Design], options: Options) -> dict[str, Any]:
    given = {name: value for name in _RECORDED_IF_SET if (value := getattr(options, name))}
    if options.trials is not None:
        given["trials"] = Path(options.trials).name
    if options.effort != 1:
        given["effort"] = options.effort
    return {
        "command": "",
        "seed": options.seed,
        "pairs": options.pairs,
        "repeats": options.repeats,
        "attacks": options.attacks,
        "datasets": [design.data.name for design in designs],
        "versions": versions(),
    } | given
