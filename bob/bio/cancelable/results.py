"""What a benchmark found: the figures, and what is needed to draw and repeat them."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Figure:
    """One row of ``results.csv``. Rates are fractions, and None is an empty cell."""

    dataset: str
    scheme: str
    scenario: str
    metric: str
    value: float | None
    low: float | None = None
    high: float | None = None
    floor: float | None = None
    note: str = ""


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
    """The size and origin of a data set; ``source`` is as in ``Embeddings``."""

    name: str
    source: str
    samples: int
    features: int
    subjects: int
    mated: int
    non_mated: int
    digest: str
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SchemeInfo:
    """One scheme on one data set.

    ``scheme`` is its label in the figures, such as ``biohash:length=128``, and ``family`` the
    part before the colon. ``seconds`` is the time on one core to protect one row, by scenario.
    ``error`` says why the scheme failed, if it did.
    """

    dataset: str
    scheme: str
    family: str
    parameters: dict[str, Any]
    template_bits: int | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    error: str = ""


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
