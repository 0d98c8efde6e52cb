"""One data set's results, arranged for look-up."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from .._runtime.files import file_name
from ..measures import measure, place
from ..paper import published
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

SCENARIO_TITLES = {"normal": "Normal", "stolen": "Stolen token", "per-sample": "Per-sample keys"}

type Place = tuple[str, str]
"""A scenario and a metric: one column of a table."""


class View:
    """The figures, curves and schemes of one data set; ``slug`` names its files."""

    def __init__(self, results: Results, info: DatasetInfo) -> None:
        self.info, self.slug = info, file_name(info.name)
        mine = [_finite(f) for f in results.figures if f.dataset == info.name]
        self.figures = {(f.scheme, f.scenario, f.metric): f for f in mine if not f.group}
        self.by_group = {(f.scheme, f.group, f.scenario, f.metric): f for f in mine if f.group}
        self.groups = sorted({key[1] for key in self.by_group}, key=natural_order)
        self.curves = {
            (c.scheme, c.scenario, c.kind): c.columns
            for c in results.curves
            if c.dataset == info.name
        }
        self.details = {s.scheme: s for s in results.schemes if s.dataset == info.name}
        self.runs = [run for run in results.runs if info.name in run.get("datasets", [])]
        self.schemes = sorted({f.scheme for f in mine} | {*self.details}, key=scheme_order)
        #: The schemes under test, which the baseline and the controls are not.
        self.candidates = [s for s in self.schemes if family(s) not in (BASELINE, *CONTROLS)]
        self.compared = [s for s in self.schemes if family(s) not in CONTROLS]
        #: Where accuracy is judged. The normal scenario rewards the key, so it comes second.
        self.scenario = "stolen" if any(f.scenario == "stolen" for f in mine) else "normal"
        self._titles = self._distinct_titles()
        by_table = defaultdict(list)
        for figure in self.figures.values():
            by_table[measure(figure.metric).table].append(figure)
        self._places = {table: columns_of(figures) for table, figures in by_table.items()}

    @property
    def title(self) -> str:
        unsaid = self.info.source == "synthetic" and "synthetic" not in self.info.name
        return printable(self.info.name) + (" (synthetic)" if unsaid else "")

    def name(self, scheme: str, without: str = "") -> str:
        """``BioHash (length=128)`` for ``biohash:length=128``, less any parameter named."""
        word, *settings = scheme.split(":")
        settings = [setting for setting in settings if setting.partition("=")[0] != without]
        return printable(self._titles[word] + (f" ({', '.join(settings)})" if settings else ""))

    def fact(self, scheme: str, name: str) -> Any:
        return self.details[scheme].facts.get(name) if scheme in self.details else None

    def bits(self, scheme: str) -> int | None:
        return self.details[scheme].template_bits if scheme in self.details else None

    def error(self, scheme: str) -> str:
        return printable(self.details[scheme].error) if scheme in self.details else ""

    def figure(self, scheme: str, scenario: str, metric: str) -> Figure | None:
        """The figure, with or without a value."""
        return self.figures.get((scheme, scenario_of(scheme, scenario), metric))

    def measured(self, scheme: str, scenario: str, metric: str) -> Figure | None:
        """The figure, if it has a value."""
        figure = self.figure(scheme, scenario, metric)
        return None if figure is None or figure.value is None else figure

    def all_measured(self, scheme: str, scenario: str, *metrics: str) -> list[Figure]:
        return [f for metric in metrics if (f := self.measured(scheme, scenario, metric))]

    def value(self, scheme: str, scenario: str, metric: str) -> float | None:
        figure = self.figure(scheme, scenario, metric)
        return figure.value if figure else None

    def of_groups(self, scheme: str, scenario: str, metric: str) -> list[Figure]:
        """The figure of each group that has a value for it."""
        keys = ((scheme, group, scenario_of(scheme, scenario), metric) for group in self.groups)
        return [f for key in keys if (f := self.by_group.get(key)) and f.value is not None]

    def curve(self, scheme: str, scenario: str, kind: str) -> dict[str, list[float]] | None:
        return self.curves.get((scheme, scenario_of(scheme, scenario), kind))

    def places(self, table: str) -> list[Place]:
        """The columns that are declared for a kind of table, and have a figure here."""
        return self._places.get(table, [])

    def _distinct_titles(self) -> dict[str, str]:
        """Each family's title. Two that share one, as a subclass may, go by their words."""
        titles = {family(s): family(s) for s in self.schemes}
        titles |= {BASELINE: "Unprotected"} | {
            word: f"{word.capitalize()} control" for word in CONTROLS
        }
        titles = {word: published.TITLES.get(word, title) for word, title in titles.items()}
        titles |= {family(s): str(t) for s in self.schemes if (t := self.fact(s, "title"))}
        uses = Counter(titles.values())
        return {word: title if uses[title] == 1 else word for word, title in titles.items()}


def views(results: Results) -> list[View]:
    return [View(results, info) for info in results.datasets]


def scenario_of(scheme: str, scenario: str) -> str:
    """The baseline has no key to steal, so its one scenario stands beside both of a scheme's."""
    return "normal" if (scheme, scenario) == (BASELINE, "stolen") else scenario


def columns_of(figures: Iterable[Figure]) -> list[Place]:
    """The places of some figures, in reading order. The baseline shares a column if it can."""
    found = list(figures)
    places = {(f.scenario, f.metric) for f in found if f.scheme != BASELINE}
    places |= {(f.scenario, f.metric) for f in found if ("stolen", f.metric) not in places}
    scenarios = list(dict.fromkeys([*SCENARIO_TITLES, *sorted(key[0] for key in places)]))
    return sorted(places, key=lambda p: (scenarios.index(p[0]), place(p[1]), natural_order(p[1])))


def printable(text: str, can_show: Callable[[str], bool] = str.isprintable) -> str:
    """The text on one line, with the code point of each character that cannot be shown."""
    line = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(c if can_show(c) else f"[U+{ord(c):04X}]" for c in line)


def _finite(figure: Figure) -> Figure:
    if figure.value is None or math.isfinite(figure.value):
        return figure
    return replace(figure, value=None, note=figure.note or f"The result is {figure.value}.")
