"""Writing the page, its tables and its figures into a folder."""

import re
from pathlib import Path

from .._runtime.files import PathLike, atomic
from ..results import Results
from .charts import all_charts
from .latex import as_latex, document
from .page import as_html
from .plain import as_csv
from .style import looks
from .tables import all_tables
from .view import views

PAGE = "report.html"

_MANIFEST = ".report-files"
_OWN_FILE = re.compile(r"^(?:tables/[\w-]+\.(?:tex|csv)|figures/[\w-]+\.(?:pdf|png))$", re.M)


def write_report(results: Results, directory: PathLike) -> Path:
    """Write ``report.html``, ``tables/`` and ``figures/``, and return the path of the page.

    Tables and figures that an earlier report left there, and this one lacks, are removed.
    """
    folder = Path(directory)
    contents = _contents(results)
    manifest = folder / _MANIFEST
    earlier = manifest.read_text("ascii", "replace") if manifest.is_file() else ""
    for name, content in contents.items():
        _write(folder / name, content)
    for stale in set(_OWN_FILE.findall(earlier)) - set(contents):
        (folder / stale).unlink(missing_ok=True)
    _write(manifest, "\n".join(contents).encode())
    return folder / PAGE


def _contents(results: Results) -> dict[str, bytes]:
    """Every file, made before the first is written, so that a failure spoils nothing."""
    data = views(results)
    look = looks(scheme for view in data for scheme in view.schemes)
    tables, charts = all_tables(data), all_charts(data, look)
    contents = {"tables/all.tex": document(tables).encode()}
    for table in tables:
        contents[f"tables/{table.name}.tex"] = as_latex(table).encode()
        contents[f"tables/{table.name}.csv"] = as_csv(table).encode()
    for chart in charts:
        contents[f"figures/{chart.name}.pdf"] = chart.pdf
        contents[f"figures/{chart.name}.png"] = chart.png
    contents[PAGE] = as_html(results, data, tables, charts, look).encode(errors="replace")
    return contents


def _write(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)
