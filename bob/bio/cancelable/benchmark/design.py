"""What the options ask of one data set: its pairs, its groups and its development rows."""

import numpy as np

from .._runtime.fingerprint import fingerprint
from ..embeddings import Embeddings
from ..errors import InputError
from ..labels import canonical_label
from ..protocol import Pairs, Protocol, Split
from ..protocol.trials import Trials
from ..readers.trials import read_trials
from ..scoring import score_files
from .options import Options

MAX_GROUP_NAMES = 100

_ROLES = {
    "development": ("dev", "devel", "development", "val", "valid", "validation"),
    "evaluation": ("eval", "evaluation", "test"),
    "training": ("train", "training", "world"),
}


class Design:
    """A data set with the options applied to it, or refused before any work is done.

    Attributes
    ----------
    everything
        The pairs of all rows.
    protocol
        The pairs that figures are about: with a split, those of the evaluation rows.
    development, evaluation
        Masks of the rows; None without a split.
    groups
        A mask of the rows of each group, by name.
    """

    def __init__(self, data: Embeddings, options: Options) -> None:
        _require_pairs(data)
        if options.background is not None:
            data.require_others(options.background)
        self.data, self.options = data, options
        self.everything = _protocol(data, options)
        self.development, self.evaluation = self._split(options.split)
        self.protocol = self.evaluated(self.everything)
        self.groups = self._groups(options.groups)
        if options.scores is not None:
            score_files.check_size(self.protocol.n_mated + self.protocol.n_non_mated)

    def evaluated(self, protocol: Protocol) -> Protocol:
        """Those of a protocol's pairs that figures are about."""
        return protocol if self.evaluation is None else protocol.within(self.evaluation)

    def splits(self, trained: bool, seed: int) -> list[Split]:
        """What each fitted system learns from, beside any background, and what it scores."""
        if trained and self.options.background is None:
            return self.everything.splits(seed)
        return [Split(np.zeros(len(self.data), bool), self.everything)]

    def training(self, split: Split) -> Embeddings | None:
        """The other persons on whom a scheme is fitted for a split."""
        return self.data.take(split.training) if split.training.any() else self.options.background

    def digest(self) -> str:
        """What the recognition figures depend on, beside the data."""
        masks = [(name.encode(), mask) for name, mask in self.groups.items()]
        return fingerprint([self.everything.digest(), self.development, self.evaluation, masks])

    def _split(self, column: str | None) -> tuple[np.ndarray | None, np.ndarray | None]:
        if column is None:
            return None, None
        roles = np.char.lower(self._column(column, "--split"))
        if unknown := set(roles.tolist()).difference(*_ROLES.values()):
            raise InputError(
                f"{self.data.name}: the column {column} of --split holds {min(unknown)!r}; it "
                "takes dev and eval (or val and test), and train for rows to leave out."
            )
        development, evaluation = (np.isin(roles, _ROLES[role]) for role in list(_ROLES)[:2])
        for role, mask in zip(_ROLES, (development, evaluation), strict=False):
            pairs = self.everything.within(mask)
            if not (pairs.n_mated and pairs.n_non_mated):
                raise InputError(
                    f"{self.data.name}: the {role} rows of the column {column} give "
                    f"{pairs.n_mated:,} mated and {pairs.n_non_mated:,} non-mated pairs; --split "
                    "needs both kinds on both sides."
                )
        if isinstance(self.everything, Trials):
            self._require_one_role(self.everything, development + 2 * evaluation, column)
        return development, evaluation

    def _require_one_role(self, trials: Trials, roles: np.ndarray, column: str) -> None:
        if (mixed := roles[trials.references] != roles[trials.probes]).any():
            rows = [trials.references[mixed.argmax()], trials.probes[mixed.argmax()]]
            one, other = self.data.samples[rows].tolist()
            raise InputError(
                f"{self.data.name}: {mixed.sum():,} trials, such as {one!r} with {other!r}, join "
                f"rows that the column {column} keeps apart, so --split would drop them."
            )

    def _groups(self, column: str | None) -> dict[str, np.ndarray]:
        if column is None:
            return {}
        labels = self._column(column, "--groups")
        names = sorted(set(labels[self.protocol.rows].tolist()) - {""})
        if not 2 <= len(names) <= MAX_GROUP_NAMES:
            raise InputError(
                f"{self.data.name}: the column {column} has {len(names):,} different values, and "
                f"--groups takes 2 to {MAX_GROUP_NAMES}."
            )
        seen: dict[str, str] = {}
        for name in names:
            if (other := seen.setdefault(name.casefold(), name)) != name:
                raise InputError(
                    f"{self.data.name}: the groups {other!r} and {name!r} differ only in case. "
                    "Spell them alike, or tell them apart."
                )
        return {name: labels == name for name in names}

    def _column(self, name: str, option: str) -> np.ndarray:
        columns = self.data.columns
        found = [key for key in columns if key.strip().casefold() == name.casefold()]
        if name not in columns and len(found) != 1:
            offer = f"its other columns are {', '.join(columns)}" if columns else "it has no others"
            raise InputError(f"{self.data.name} has no column {name!r} for {option}; {offer}.")
        values, places = np.unique(columns[name if name in columns else found[0]], False, True)
        return np.array([canonical_label(value) for value in values.tolist()])[places]


def _protocol(data: Embeddings, options: Options) -> Protocol:
    if options.trials is None:
        return Pairs(data.subjects, data.persons, options.pairs)
    trials = read_trials(options.trials, data, options.encoding)
    if not (trials.n_mated and trials.n_non_mated):
        raise InputError(
            f"{options.trials}: it lists {trials.n_mated:,} mated and {trials.n_non_mated:,} "
            "non-mated trials, and error rates need both kinds."
        )
    return trials


def _require_pairs(data: Embeddings) -> None:
    if len(set(data.persons)) < 2:
        raise InputError(f"{data.name}: there is only one person, so no pair is non-mated.")
    if len(set(data.subjects)) == len(data):
        raise InputError(
            f"{data.name}: no subject has two samples, so no pair is mated. If the wrong "
            "labels were read, name the right ones with --subjects."
        )
