"""`cancelable unlinkability`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError

if TYPE_CHECKING:
    import numpy as np

_EXAMPLE = """\b
Example:
  cancelable benchmark -s biohash --no-attacks --write-scores -o results
  cancelable unlinkability results/scores/synthetic-small/biohash-per-sample.csv"""

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(epilog=_EXAMPLE)
@click.argument("scores", nargs=-1, type=_FILE)
@click.option("--mated", type=_FILE, help="A list of mated scores, in place of SCORES.")
@click.option("--non-mated", type=_FILE, help="A list of non-mated scores, in place of SCORES.")
@click.option(
    "--omega",
    type=float,
    default=1.0,
    show_default=True,
    help="The prior ratio of mated to non-mated pairs, for D(s) and D_sys.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="unlinkability.pdf",
    show_default=True,
    help="The plot of D(s): a .pdf, .png or .svg file.",
)
@click.option("--encoding", metavar="NAME", default="utf-8-sig", help="Of files not in UTF-8.")
def unlinkability(
    scores: tuple[Path, ...],
    mated: Path | None,
    non_mated: Path | None,
    omega: float,
    output: Path,
    encoding: str,
) -> None:
    """Measure how well scores link templates.

    SCORES are Bob score files, CSV or in four or five columns, from a run in which every sample
    has its own key (per-sample-keys). Several files are pooled. NaN scores are failures to
    acquire, which are counted and left out.
    """
    from ..measures import measure
    from ..metrics import Counts
    from ..metrics.unlinkability import d_sys_of, distributions, maximal_linkability_of
    from ..report.distributions import PLOT, Panel, save_distributions

    if output.suffix.lower() not in (".pdf", ".png", ".svg"):
        raise InputError(f"The plot {output} must be a .pdf, .png or .svg file.")
    PLOT.claim(output, [*scores, mated, non_mated])
    counts = Counts.of(*_acquired(*_read(scores, mated, non_mated, encoding)))
    d_sys = d_sys_of(counts, omega)
    maximal = maximal_linkability_of(counts)
    click.echo(measure("d_sys").line(d_sys.value, d_sys.floor, d_sys.note))
    click.echo(measure("maximal_linkability").line(maximal.value, maximal.floor, maximal.note))
    click.echo("Lower is better. The floor is what two samples of one distribution would score.")
    names = ", ".join(path.name for path in (*scores, mated, non_mated) if path)
    columns = distributions(counts, omega)._asdict()
    save_distributions(output, f"D(s): {names}", Panel("", columns, d_sys.value, d_sys.floor))
    click.echo(f"The plot is {output}")


def _read(
    files: tuple[Path, ...], mated: Path | None, non_mated: Path | None, encoding: str
) -> list[np.ndarray]:
    import numpy as np

    from ..readers import read_score_list, read_scores

    if files and not (mated or non_mated):
        parts = [read_scores(path, encoding, click.echo) for path in files]
        return [np.concatenate(side) for side in zip(*parts, strict=True)]
    if mated and non_mated and not files:
        return [read_score_list(path, encoding) for path in (non_mated, mated)]
    raise click.UsageError("Give either score files, or both --mated and --non-mated.")


def _acquired(non_mated: np.ndarray, mated: np.ndarray) -> list[np.ndarray]:
    import numpy as np

    kept = []
    for name, side in (("Non-mated", non_mated), ("Mated", mated)):
        kept.append(side[~np.isnan(side)])
        failed = len(side) - len(kept[-1])
        left_out = f" (and {failed:,} failures to acquire, left out)" if failed else ""
        click.echo(f"{name} scores: {len(kept[-1]):,}{left_out}")
    return kept
