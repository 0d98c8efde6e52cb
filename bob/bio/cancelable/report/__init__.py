"""Tables, figures and the page, all drawn from saved results."""

from html import escape
from pathlib import Path

from tabulate import tabulate

from ..files import PathLike, atomic
from ..results import Results


def text_tables(results: Results) -> str:
    """The figures as plain text, for a terminal."""
    return tabulate([vars(figure) for figure in results.figures], headers="keys")


def write_report(results: Results, directory: PathLike) -> Path:
    """Write ``report.html``, and return its path."""
    page = Path(directory) / "report.html"
    with atomic(page) as scratch:
        scratch.write_text(f"<pre>{escape(text_tables(results))}</pre>", encoding="utf-8")
    return page
