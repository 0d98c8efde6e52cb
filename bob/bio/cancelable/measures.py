"""How each metric is shown. The report draws what is declared, and nothing else knows a title."""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

SPREAD = "_sd_over_keys"

_FIELDS = {"rate": r"\de-\d\d?", "count": r"\d+", "name": ".+", "metric": ".+"}


@dataclass(frozen=True)
class Measure:
    """How a quantity is shown.

    Attributes
    ----------
    unit
        Fractions are multiplied by 100 for ``%``, and for ``points``, a difference of rates.
    digits
        Decimals; None gives four significant digits.
    table
        The kind of table that holds it, which is also the start of that table's file names.
    better
        ``lower``, ``higher``, or empty where neither direction is.
    brief
        Whether the terminal shows it, or the first of its family, under the answer.
    """

    title: str
    unit: str = ""
    digits: int | None = None
    table: str = "other"
    better: str = "lower"
    brief: bool = False

    @property
    def scale(self) -> int:
        return 100 if self.unit in ("%", "points") else 1

    @property
    def legend(self) -> str:
        """The unit and the better direction, in words."""
        return ", ".join(filter(None, (self.unit, self.better and f"{self.better} is better")))

    def text(self, value: float) -> str:
        """The value in the unit. A rate that is not zero is never rounded to zero."""
        value *= self.scale
        if self.digits is None:
            return f"{value:.4g}"
        text = f"{value:z,.{self.digits}f}"
        return f"{value:.1g}" if value and self.scale > 1 and not text.strip("0.") else text

    def line(self, value: float | None, floor: float | None = None, note: str = "") -> str:
        """One figure on one line, for a terminal."""
        shown = "not available" if value is None else self.text(value)
        shown += "" if floor is None else f", floor {self.text(floor)}"
        return f"{self.title} ({self.unit}): {shown}" + (note and f"; {note}")


class _Found(NamedTuple):
    measure: Measure
    tightness: int
    declaration: int


_declared: dict[re.Pattern[str], Measure] = {}


def declare(name: str, shown: Measure) -> None:
    """Say how a metric is shown. Columns at one rate come in the order of their declarations.

    A family of metrics has a field in its name and its title: ``{rate}`` (``1e-3``, shown as
    0.1%), ``{count}``, ``{name}``, or ``{metric}`` (another metric, shown by its title). Of the
    declarations that fit a metric, the one that leaves least to its field holds.
    """
    pattern = re.sub(r"\\{(\w+)\\}", lambda m: f"(?P<{m[1]}>{_FIELDS[m[1]]})", re.escape(name))
    _declared[re.compile(pattern, re.DOTALL)] = shown
    _find.cache_clear()


def measure(metric: str) -> Measure:
    """How to show a metric; one that nobody declares keeps its name and its scale."""
    return _find(metric).measure


def place(metric: str) -> tuple[int, int]:
    """A sort key: the looser rate first, and then the number of the metric's declaration."""
    return _find(metric)[1:]


def percent(rate: float) -> str:
    """A round rate in percent, without an exponent."""
    return f"{100 * rate:.12f}".rstrip("0").rstrip(".")


@cache
def _find(metric: str) -> _Found:
    matches = [
        (len("".join(match.groups())), position, match.groupdict(), shown)
        for position, (pattern, shown) in enumerate(_declared.items())
        if (match := pattern.fullmatch(metric))
    ]
    if not matches or metric.endswith(SPREAD):
        return _Found(Measure(metric, "as in results.csv", better=""), 0, len(_declared))
    _, position, fields, shown = min(matches)
    title = shown.title.format_map({field: _worded(field, text) for field, text in fields.items()})
    tightness = int(fields.get("rate", "0").rpartition("-")[2])
    return _Found(replace(shown, title=title), tightness, position)


def _worded(field: str, text: str) -> str:
    if field == "rate":
        return f"{percent(float(text))}%"
    return measure(text).title if field == "metric" else text.replace("_", "-")


