"""python -m speed [JOB...]: all jobs take about half an hour on two cores."""

import os
from importlib import import_module

import click
from threadpoolctl import threadpool_limits

# The jobs in `commands` need neither torch nor faiss.
JOBS = {
    "fresh-keys": "protection.fresh_keys",
    "one-key": "protection.one_key",
    "growth": "protection.growth",
    "compare": "comparison.compare",
    "eer": "comparison.eer",
    "inversion": "inversion.measure",
    "search": "search.measure",
    "more-schemes": "more_schemes.fresh_keys",
    "commitment": "more_schemes.commitment",
    "store-search": "store.search",
    "store-subjects": "store.subjects",
    "store-enrolment": "store.enrolment",
    "trials": "protocols.trials",
    "identification": "protocols.identification",
    "extract": "extraction.extract",
    "iris": "iris.segment",
    "benchmark": "commands.benchmark",
    "workers": "commands.workers",
    "scale": "commands.scale",
    "pipeline": "commands.pipeline",
}


@click.command()
@click.argument("jobs", nargs=-1, type=click.Choice(list(JOBS)))
@click.option("--threads", type=int, default=os.cpu_count(), help="For both sides.")
def main(jobs: tuple[str, ...], threads: int) -> None:
    """Time the package beside its peers, on synthetic data. A ratio above 1 is a win."""
    os.environ["OMP_NUM_THREADS"] = str(threads)
    for name in jobs or JOBS:
        module, function = JOBS[name].split(".")
        job = getattr(import_module(f".{module}", __package__), function)
        click.echo(f"\n{name}, {threads} thread(s): {job.__doc__.splitlines()[0]}")
        click.echo(f"{'':64}{'ours (ms)':>16}{'other (ms)':>16}{'ratio':>9}")
        with threadpool_limits(threads):
            for case, ours, other in job():
                click.echo(f"{case:64}{1e3 * ours:16,.3f}{1e3 * other:16,.3f}{other / ours:9.2f}")


if __name__ == "__main__":
    main()
