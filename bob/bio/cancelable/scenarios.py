"""Who gets which key."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .embeddings import numbered_samples
from .errors import InputError
from .protocol import codes, rows_by_code

_ROWS_UNDER_ONE_KEY = 8192
_ROWS_FOR_A_KEY = 4  # A subject's key costs about as much as protecting this many rows under it.


@dataclass(frozen=True)
class Scenario:
    """A way to deal out keys: one for each subject, one for everyone, or one for each sample."""

    name: str
    key_for: Literal["subject", "everyone", "sample"]

    @property
    def recognises(self) -> bool:
        """Whether mated samples share a key. If not, a match between them is a link."""
        return self.key_for != "sample"

    def key_ids(self, subjects: np.ndarray, batch: str = "") -> np.ndarray | None:
        """Each row's key ID; None puts all rows under one key.

        Samples are numbered within their subject, since one format keeps their names and another
        loses them. Templates that are stored need a ``batch`` label that is never used again, or
        the first samples of two files would share their keys.
        """
        if self.key_for == "sample":
            return np.char.add(batch, numbered_samples(subjects.tolist()))
        return subjects if self.key_for == "subject" else None

    def chunks(self, subjects: np.ndarray, keys: int) -> list[np.ndarray]:
        """Split the rows into tasks of similar cost, with about ``keys`` fresh keys in each.

        A subject who has a key of their own stays whole, so that the key is drawn once.
        """
        if self.key_for == "subject":
            numbers = codes(subjects)
            sizes = np.bincount(numbers)
            tasks = ((np.cumsum(sizes) - sizes) // (_ROWS_FOR_A_KEY * keys))[numbers]
        else:
            size = keys if self.key_for == "sample" else _ROWS_UNDER_ONE_KEY
            tasks = np.arange(len(subjects)) // size
        return [rows for rows in rows_by_code(tasks) if len(rows)]


NORMAL = Scenario("normal", "subject")
STOLEN = Scenario("stolen", "everyone")
PER_SAMPLE = Scenario("per-sample", "sample")
SCENARIOS = {scenario.name: scenario for scenario in (NORMAL, STOLEN, PER_SAMPLE)}


def scenario_named(name: str) -> Scenario:
    """The scenario that a word stands for."""
    if name not in SCENARIOS:
        raise InputError(f"scenario must be one of {', '.join(SCENARIOS)}, not {name!r}.")
    return SCENARIOS[name]
