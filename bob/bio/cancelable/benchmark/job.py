"""A job is the smallest piece of a benchmark that can be saved: it holds no template."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..keys import Key
from ..metrics import Estimate
from ..results import BASELINE
from ..scenarios import Scenario
from ..schemes import Scheme
from ..schemes.catalogue import Variant


@dataclass(frozen=True)
class Job:
    """One scheme, or the baseline if ``variant`` is None, in one scenario under one seed.

    A ``spare`` job gives no figure. It shows paired differences how much keys differ.
    """

    dataset: str
    variant: Variant | None
    scenario: Scenario
    seed: int
    attack: bool = False
    spare: bool = False

    @property
    def label(self) -> str:
        return BASELINE if self.variant is None else self.variant.label

    def scheme(self) -> Scheme | None:
        """A new instance. One that was used before may round differently at near-ties."""
        return None if self.variant is None else self.variant.build(Key.from_seed(self.seed))


@dataclass
class Outcome:
    """What a job found, or why it failed.

    ``replicates`` are the resampled values from which two jobs' difference gets its interval, and
    ``groups`` holds the estimates of each group of persons.
    """

    estimates: dict[str, Estimate] = field(default_factory=dict)
    replicates: dict[str, list[float]] = field(default_factory=dict)
    groups: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    template_bits: int | None = None
    seconds: float | None = None
    error: str = ""

    def __or__(self, other: Outcome) -> Outcome:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        merged: list[Any] = [a | b if isinstance(a, dict) else a or b for a, b in pairs]
        return Outcome(*merged)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Outcome:
        def estimates(rows: dict[str, list[Any]]) -> dict[str, Estimate]:
            return {metric: Estimate(*row) for metric, row in rows.items()}

        groups = {name: estimates(rows) for name, rows in fields["groups"].items()}
        return replace(cls(**fields), estimates=estimates(fields["estimates"]), groups=groups)


def not_applicable(reason: str, *metrics: str) -> Outcome:
    """Empty figures, with the reason."""
    return Outcome(dict.fromkeys(metrics, Estimate(None, note=reason)))
