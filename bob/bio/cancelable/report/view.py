"""One data set's results, arranged for look-up."""

import math
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from .._runtime.files import file_name
from ..measures import measure, place
from ..results import (
    BASELINE,
    CONTROLS,
    DatasetInfo,
    Figure,
    Results,
    family,
    natural_order,
    scheme_order,
)

UP_TO_SIGN = "inversion_cosine_up_to_sign"
SCENARIO_TITLES = {"normal": "Normal", "stolen": "Stolen token", "per-sample": "Per-sample keys"}
_TITLES = {
    BASELINE: "Unprotected",
    "biohash": "BioHash",
    "mlp-hash": "MLP-Hash",
    "bloom-filter": "Bloom filters",
    "iom-grp": "IoM-GRP",
    "iom-urp": "IoM-URP",
    "rand-hash": "Rand-Hash",
    "key-only": "Key-only control",
    "reversible": "Reversible control",
}


class View:
    """The figures, curves and schemes of one data set; ``slug`` names its files."""

    def __init__(self, results: Results, info: DatasetInfo) -> None:
        self.info, self.slug = info, file_name(info.name)
        self.figures = {
            (f.scheme, f.scenario, f.metric): _finite(f)
            for f in results.figures
            if f.dataset == info.name
        }
        self.curves = {
            (c.scheme, c.scenario, c.kind): c.columns
            for c in results.curves
            if c.dataset == info.name
        }
        self.details = {s.scheme: s for s in results.schemes if s.dataset == info.name}
        self.schemes = sorted({key[0] for key in self.figures} | {*self.details}, key=scheme_order)

    @property
    def title(self) -> str:
        unsaid = self.info.source == "synthetic" and "synthetic" not in self.info.name
        return printable(self.info.name) + (" (synthetic)" if unsaid else "")

    @property
    def candidates(self) -> list[str]:
        """The schemes under test, which the baseline and the controls are not."""
        return [s for s in self.schemes if family(s) not in (BASELINE, *CONTROLS)]

    def measured(self, scheme: str, scenario: str, metric: str) -> Figure | None:
        """The figure, if it has a value."""
        figure = self.figures.get((scheme, scenario, metric))
        return None if figure is None or figure.value is None else figure

    def value(self, scheme: str, scenario: str, metric: str) -> float | None:
        figure = self.measured(scheme, scenario, metric)
        return figure.value if figure else None

    def columns(self, table: str) -> list[tuple[str, str]]:
        """The scenarios and metrics here that are declared for a kind of table."""
        found = {key[1:] for key in self.figures if measure(key[2]).table == table}
        return sorted(found, key=lambda key: (key[0], place(key[1]), natural_order(key[1])))

    def error(self, scheme: str) -> str:
        return printable(self.details[scheme].error) if scheme in self.details else ""


def views(results: Results) -> list[View]:
    return [View(results, info) for info in results.datasets]


def scheme_title(scheme: str) -> str:
    """``BioHash (length=128)`` for ``biohash:length=128``."""
    name, *parameters = scheme.split(":")
    suffix = f" ({', '.join(parameters)})" if parameters else ""
    return printable(_TITLES.get(name, name) + suffix)


def printable(text: str, can_show: Callable[[str], bool] = str.isprintable) -> str:
    """The text on one line, with the code point of each character that cannot be shown."""
    line = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(c if can_show(c) else f"[U+{ord(c):04X}]" for c in line)


def _finite(figure: Figure) -> Figure:
    if figure.value is None or math.isfinite(figure.value):
        return figure
    return replace(figure, value=None, note=figure.note or f"The result is {figure.value}.")
