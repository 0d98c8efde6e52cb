"""Writing the page, its tables and its figures into a folder."""

import re
from collections.abc import Iterable
from pathlib import Path

from .._runtime.files import PathLike, atomic
from .._runtime.outputs import Kind
from ..results import FILES, PAGE, Results
from .charts import all_charts
from .latex import as_latex, document
from .leaderboard import leaderboard
from .page import as_html
from .spreadsheet import as_csv
from .style import looks
from .tables import all_tables
from .view import views

_MANIFEST = ".report-files"
_OWN_FILE = re.compile(r"^(?:tables/[\w-]+\.(?:tex|csv)|figures/[\w-]+\.(?:pdf|png))$", re.M)


def write_report(results: Results, directory: PathLike) -> Path:
    """Write ``report.html``, ``tables/`` and ``figures/``, and return the path of the page.

    Tables and figures that an earlier report left there, and this one lacks, are removed. If a
    file that no report wrote is in the way, nothing is written.
    """
    folder = Path(directory)
    contents = _contents(results)
    manifest = folder / _MANIFEST
    listing = manifest.read_text("ascii", "replace") if manifest.is_file() else ""
    earlier = set(_OWN_FILE.findall(listing))
    listed = Kind("a table or figure", lambda path: path.relative_to(folder).as_posix() in earlier)
    for name in contents:
        FILES.get(name, listed).claim(folder / name)
    _list(manifest, earlier | contents.keys())  # So that the files of a stopped run stay ours.
    for name, content in contents.items():
        _write(folder / name, content)
    for stale in earlier - contents.keys():
        (folder / stale).unlink(missing_ok=True)
    _list(manifest, contents)
    return folder / PAGE


def _contents(results: Results) -> dict[str, bytes]:
    """Every file, made before the first is written, so that a failure spoils nothing."""
    data = views(results)
    look = looks(scheme for view in data for scheme in view.schemes)
    answers, tables = [*map(leaderboard, data)], all_tables(data)
    charts = all_charts(data, look)
    saved = [table for table in answers + tables if table.rows]
    contents = {"tables/all.tex": document(saved).encode()}
    for table in saved:
        contents[f"tables/{table.name}.tex"] = as_latex(table).encode()
        contents[f"tables/{table.name}.csv"] = as_csv(table).encode()
    for chart in charts:
        contents[f"figures/{chart.name}.pdf"] = chart.pdf
        contents[f"figures/{chart.name}.png"] = chart.png
    contents[PAGE] = as_html(results, data, answers, tables, charts, look).encode(errors="replace")
    return contents


def _list(manifest: Path, names: Iterable[str]) -> None:
    _write(manifest, "\n".join(sorted(names)).encode())


def _write(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)
