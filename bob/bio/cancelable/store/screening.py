"""Trying a store's promise on the embeddings that are to be enrolled, before any is written."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..comparators.listed import pair_scorer
from ..errors import InputError
from ..metrics import exceeds_rate
from ..system import System
from .calibration import Calibration, reach
from .file import Entry
from .names import Claims

TRIED_ACCOUNTS = 32
"""So many of the latest accounts are tried: a wrong model's second user then meets its first."""

_TRIED_NEWCOMERS, _TRIED_IF_SLOW = 1024, 128
_TRIED_SAMPLES = 64  # Of one subject, as the sample that the others must match.
_SUBJECTS_AT_ONCE = 2048
_LISTED = 10

# Honest users are a small sample too, and some are alike to many, so their errors are neither as
# rare as the background's nor independent. `tests/store/honest_on_real_data.py` measures what these
# margins cost.
_FMR_MARGIN, _FNMR_MARGIN, _LEAST_FNMR = 4, 2, 0.02
_CHANCE = 1e-5
_CAUSE = (
    "these embeddings are probably of another model or preset than the store's background, or of "
    "quite other people. Make a store whose --background is like them"
)
_NEAR_MISS = math.log(50)  # Of the FMR: groups that nearly match may well be of one person.


class Refused(InputError):
    """An enrolment would break the store's promise. ``rows`` has the fault of each row to blame."""

    def __init__(self, message: str, rows: dict[int, str] | None = None) -> None:
        super().__init__(message)
        self.rows = rows or {}


