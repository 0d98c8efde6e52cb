"""What a benchmark found: the figures, and what is needed to draw and repeat them."""

import csv
import json
import re
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from ._runtime.files import PathLike, as_cell, atomic, from_cell
from ._runtime.outputs import Kind, starts_with
from .errors import InputError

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

BASELINE = "unprotected"
PAPER_SCHEMES = ("biohash", "mlp-hash", "bloom-filter", "iom-grp", "iom-urp", "rand-hash")
CONTROLS = ("key-only", "reversible")


@dataclass(frozen=True)
class Figure:
    """One row of ``results.csv``. Rates are fractions, and None is an empty cell.

    ``group`` is the group of persons that the figure is about, or empty for everyone.
    """

    dataset: str
    scheme: str
    scenario: str
    metric: str
    value: float | None
    low: float | None = None
    high: float | None = None
    floor: float | None = None
    note: str = ""
    group: str = ""


@dataclass(frozen=True)
class Curve:
    """Points to plot, as named columns of equal length.

    ``det`` has ``fmr`` and ``fnmr``. ``scores`` has ``score`` (centres of equal bins), ``mated``
    and ``non_mated`` (bin probabilities), and in the per-sample scenario ``d``, which is D(s).
    """

    dataset: str
    scheme: str
    scenario: str
    kind: str
    columns: dict[str, list[float]]


@dataclass(frozen=True)
class DatasetInfo:
    """The size and origin of a data set; ``source`` is as in ``Embeddings``.

    ``persons`` is 0 where it was not recorded.
    """

    name: str
    source: str
    samples: int
    features: int
    subjects: int
    mated: int
    non_mated: int
    digest: str
    notes: list[str] = field(default_factory=list)
    persons: int = 0


@dataclass(frozen=True)
class SchemeInfo:
    """One scheme on one data set.

    ``scheme`` is its label in the figures, such as ``biohash:length=128``, and ``family`` the
    part before the colon. ``seconds`` is the time on one core to protect one row, by scenario.
    ``error`` says why the scheme failed, if it did. ``digest`` identifies the code of a user's
    scheme, and ``facts`` say what kind of scheme it is, such as ``trained`` or ``decides``.
    """

    dataset: str
    scheme: str
    family: str
    parameters: dict[str, Any]
    template_bits: int | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    error: str = ""
    digest: str = ""
    facts: dict[str, Any] = field(default_factory=dict)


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
            "schemes": [vars(info) for info in sorted(self.schemes, key=_order)],
            "curves": [vars(curve) for curve in sorted(self.curves, key=_order)],
        }
        folder = Path(directory)
        for name in (FIGURES_FILE, DETAILS_FILE):
            FILES[name].claim(folder / name)
        with atomic(folder / FIGURES_FILE) as table, atomic(folder / DETAILS_FILE) as rest:
            rest.write_text(json.dumps(details, default=_plain), encoding="utf-8")
            with table.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(_COLUMNS)
                writer.writerows(map(_cells, sorted(self.figures, key=_order)))

    @classmethod
    def load(cls, directory: PathLike) -> Self:
        """Read what :meth:`save` wrote."""
        folder = Path(directory)
        for name in (FIGURES_FILE, DETAILS_FILE):
            if not (folder / name).is_file():
                raise InputError(f"{folder} has no {name}; name a folder that benchmark wrote.")
        figures = _load_figures(folder / FIGURES_FILE)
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
    def merge(cls, parts: Iterable["Results"]) -> Self:
        """Join the results of several runs.

        Data sets that share a name but not their contents or pairs stay apart, as ``name (2)``,
        and so do two versions of a scheme's code. Where runs disagree on a scheme otherwise, as
        under two seeds, the last stands and a note says so.
        """
        merged = cls()
        for other in parts:
            names = {info.name: merged._admit(info) for info in other.datasets}
            labels = {info.scheme: merged._label(info, other) for info in other.schemes}
            for info in other.schemes:
                if (label := labels[info.scheme]) != info.scheme:
                    note = f"Renamed to {label}: another run has other code named {info.scheme}."
                    merged._note(names[info.dataset], note)
            merged._absorb(other._renamed(names, labels))
        return merged

    def _admit(self, new: DatasetInfo) -> str:
        """Add a data set unless it is here already, and return the name that it goes by."""
        taken = {info.name: info for info in self.datasets}
        name, number = new.name, 1
        while name in taken and _identity(taken[name]) != _identity(new):
            number += 1
            name = f"{new.name} ({number})"
        if name not in taken:
            self.datasets.append(replace(new, name=name, notes=[]))
        if name != new.name:
            self._note(name, f"Renamed: another run has other data or pairs named {new.name}.")
        for note in new.notes:
            self._note(name, note)
        return name

    def _label(self, new: SchemeInfo, other: "Results") -> str:
        """The label that a scheme of another run goes by."""
        own = {info.digest for info in other.schemes if info.scheme == new.scheme}
        name, colon, settings = new.scheme.partition(":")
        label, number = new.scheme, 1
        while True:
            known = {info.digest for info in self.schemes if info.scheme == label}
            others = number > 1 and any(info.scheme == label for info in other.schemes)
            if known & own or not (known or others):
                return label
            number += 1
            label = f"{name} ({number}){colon}{settings}"

    def _note(self, dataset: str, note: str) -> None:
        notes = next(info.notes for info in self.datasets if info.name == dataset)
        if note not in notes:
            notes.append(note)

    def _renamed(self, names: dict[str, str], labels: dict[str, str]) -> "Results":
        def moved(items: list[Any]) -> list[Any]:
            return [
                replace(x, dataset=names[x.dataset], scheme=labels.get(x.scheme, x.scheme))
                for x in items
            ]

        runs = [
            run | {"datasets": [names.get(name, name) for name in run.get("datasets", [])]}
            for run in self.runs
        ]
        schemes = [replace(info, family=family(info.scheme)) for info in moved(self.schemes)]
        return Results(moved(self.figures), moved(self.curves), [], schemes, runs)

    def _absorb(self, other: "Results") -> None:
        known = {_order(figure): figure for figure in self.figures}
        disputed = {(f.dataset, f.scheme) for f in other.figures if known.get(_order(f), f) != f}
        for dataset, scheme in sorted(disputed):
            self._note(dataset, f"The merged runs differ on {scheme}; the last of them is shown.")

        def joined(old: list[Any], new: list[Any]) -> list[Any]:
            kept = [item for item in old if (item.dataset, item.scheme) not in disputed]
            return list({_order(item): item for item in kept + new}.values())

        self.figures = joined(self.figures, other.figures)
        self.curves = joined(self.curves, other.curves)
        self.schemes = joined(self.schemes, other.schemes)
        self.runs += [run for run in other.runs if run not in self.runs]


