"""What a benchmark found: the figures, and what is needed to draw and repeat them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from .._runtime.files import PathLike, atomic
from .._runtime.outputs import Kind, starts_with
from ..errors import InputError
from . import merging
from .entries import (
    BASELINE,
    CONTROLS,
    PAPER_SCHEMES,
    Curve,
    DatasetInfo,
    Figure,
    SchemeInfo,
    family,
    identity,
    natural_order,
    scheme_order,
)
from .table import load_figures, save_figures

__all__ = [
    "BASELINE",
    "CONTROLS",
    "FILES",
    "PAGE",
    "PAPER_SCHEMES",
    "Curve",
    "DatasetInfo",
    "Figure",
    "Results",
    "SchemeInfo",
    "family",
    "natural_order",
    "scheme_order",
]

FORMAT_VERSION = 2
FIGURES_FILE = "results.csv"
DETAILS_FILE = "results.json"
PAGE = "report.html"

FILES = {
    FIGURES_FILE: Kind(
        "a table of results",
        starts_with(rb"dataset,scheme,scenario,metric,value,low,high,floor,note(,group)?\r?\n"),
    ),
    DETAILS_FILE: Kind("a file of results", starts_with(rb'\{"format": \d+, "runs": ')),
    PAGE: Kind(
        "a report", starts_with(rb"\s*<!DOCTYPE html>.*<title>Cancelable biometrics benchmark: ")
    ),
}
"""The files that every folder of results has."""


@dataclass
class Results:
    """Everything that the tables, plots and report are drawn from.

    Each of ``runs`` records how to repeat one run: its ``command``, ``seed``, ``pairs``,
    ``repeats``, ``attacks``, ``datasets`` (names) and ``versions`` (by package).
    """

    figures: list[Figure] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    datasets: list[DatasetInfo] = field(default_factory=list)
    schemes: list[SchemeInfo] = field(default_factory=list)
    runs: list[dict[str, Any]] = field(default_factory=list)

    def save(self, directory: PathLike) -> None:
        """Write the figures to ``results.csv`` and everything else to ``results.json``."""
        details = {
            "format": FORMAT_VERSION,
            "runs": self.runs,
            "figures": len(self.figures),
            "datasets": [vars(info) for info in self.datasets],
            "schemes": [vars(info) for info in sorted(self.schemes, key=identity)],
            "curves": [vars(curve) for curve in sorted(self.curves, key=identity)],
        }
        folder = Path(directory)
        for name in (FIGURES_FILE, DETAILS_FILE):
            FILES[name].claim(folder / name)
        with atomic(folder / FIGURES_FILE) as table, atomic(folder / DETAILS_FILE) as rest:
            rest.write_text(json.dumps(details, default=_plain), encoding="utf-8")
            save_figures(table, sorted(self.figures, key=identity))

    @classmethod
    def load(cls, directory: PathLike) -> Self:
        """Read what :meth:`save` wrote."""
        folder = Path(directory)
        for name in (FIGURES_FILE, DETAILS_FILE):
            if not (folder / name).is_file():
                raise InputError(f"{folder} has no {name}; name a folder that benchmark wrote.")
        figures = load_figures(folder / FIGURES_FILE)
        try:
            details = json.loads((folder / DETAILS_FILE).read_bytes())
            version = details["format"]
            if version in (1, FORMAT_VERSION):
                results = cls(
                    figures,
                    [Curve(**curve) for curve in details["curves"]],
                    [DatasetInfo(**info) for info in details["datasets"]],
                    [SchemeInfo(**info) for info in details["schemes"]],
                    list(details["runs"]),
                )
                whole = details["figures"] == len(figures) if version > 1 else _ends_well(results)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder / DETAILS_FILE} is damaged; run benchmark again.") from error
        if version not in (1, FORMAT_VERSION):
            raise InputError(
                f"{folder} holds results of format {version}, and this version reads format "
                f"{FORMAT_VERSION}; upgrade bob.bio.cancelable or run benchmark again."
            )
        if {figure.dataset for figure in figures} - {info.name for info in results.datasets}:
            raise InputError(f"{folder}: {FIGURES_FILE} and {DETAILS_FILE} are of different runs.")
        if not whole:
            raise InputError(
                f"{folder / FIGURES_FILE} is cut short or edited: it does not have the rows that "
                f"{DETAILS_FILE} describes. Run benchmark again."
            )
        return results

    @classmethod
    def merge(cls, parts: Iterable[Results]) -> Self:
        """Join the results of several runs.

        Data sets that share a name but not their contents or pairs stay apart, as ``name (2)``,
        and so do two versions of a scheme's code. Where runs disagree on a scheme otherwise, as
        under two seeds, the last stands and a note says so.
        """
        merged = cls()
        for other in parts:
            merging.add(merged, other)
        return merged


def _ends_well(results: Results) -> bool:
    """Format 1 has no count of rows, but it ends with the same figures of the controls."""
    found = {(f.dataset, f.scheme, f.scenario, f.metric): f.value for f in results.figures}
    for info in results.schemes:
        for scenario in info.seconds if info.scheme in CONTROLS and not info.error else ():
            own = {
                k[3]: v for k, v in found.items() if k[:3] == (info.dataset, info.scheme, scenario)
            }
            last = "maximal_linkability" if scenario == "per-sample" else "mutual_information"
            last = "renewal_success" if "inversion_cosine" in own else last
            if own.get(last) is not None and any(m.endswith("_sd_over_keys") for m in own):
                last += "_sd_over_keys"
            if last not in own:
                return False
    return True


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
