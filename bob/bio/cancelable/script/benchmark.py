"""`cancelable benchmark`."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from .clients import client_option, open_client
from .reading import for_background, reader_options

_EXAMPLES = """\b
Examples:
  cancelable benchmark -o results
  cancelable benchmark synthetic-small -s biohash:length=64,128 --no-attacks -o sweep
"""


def _read_config(ctx: click.Context, _option: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    from ..schemes.catalogue import run_file

    names = run_file(path)
    settings = {option.name: option for option in ctx.command.params if option.name in names}
    if not settings:
        raise InputError(f"{path} sets no option; it may set data, schemes, seed and so on.")
    ctx.default_map = {}
    for name, option in settings.items():
        value, many = names[name], option.multiple or option.nargs == -1
        ctx.default_map[name] = [value] if many and not isinstance(value, list | tuple) else value


@click.command(epilog=_EXAMPLES)
@click.argument("data", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    show_default=True,
    help="The folder for the results. A stopped run resumes from it.",
)
@click.option(
    "-s",
    "--scheme",
    "schemes",
    metavar="SCHEME",
    type=click.UNPROCESSED,  # A config file may give classes.
    multiple=True,
    default=["paper"],
    help="A name such as biohash, paper (its six schemes, the default), all, or your FILE.py, with "
    "any :PARAMETER=VALUE,VALUE after it. May be repeated.",
)
@click.option(
    "--scenario",
    "scenarios",
    type=click.Choice(["normal", "stolen", "per-sample"]),
    multiple=True,
    default=["normal", "stolen", "per-sample"],
    help="Run only this scenario. May be repeated.",
)
@click.option(
    "--pairs",
    type=click.Choice(["paper", "all"]),
    default="paper",
    show_default=True,
    help="Non-mated pairs join each subject's first sample, as in the paper, or all samples.",
)
@click.option(
    "--trials",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Score the pairs of this list: VoxCeleb's, Kaldi's, LFW's or a table.",
)
@click.option("--identification", is_flag=True, help="Also search a gallery: rank 1, CMC and FNIR.")
@click.option("--groups", metavar="COLUMN", help="Also give each group's rates at one threshold.")
@click.option(
    "--split", metavar="COLUMN", help="Set thresholds on dev rows, and test on eval rows."
)
@click.option("--bits", type=int, help="Bring every scheme to this stored size, or the nearest.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Gives the key.")
@click.option("--repeats", type=int, default=1, help="Average over so many keys, with the spread.")
@click.option("--attacks/--no-attacks", default=True, help="Invert and link templates (default).")
@click.option(
    "--attack",
    "own_attacks",
    metavar="FILE.py",
    type=click.UNPROCESSED,
    multiple=True,
    help="An attack of your own, or its registered name. May be repeated.",
)
@click.option(
    "--effort", type=int, default=1, help="Multiply the attacks' budgets, for a final run."
)
@click.option("--score-leak", is_flag=True, help="Also attack with nothing but the scores.")
@click.option(
    "--background",
    metavar="DATA",
    help="Embeddings of other persons, to train schemes on and as the adversary's population.",
)
@click.option("--write-scores", is_flag=True, help="Also write score files for `bob bio metrics`.")
@click.option("--tables", is_flag=True, help="Print every table, the paper's too.")
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    is_eager=True,
    expose_value=False,
    callback=_read_config,
    help="A Python file that sets options as variables: data, schemes, scenarios, seed, ...",
)
@client_option
@reader_options
def benchmark(
    data: tuple[str, ...],
    output: Path,
    schemes: tuple[Any, ...],
    background: str | None,
    write_scores: bool,
    tables: bool,
    dask_client: Any,
    reading: dict[str, Any],
    **settings: Any,
) -> None:
    """Measure recognition, unlinkability and irreversibility on labelled embeddings.

    DATA are files or folders of embeddings, or synthetic-face, synthetic-voice, synthetic-vein
    and synthetic-iris. Without DATA, a small synthetic population is used. The unprotected
    baseline and the controls always run.
    """
    from ..benchmark import Options, run_benchmark
    from ..report import answer, text_tables, write_report
    from ..schemes.catalogue import variants
    from .data import read_data
    from .results_folder import results_folder

    chosen = variants(schemes)
    inputs = [*data, background, reading.get("labels"), settings["trials"]]
    with results_folder(output, inputs, write_scores):
        kind = None if settings["trials"] or settings["split"] else settings["pairs"]
        names = data or ["synthetic-small"]
        # Sorted here, so that the rows are not also held in the file's order.
        datasets = [read_data(name, reading, kind).by_subject() for name in names]
        others = background and read_data(background, for_background(reading), None)
        scores = output / "scores" if write_scores else None
        settings["encoding"] = reading.get("encoding", Options.encoding)
        options = Options(background=others or None, scores=scores, **settings)
        with open_client(dask_client) as client, _Progress() as progress:
            results = run_benchmark(
                datasets, chosen, options, client=client, parts=output / "parts", progress=progress
            )
        results.runs[0]["command"] = shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])
        results.save(output)
        page = write_report(results, output)
    if tables:
        click.echo(f"{text_tables(results)}\n")
    click.echo(f"{answer(results)}\n\nThe report is {page}")
    failed = [f"{s.scheme} failed on {s.dataset}: {s.error}" for s in results.schemes if s.error]
    if failed:
        raise click.ClickException("\n".join(failed))


class _Progress:
    """A bar on a terminal, and an occasional line in a log."""

    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        from tqdm import tqdm

        if self._bar is None:
            if done:
                click.echo(f"Resuming: {done} of {total} jobs need no work.")
            interval = 0.1 if sys.stderr.isatty() else 10
            self._bar = tqdm(
                total=total, initial=done, unit="job", mininterval=interval, smoothing=0
            )
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> _Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
