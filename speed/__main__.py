"""python -m speed [JOB...]: all jobs take about half an hour on two cores."""

import os

import click
import torch
from threadpoolctl import threadpool_limits

from . import commands, comparison, inversion, protection

JOBS = {
    "fresh-keys": protection.fresh_keys,
    "one-key": protection.one_key,
    "growth": protection.growth,
    "compare": comparison.compare,
    "eer": comparison.eer,
    "inversion": inversion.measure,
    "benchmark": commands.benchmark,
    "workers": commands.workers,
    "scale": commands.scale,
    "pipeline": commands.pipeline,
}


@click.command()
@click.argument("jobs", nargs=-1, type=click.Choice(list(JOBS)))
@click.option("--threads", type=int, default=os.cpu_count(), help="For both sides.")
def main(jobs: tuple[str, ...], threads: int) -> None:
    """Time the package beside its peers, on synthetic data. A ratio above 1 is a win."""
    os.environ["OMP_NUM_THREADS"] = str(threads)
    torch.set_num_threads(threads)
    with threadpool_limits(threads):
        for name in jobs or JOBS:
            click.echo(
                f"\n{name}, {threads} thread(s): {(JOBS[name].__doc__ or '').splitlines()[0]}"
            )
            click.echo(f"{'':64}{'ours (ms)':>14}{'other (ms)':>14}{'ratio':>9}")
            for case, ours, other in JOBS[name]():
                click.echo(f"{case:64}{1e3 * ours:14,.3f}{1e3 * other:14,.3f}{other / ours:9.2f}")


main()