def family(scheme: str) -> str:
    """The start of a scheme's label before its parameters."""
    return scheme.partition(":")[0]


def scheme_order(scheme: str) -> tuple[Any, ...]:
    """A sort key: the baseline, the paper's schemes, the user's, then the controls."""
    ranks = (BASELINE, *PAPER_SCHEMES, "", *CONTROLS)
    rank = ranks.index(family(scheme) if family(scheme) in ranks else "")
    return rank, natural_order(scheme)


def natural_order(text: str) -> tuple[Any, ...]:
    """A sort key that puts ``s2`` before ``s10``."""
    pieces = re.split(r"([0-9]+)", text)
    return tuple(int(piece) if i % 2 else piece for i, piece in enumerate(pieces)), text


_COLUMNS = [column.name for column in fields(Figure)]


def _order(item: Figure | Curve | SchemeInfo) -> tuple[Any, ...]:
    """What identifies an item, in the order in which items are saved."""
    rest = (getattr(item, name, "") for name in ("scenario", "metric", "kind", "group"))
    return item.dataset, scheme_order(item.scheme), *rest


def _identity(info: DatasetInfo) -> tuple[str, int, int]:
    return info.digest, info.mated, info.non_mated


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


def _cells(figure: Figure) -> list[str]:
    *labels, value, low, high, floor, note, group = astuple(figure)
    numbers = ["" if x is None else repr(float(x)) for x in (value, low, high, floor)]
    return [*map(as_cell, labels), *numbers, as_cell(note), as_cell(group)]


def _figure(cells: list[str]) -> Figure:
    dataset, scheme, scenario, metric, *numbers, note, group = map(from_cell, cells)
    value, low, high, floor = (float(cell) if cell else None for cell in numbers)
    return Figure(dataset, scheme, scenario, metric, value, low, high, floor, note, group)


def _load_figures(path: Path) -> list[Figure]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        try:
            header = next(rows, [])
            if header in (_COLUMNS, _COLUMNS[:-1]):  # Format 1 has no groups.
                absent = [""] * (len(_COLUMNS) - len(header))
                return [_figure(row + absent) for row in rows if row]
        except (ValueError, csv.Error):
            pass
        raise InputError(
            f"{path}, line {max(rows.line_num, 1)}, is not as benchmark wrote it: the file needs "
            f"the columns {','.join(_COLUMNS)}, with commas between them and decimal points."
        )
