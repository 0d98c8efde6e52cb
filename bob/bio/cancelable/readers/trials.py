"""Trial lists, matched with the samples of a data set."""

from pathlib import Path

import numpy as np

from .._runtime.files import PathLike
from ..embeddings import Embeddings
from ..errors import InputError
from ..protocol.trials import Trials
from .coded_lines import read_coded_lines
from .options import ReadOptions, about
from .sample_names import AMBIGUOUS, MISSING, SampleNames
from .trial_forms import Entries, listed

MAX_FOLDS = 100


def read_trials(path: PathLike, data: Embeddings, encoding: str = ReadOptions.encoding) -> Trials:
    """Read a VoxCeleb, Kaldi or LFW list, or a table of pairs, as rows of ``data``.

    No trial is dropped: one whose sample is missing, or whose label contradicts the subjects,
    is an ``InputError``.
    """
    with about(Path(path)):
        if not data.labelled:
            raise InputError(f"trials need the subjects of {data.name}; give them with --labels.")
        samples = SampleNames(data.samples)
        found = listed(read_coded_lines(Path(path), encoding), samples)
        rows = samples.rows(found.names)
        _require_samples(found, rows, samples, data)
        references, probes = rows.take(found.pairs)
        if (same := references == probes).any():
            raise InputError(
                f"{same.sum():,} of {len(same):,} trials compare a sample with itself, "
                f"such as {data.samples[references[same.argmax()]].item()!r} in line "
                f"{found.lines[same.argmax()] + 1:,}. Remove them from the list."
            )
        if found.folds is not None and found.folds.max() >= MAX_FOLDS:
            raise InputError(f"{found.folds.max() + 1:,} folds is over the limit of {MAX_FOLDS}.")
        trials = Trials(data.subjects, data.persons, references, probes, found.folds)
        mated = trials.are_mated(references, probes)
        if found.mated is not None and (wrong := found.mated != mated).any():
            i = int(wrong.argmax())
            one, other = (found.names[k] for k in found.pairs[:, i])
            subjects = data.subjects[[references[i], probes[i]]].tolist()
            raise InputError(
                f"the labels of {wrong.sum():,} of {len(wrong):,} trials contradict the subjects "
                f"of {data.name}. Line {found.lines[i] + 1:,} calls {one!r} and {other!r} "
                f"{'mated' if found.mated[i] else 'non-mated'}, but their subjects are "
                f"{subjects[0]!r} and {subjects[1]!r}. Mend the list, or see --subjects."
            )
        return trials


def _require_samples(
    found: Entries, rows: np.ndarray, samples: SampleNames, data: Embeddings
) -> None:
    for fault in (MISSING, AMBIGUOUS):
        if not (rows == fault).any():
            continue
        bad = (rows == fault)[found.pairs]
        i = int(bad.any(axis=0).argmax())
        name = found.names[found.pairs[bad[:, i].argmax(), i]]
        count = f"{bad.any(axis=0).sum():,} of {len(found.lines):,} trials name a sample that"
        example = f"such as {name[:200]!r} in line {found.lines[i] + 1:,}"
        if fault == AMBIGUOUS:
            one, other = (samples.samples[row] for row in samples.candidates(name)[:2])
            raise InputError(
                f"{count} is ambiguous, {example}: it fits {one!r} and {other!r}. "
                "Give the list the folders or extensions that tell them apart."
            )
        known = f"Its samples are named like {samples.samples[0]!r}"
        raise InputError(
            f"{count} {data.name} lacks, {example}. "
            + (f"{known}; " if data.named else "It does not name its samples; ")
            + "--samples chooses the column of their names."
        )
    if clash := samples.clash(found.names, rows):
        raise InputError(
            f"{clash[0]!r} and {clash[1]!r} both fit the sample {clash[2]!r}. "
            f"Give the samples of {data.name} the folders that tell them apart."
        )
