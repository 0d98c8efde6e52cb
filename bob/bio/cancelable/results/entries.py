"""The entries of results, and the order in which they stand."""

import re
from dataclasses import dataclass, field
from typing import Any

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


def identity(item: Figure | Curve | SchemeInfo) -> tuple[Any, ...]:
    """What identifies an item, in the order in which items are saved."""
    rest = (getattr(item, name, "") for name in ("scenario", "metric", "kind", "group"))
    return item.dataset, scheme_order(item.scheme), *rest
