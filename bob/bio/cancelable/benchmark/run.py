"""Planning a benchmark, resuming what is finished, and running the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .._runtime.compute import one_thread_each
from .._runtime.dask_tasks import execute
from .._runtime.files import PathLike
from ..embeddings import Embeddings
from ..errors import InputError, describe
from ..keys import Key
from ..results import Results
from ..schemes import Scheme
from ..schemes.catalogue import Variant, variants
from . import summary
from .job import ATTACKED_SCENARIOS, Job, Options, Outcome
from .parts import Parts, part_name, versions
from .planner import Planner

Progress = Callable[[int, int], None]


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
        Classes, or words such as ``"biohash:length=128,256"``. One that raises an error is
        recorded in the results, and the others finish.
    client
        A Dask client or the name of a Dask scheduler; by default, threads on every core.
    parts
        A folder in which finished jobs are kept, so that a stopped run resumes.
    progress
        Called with the numbers of finished and of all jobs, first with those that were resumed.
    """
    options = options or Options()
    given = [datasets] if isinstance(datasets, Embeddings) else datasets
    datasets = [data.by_subject() for data in given]  # So the subjects' order moves no figure.
    chosen = variants([*schemes, "key-only", *(["reversible"] if options.attacks else [])])
    _check(datasets, chosen, options)
    store = Parts(None if parts is None else Path(parts))
    results = Results(runs=[_record(datasets, options)])
    background = "" if options.background is None else options.background.digest()
    jobs: list[Job] = []
    outcomes: dict[int, Outcome] = {}
    pending, graphs = [], []
    for data in datasets:
        planner, digest = Planner(data, options), data.digest()
        results.datasets.append(summary.describe(data, planner.pairs, digest))
        for number, job in enumerate(_jobs(data.name, chosen, options), len(jobs)):
            jobs.append(job)
            try:
                name = part_name(job, options, data, [digest, background])
                saved = store.load(name) if job.attack or options.scores is None else None
                if saved is None:
                    graphs.append(planner.graph(job))
                    pending.append((number, name))
                else:
                    outcomes[number] = saved
            except (Exception, SystemExit) as error:  # A user's scheme has been run by now.
                outcomes[number] = Outcome(error=describe(error))

    def finished(index: int, outcome: Outcome) -> None:
        number, name = pending[index]
        store.save(name, outcome)
        outcomes[number] = outcome
        progress(len(outcomes), len(jobs))

    progress(len(outcomes), len(jobs))
    with one_thread_each() as threads:
        execute(graphs, client or "threads", finished, threads)
    summary.add_outcomes(results, ((job, outcomes[number]) for number, job in enumerate(jobs)))
    return results


def _jobs(dataset: str, chosen: list[Variant], options: Options) -> Iterator[Job]:
    yield Job(dataset, None, "normal", options.seed)
    for variant in chosen:
        for seed in range(options.seed, options.seed + options.repeats):
            for scenario in dict.fromkeys(options.scenarios):
                yield Job(dataset, variant, scenario, seed)
                if options.attacks and scenario in ATTACKED_SCENARIOS:
                    yield Job(dataset, variant, scenario, seed, attack=True)


def _check(datasets: Sequence[Embeddings], chosen: list[Variant], options: Options) -> None:
    """Refuse mistakes before any work is done."""
    key = Key.from_seed(options.seed)
    names = [data.name for data in datasets]
    for data in datasets:
        if names.count(data.name) > 1:
            raise InputError(f"Two data sets are named {data.name!r}; rename one of the files.")
        if len(set(data.persons)) < 2:
            raise InputError(f"{data.name}: there is only one person, so no pair is non-mated.")
        if len(set(data.subjects)) == len(data):
            raise InputError(
                f"{data.name}: no subject has two samples, so no pair is mated. If the wrong "
                "labels were read, name the right ones with --subjects."
            )
        if options.background is not None:
            data.require_others(options.background)
        for variant in chosen:
            if variant.built_in and variant.parameters:
                try:
                    variant.build(key).parameters(data.vectors.shape[1])
                except InputError as error:
                    raise InputError(f"{variant.label} on {data.name}: {error}") from error


def _record(datasets: Sequence[Embeddings], options: Options) -> dict[str, Any]:
    return {
        "command": "",
        "seed": options.seed,
        "pairs": options.pairs,
        "repeats": options.repeats,
        "attacks": options.attacks,
        "datasets": [data.name for data in datasets],
        "versions": versions(),
    }