class Screening:
    """The checks on one enrolment, which leave out rows, or else refuse them all.

    A few faults are what honest data has, such as a silent recording. All is refused if there are
    far more, or if no row is left.

    Parameters
    ----------
    systems
        The store's, under its shared key, or else under several that stand for subjects' keys.
    scores
        Gives the scores of embeddings against an enrolled subject, as a verification does.

    Attributes
    ----------
    left_out
        The fault of each row that must not be enrolled.
    """

    def __init__(
        self,
        systems: Sequence[System],
        calibration: Calibration,
        scores: Callable[[Entry, np.ndarray], np.ndarray],
        X: np.ndarray,
        claims: Claims,
    ) -> None:
        self._systems, self._system = systems, systems[0]
        self._calibration, self._scores = calibration, scores
        self._X, self._claims = X, claims
        self.left_out: dict[int, str] = {}

    @property
    def kept(self) -> np.ndarray:
        """Marks the other rows."""
        kept = np.ones(len(self._X), bool)
        kept[list(self.left_out)] = False
        return kept

    def match_subjects(self, enrolled: Mapping[int, Entry]) -> None:
        """Try each row on its subject: as they are enrolled, or else on their other rows."""
        claims, marked = self._claims, np.zeros(len(self._X), bool)
        for subject, entry in enrolled.items():
            rows = claims.rows(subject)
            marked[rows] = ~self._accepted(self._scores(entry, self._X[rows]))
        new = np.setdiff1d(np.flatnonzero(claims.sizes > 1), list(enrolled), assume_unique=True)
        for start in range(0, len(new), _SUBJECTS_AT_ONCE):
            for subject in self._in_doubt(new[start : start + _SUBJECTS_AT_ONCE]):
                rows = claims.rows(subject)
                marked[rows] = ~self._of_one_person(self._X[rows])
        names = claims.names.repeat(claims.sizes)[marked[claims.order]].tolist()
        for row, name in zip(claims.order[marked[claims.order]].tolist(), names, strict=True):
            self.left_out[row] = f"does not match {name!r}"
        lost = claims.names[2 * np.add.reduceat(marked[claims.order], claims.starts) > claims.sizes]
        fnmr = self._calibration.fnmr()
        expected = 0.5 if fnmr is None else _FNMR_MARGIN * fnmr + _LEAST_FNMR
        if marked.all() or exceeds_rate(len(lost), len(new) + len(enrolled), expected, _CHANCE):
            more = f" and {len(lost) - _LISTED:,} more" * (len(lost) > _LISTED)
            raise Refused(
                f"{marked.sum():,} of {len(marked):,} samples do not match the subjects that they "
                f"name ({', '.join(map(repr, lost[:_LISTED].tolist()))}{more}), so nobody was "
                "enrolled. Different people may share a name, the wrong column may have been read "
                "(see --subjects), or the model may be another. If the samples are only poor, "
                "take new ones or give --allow-mismatched.",
                self.left_out,
            )

    def try_impostors(
        self, enrolled: Iterable[int], accounts: Sequence[Entry], allow_lookalikes: bool
    ) -> None:
        """Try a row of each newcomer as an impostor, on the others and on some ``accounts``."""
        claims, kept = self._claims, self.kept
        new = np.logical_or.reduceat(kept[claims.order], claims.starts)
        new[list(enrolled)] = False
        slow = self._system.info.decides or self._system.scheme.writes("compare")
        chosen = np.random.default_rng(0).permutation(np.flatnonzero(new))
        chosen = chosen[: _TRIED_IF_SLOW if slow else _TRIED_NEWCOMERS]
        X = self._X[[rows[kept[rows].argmax()] for rows in map(claims.rows, chosen)]]
        names = claims.names[chosen].tolist()
        alike: dict[int, str] = {}
        if len(X) > 1:
            pairs = np.triu(np.ones((len(X),) * 2, bool), 1)
            parts = zip(self._systems, np.array_split(X, len(self._systems)), strict=True)
            scores = np.where(
                pairs, np.vstack([_scores(s, own, X) for s, own in parts if len(own)]), np.nan
            )
            for owner, impostor in self._beyond_chance(scores, names, names):
                alike |= {chosen[impostor]: names[owner], chosen[owner]: names[impostor]}
        if len(X) and accounts:
            scores = np.array([self._scores(entry, X[:TRIED_ACCOUNTS]) for entry in accounts])
            owners = [entry.name for entry in accounts]
            alike |= {chosen[i]: owners[o] for o, i in self._beyond_chance(scores, owners, names)}
        for subject, owner in () if allow_lookalikes else alike.items():
            fault = f"of {claims.names[subject].item()!r} would open the account of {owner!r}"
            self.left_out |= dict.fromkeys(claims.rows(subject).tolist(), fault)
            if len(self.left_out) == len(self._X):
                raise Refused(
                    f"A sample {fault}, with a score beyond chance, so nobody was enrolled. "
                    f"If they are twins or one person, give --allow-lookalikes. If not, {_CAUSE}.",
                    self.left_out,
                )

    def _beyond_chance(self, scores: np.ndarray, owners: list[str], impostors: list[str]) -> Any:
        """The places of scores that no stranger should reach. NaN is a pair that does not count."""
        fmr, tried = self._calibration.fmr, np.count_nonzero(~np.isnan(scores))
        opened = int(np.count_nonzero(self._accepted(scores)))
        if exceeds_rate(opened, int(tried), _FMR_MARGIN * fmr, _CHANCE):
            owner, impostor = np.unravel_index(np.nanargmax(scores), scores.shape)
            raise Refused(
                f"Tried as impostors, newcomers are accepted in {opened:,} of {tried:,} claims, "
                f"where the store promises {fmr:g}; thus {impostors[impostor]!r} would open "
                f"the account of {owners[owner]!r}. Nobody was enrolled: {_CAUSE}."
            )
        if self._system.info.decides:
            return []
        return np.argwhere(
            scores >= self._calibration.search_threshold(math.ceil(tried * fmr / _CHANCE))
        )

    def _in_doubt(self, subjects: np.ndarray) -> np.ndarray:
        """Those with a row that their first does not accept."""
        claims, system = self._claims, self._system
        starts, counts = claims.starts[subjects], claims.sizes[subjects] - 1
        owners, probes = np.arange(len(subjects)).repeat(counts), np.arange(counts.sum())
        later = claims.order[probes + (starts + 1 - counts.cumsum() + counts)[owners]]
        first = system.enrol(self._X[claims.order[starts]], seed=0)
        scores = pair_scorer(*system.sides(first, system.query(self._X[later])))(owners, probes)
        return subjects[np.unique(owners[~self._accepted(scores)])]

    def _of_one_person(self, X: np.ndarray) -> np.ndarray:
        """The rows that match the one which most match; none if as many are clearly another's."""
        scores = _scores(self._system, X[:_TRIED_SAMPLES], X)
        matches = self._accepted(scores)
        np.fill_diagonal(matches, True)
        kept = matches[matches.sum(axis=1).argmax()]
        rivals = matches[~kept[: len(matches)]] & ~kept
        near = self._calibration.threshold
        near -= 0 if self._system.info.decides else _NEAR_MISS * self._calibration.decay
        ties = rivals[rivals.sum(axis=1) >= kept.sum()]
        return kept & (
            not len(ties) or scores[kept[: len(scores)]][:, ties.any(axis=0)].mean() >= near
        )

    def _accepted(self, scores: np.ndarray) -> np.ndarray:
        return reach(scores, self._calibration.threshold)


def _scores(system: System, references: np.ndarray, probes: np.ndarray) -> np.ndarray:
    return system.match(system.enrol(references, seed=0), system.query(probes))
