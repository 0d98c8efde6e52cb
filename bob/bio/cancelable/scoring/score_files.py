"""Writing the score files that `bob bio metrics` reads, without an object for each score."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._runtime.files import PathLike, as_cell, atomic
from .._runtime.outputs import Kind, starts_with
from ..errors import InputError
from .walk import Scored

MAX_SCORES = 10**9
"""About 50 GB of text."""

SCORES = Kind(
    "a score file",
    starts_with(
        rb"probe_template_id,probe_subject_id,bio_ref_template_id,bio_ref_subject_id,score\n"
    ),
)
# Without a header, ours cannot be told from those of other programs.
_FOUR_COLUMNS = Kind("a score file", starts_with(rb"(\S+ ){3}[-+.\w]+\n"), precious=True)

# What pandas.read_csv documents as missing values.
_MISSING = re.compile(r"|#N/A( N/A)?|#NA|-?(1\.#IND|1\.#QNAN|NaN|nan)|<NA>|N/?A|NULL|None|n/a|null")

type Columns = dict[str, Sequence[object]]
"""One side's labels. It has ``template_id`` and ``subject_id``, and may have more."""


def columns(samples: np.ndarray, subjects: np.ndarray) -> Columns:
    """The labels of a side on which each sample is a template."""
    return {"template_id": samples.tolist(), "subject_id": subjects.tolist()}


def kind_of(path: PathLike) -> Kind:
    """The kind of score file that :func:`write_scores` writes under this name."""
    return SCORES if Path(path).suffix == ".csv" else _FOUR_COLUMNS


def check_size(n_scores: int) -> None:
    """Refuse a score file beyond the limit, before any work is done."""
    if n_scores > MAX_SCORES:
        raise InputError(f"{n_scores:,} scores are over the limit of {MAX_SCORES:,} for a file.")


def write_scores(
    path: PathLike, references: Columns, probes: Columns, blocks: Iterable[Scored]
) -> int:
    """Write Bob's CSV if the name ends in ``.csv``, else its four columns. Return the count.

    Its owner alone can read the file: enough scores give the embeddings, up to a rotation.
    """
    if kind_of(path) is SCORES:
        names = [f"probe_{name}" for name in probes] + [f"bio_ref_{name}" for name in references]
        header = ",".join(map(_cell, [*names, "score"])) + "\n"
        of_probes, of_references = (_lines(s.values(), _cell, ",") for s in (probes, references))
    else:
        header = ""
        of_references = _lines([references["subject_id"]], _word, " ")
        of_probes = _lines([probes["subject_id"], probes["template_id"]], _word, " ")
    count = 0
    with atomic(path, private=True) as scratch, scratch.open("wb") as file:
        file.write(header.encode())
        for block in blocks:
            labels = [of_probes.take(block.probes), of_references.take(block.references)]
            file.write(_joined(labels if header else labels[::-1], block.scores))
            count += len(block.scores)
    return count


def _joined(labels: list[pa.Array], scores: np.ndarray) -> pa.Buffer:
    # Most scores recur, so each is turned into text once.
    distinct = pa.array(scores).dictionary_encode()
    numbers = distinct.dictionary.cast(pa.large_string()).take(distinct.indices)
    end, gap = (pa.scalar(text, pa.large_string()) for text in ("\n", ""))
    lines = pc.binary_join_element_wise(*labels, numbers, end, gap)
    return lines.buffers()[2][: np.frombuffer(lines.buffers()[1], np.int64)[len(lines)]]


def _lines(
    labels: Iterable[Sequence[object]], escape: Callable[[str], str], separator: str
) -> pa.Array:
    cells = [[escape(str(value)) + separator for value in column] for column in labels]
    return pa.array(map("".join, zip(*cells, strict=True)), pa.large_string())


def _cell(text: str) -> str:
    # Bob reads a subject named NA as missing, and would then call its mated pairs non-mated.
    text = "'" + text if _MISSING.fullmatch(text) else as_cell(text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",\r\n]', text) else text


def _word(text: str) -> str:
    return re.sub(r'[\s%"]', lambda match: quote(match[0]), text)
