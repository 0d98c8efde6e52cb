"""A job is the smallest piece of a benchmark that can be saved: it holds no template."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..embeddings import Embeddings
from ..errors import InputError
from ..keys import Key
from ..metrics import Estimate
from ..protocol import SCENARIOS
from ..results import BASELINE
from ..schemes import Scheme
from ..schemes.catalogue import Variant

ATTACKED_SCENARIOS = ("stolen", "per-sample")
MAX_REPEATS = 1000


@dataclass(frozen=True)
class Options:
    """How to run a benchmark.

    Attributes
    ----------
    seed
        Gives the key, and every random choice. Repeat r uses ``seed + r``.
    pairs
        ``"paper"`` or ``"all"``; see :class:`~bob.bio.cancelable.protocol.Pairs`.
    repeats
        Keys to average over.
    attacks
        Whether to invert and link the templates.
    scenarios
        Which of ``normal``, ``stolen`` and ``per-sample`` to run.
    background
        Other persons, to learn a centre from and to be the adversary's population. Without
        them, parts of the evaluated data serve.
    scores
        A folder for Bob score files, if they are wanted.
    """

    seed: int = 0
    pairs: str = "paper"
    repeats: int = 1
    attacks: bool = True
    scenarios: tuple[str, ...] = SCENARIOS
    background: Embeddings | None = None
    scores: Path | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"repeats must be from 1 to {MAX_REPEATS:,}, not {self.repeats}.")
        if not self.scenarios or set(self.scenarios) - set(SCENARIOS):
            raise InputError(f"scenarios must be some of {', '.join(SCENARIOS)}.")


@dataclass(frozen=True)
class Job:
    """One scheme, or the baseline if ``variant`` is None, in one scenario under one seed."""

    dataset: str
    variant: Variant | None
    scenario: str
    seed: int
    attack: bool = False

    @property
    def label(self) -> str:
        return BASELINE if self.variant is None else self.variant.label

    def scheme(self) -> Scheme:
        """A new instance. One that was used before may round differently at near-ties."""
        assert self.variant is not None
        return self.variant.build(Key.from_seed(self.seed))


@dataclass
class Outcome:
    """What a job found, or why it failed."""

    estimates: dict[str, Estimate] = field(default_factory=dict)
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    template_bits: int | None = None
    seconds: float | None = None
    error: str = ""

    def __or__(self, other: "Outcome") -> "Outcome":
        return Outcome(
            self.estimates | other.estimates,
            self.curves | other.curves,
            self.template_bits or other.template_bits,
            self.seconds or other.seconds,
            self.error or other.error,
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Outcome":
        estimates = {metric: Estimate(*row) for metric, row in fields["estimates"].items()}
        return replace(cls(**fields), estimates=estimates)