def _rate(title: str, table: str, digits: int = 2, better: str = "lower") -> Measure:
    return Measure(title, "%", digits, table, better, brief=table != "recognition")


declare("eer", _rate("EER", "recognition"))
declare("fnmr_at_fmr_{rate}", _rate("FNMR at FMR {rate}", "recognition"))
declare("fmr", _rate("FMR", "decisions", 4))
declare("fnmr", _rate("FNMR", "decisions"))
declare("{metric}_minus_baseline", Measure("{metric}", "points", 2, "minus-baseline"))
declare("{metric}_minus_best", Measure("{metric}", "points", 2, "minus-best"))

declare("min_dcf_{rate}", Measure("minDCF at prior {rate}", "0 to 1", 3, "trials", brief=True))
declare("fold_accuracy", _rate("Accuracy over folds", "trials", better="higher"))
declare("rank_{count}", _rate("Rank {count}", "identification", better="higher"))
declare("fnir_at_fpir_{rate}", _rate("FNIR at FPIR {rate}", "identification"))
declare("fpir", _rate("FPIR", "identification"))
declare("fnir", _rate("FNIR", "identification"))

declare("threshold_at_eer", Measure("At the EER", "score", 4, "thresholds", ""))
declare("threshold_at_fmr_{rate}", Measure("At FMR {rate}", "score", 4, "thresholds", ""))
declare("threshold_at_fpir_{rate}", Measure("At FPIR {rate}", "score", 4, "thresholds", ""))
declare("fmr_at_dev_eer", _rate("FMR, set for the EER", "split"))
declare("fnmr_at_dev_eer", _rate("FNMR, set for the EER", "split"))
declare("fmr_at_dev_fmr_{rate}", _rate("FMR, set for FMR {rate}", "split", 3))
declare("fnmr_at_dev_fmr_{rate}", _rate("FNMR, set for FMR {rate}", "split"))

declare("group_threshold", Measure("Shared threshold", "score", 4, "gaps", ""))
declare("fmr_gap", Measure("FMR gap", "points", 3, "gaps"))
declare("fmr_gap_minus_baseline", Measure("FMR gap, less unprotected", "points", 3, "gaps"))
declare("fnmr_gap", Measure("FNMR gap", "points", 2, "gaps"))
declare("fnmr_gap_minus_baseline", Measure("FNMR gap, less unprotected", "points", 2, "gaps"))

declare("d_sys", Measure("D_sys", "0 to 1", 3, "unlinkability"))
declare("maximal_linkability", Measure("Maximal linkability", "0 to 1", 3, "unlinkability"))
declare("mutual_information", Measure("Mutual information", "nats", 2, "irreversibility"))

declare("inversion_cosine", Measure("Strongest attack", "cosine", 3, "inversion"))
declare("inversion_success", Measure("Accepted unprotected", "%", 1, "inversion"))
declare("renewal_success", Measure("Accepted after renewal", "%", 1, "inversion"))
declare(
    "inversion_cosine_{count}_templates",
    Measure("From {count} templates", "cosine", 3, "inversion"),
)
declare("inversion_cosine_{name}", Measure("{name}", "cosine", 3, "attacks"))
declare("attack_reproduces", Measure("Self-check", "0 to 1", 2, "inversion", ""))
declare("guess_bits", Measure("Guessing", "bits", 1, "guessing", "higher"))
declare("score_leak_cosine", Measure("Recovered", "cosine", 3, "score-leak", brief=True))
declare("d_sys_known_keys", Measure("D_sys with known keys", "0 to 1", 3, "linkage"))
declare("d_sys_keyless", Measure("Worst D_sys without keys", "0 to 1", 3, "linkage"))
declare("inversion_assessed", Measure("Inversion assessed", "1 or 0", 0, "verdicts", ""))
declare("linkage_assessed", Measure("Linkage assessed", "1 or 0", 0, "verdicts", ""))
