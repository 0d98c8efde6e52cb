"""How each metric is named, scaled and rounded."""

import re
from dataclasses import dataclass

SPREAD = "_sd_over_keys"
UP_TO_SIGN = "inversion_cosine_up_to_sign"
SCENARIO_TITLES = {"normal": "Normal", "stolen": "Stolen token", "per-sample": "Per-sample keys"}


@dataclass(frozen=True)
class Measure:
    """A quantity in a table. ``better`` is ``lower``, or empty where neither direction is."""

    title: str
    unit: str = ""
    digits: int | None = None
    better: str = "lower"

    @property
    def scale(self) -> int:
        return 100 if self.unit == "%" else 1

    @property
    def legend(self) -> str:
        """The unit and the better direction, in words."""
        return ", ".join(filter(None, (self.unit, self.better and f"{self.better} is better")))

    def text(self, value: float) -> str:
        """The value in the unit. One that is not zero is never rounded to zero."""
        value *= self.scale
        if self.digits is None:
            return f"{value:.4g}"
        text = f"{value:z,.{self.digits}f}"
        return f"{value:.1g}" if value > 0 and not text.strip("0.") and self.unit == "%" else text


_KNOWN = {
    "eer": Measure("EER", "%", 2),
    "d_sys": Measure("D_sys", "0 to 1", 3),
    "maximal_linkability": Measure("Maximal linkability", "0 to 1", 3),
    "mutual_information": Measure("Mutual information", "nats", 2),
    "inversion_cosine": Measure("Strongest attack", "cosine", 3),
    UP_TO_SIGN: Measure("Up to sign", "cosine", 3),
    "inversion_success": Measure("Accepted unprotected", "%", 1),
    "renewal_success": Measure("Accepted after renewal", "%", 1),
    "d_sys_known_keys": Measure("D_sys with known keys", "0 to 1", 3),
    "d_sys_keyless": Measure("Worst D_sys without keys", "0 to 1", 3),
}
FNMR = re.compile(r"fnmr_at_fmr_1e-(\d\d?)")
TEMPLATES = re.compile(r"inversion_cosine_(\d+)_templates")
ATTACK = re.compile(r"inversion_cosine_([a-z_]+)")


def measure(metric: str) -> Measure:
    """How to show a metric; an unknown one keeps its name and its scale."""
    if metric in _KNOWN:
        return _KNOWN[metric]
    if match := FNMR.fullmatch(metric):
        return Measure(f"FNMR at FMR {percent(10 ** -int(match[1]))}%", "%", 2)
    if match := TEMPLATES.fullmatch(metric):
        return Measure(f"From {match[1]} templates", "cosine", 3)
    if (match := ATTACK.fullmatch(metric)) and not metric.endswith(SPREAD):
        return Measure(match[1].replace("_", "-").capitalize(), "cosine", 3)
    return Measure(metric, "as in results.csv", better="")


def describe(metric: str, value: float | None, floor: float | None, note: str = "") -> str:
    """One figure on one line, for a terminal."""
    unit = measure(metric)
    text = f"{unit.title} ({unit.unit}): {'not available' if value is None else unit.text(value)}"
    return text + ("" if floor is None else f", floor {unit.text(floor)}") + (note and f"; {note}")


def percent(rate: float) -> str:
    """A round rate in percent, without an exponent."""
    return f"{100 * rate:.12f}".rstrip("0").rstrip(".")
