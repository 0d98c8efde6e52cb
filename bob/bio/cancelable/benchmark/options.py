"""How to run a benchmark."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._runtime.files import PathLike
from ..embeddings import Embeddings
from ..errors import MAX_TEMPLATE_LENGTH, InputError
from ..scenarios import SCENARIOS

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
        Other persons, to train schemes on and to be the adversary's population. Without them,
        some of the evaluated persons serve for the others.
    scores
        A folder for Bob score files, if they are wanted.
    trials, encoding
        A list of the pairs to score, in place of ``pairs``, and its encoding.
    identification
        Whether to search a gallery too.
    groups, split
        The columns that hold each row's group, and whether it is for development or evaluation.
    bits
        The size to which every scheme's templates are brought, as nearly as it allows.
    own_attacks
        Further attacks: classes, Python files or registered names.
    effort
        Multiplies the attacks' budgets.
    score_leak
        Whether to run the attack that sees scores alone.
    """

    seed: int = 0
    pairs: str = "paper"
    repeats: int = 1
    attacks: bool = True
    scenarios: tuple[str, ...] = tuple(SCENARIOS)
    background: Embeddings | None = None
    scores: Path | None = None
    trials: PathLike | None = None
    identification: bool = False
    groups: str | None = None
    split: str | None = None
    bits: int | None = None
    own_attacks: tuple[Any, ...] = ()
    effort: int = 1
    score_leak: bool = False
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        limits = {"repeats": MAX_REPEATS, "bits": 32 * MAX_TEMPLATE_LENGTH, "effort": 100}
        for name, limit in limits.items():
            if (value := getattr(self, name)) is not None and not 1 <= value <= limit:
                raise InputError(f"{name} must be from 1 to {limit:,}, not {value}.")
        if not self.scenarios or set(self.scenarios) - set(SCENARIOS):
            raise InputError(f"scenarios must be some of {', '.join(SCENARIOS)}.")
        if self.trials is not None and self.pairs != "paper":
            raise InputError("--trials and --pairs both say which pairs to score; give one.")
        if not self.attacks and (self.own_attacks or self.score_leak or self.effort != 1):
            raise InputError("--attack, --effort and --score-leak do not go with --no-attacks.")
