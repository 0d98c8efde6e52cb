"""The work that a job is made of. Each function may run on another machine."""

import copy
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import attacks, score_files, scoring
from ..comparators import Comparator, Cosine
from ..embeddings import Embeddings
from ..metrics import irreversibility, recognition, unlinkability
from ..metrics.estimate import NotAvailable, or_reason
from ..protocol import Pairs
from ..schemes import Scheme
from .job import Job, Outcome


class Chunk(NamedTuple):
    """The templates of some rows, their probes if those differ, and the time for each row."""

    rows: np.ndarray
    references: np.ndarray
    probes: np.ndarray | None
    seconds: float


class Protected(NamedTuple):
    """The templates of a whole data set, with their comparator."""

    comparator: Comparator
    references: np.ndarray
    probes: np.ndarray
    seconds: float | None = None


def fit(job: Job, others: Any, population: Embeddings, *_awaited: Any) -> Scheme:
    """The job's scheme, with the centre of the rows ``others`` if it takes one."""
    scheme = job.scheme()
    return scheme.fit(population.vectors[others]) if scheme.centre else scheme


def protect(rows: np.ndarray, labels: np.ndarray | None, fitted: Scheme, data: Embeddings) -> Chunk:
    scheme, X = copy.copy(fitted), data.vectors[rows]
    start = time.thread_time()
    references = scheme.transform(X, labels)
    seconds = (time.thread_time() - start) / len(rows)
    return Chunk(rows, references, scheme.probe(X, labels) if scheme.asymmetric else None, seconds)


def gather(scheme: Scheme, *chunks: Chunk) -> Protected:
    def whole(pieces: list[Any]) -> np.ndarray:
        shape = (sum(map(len, pieces)), *pieces[0].shape[1:])
        out = np.empty(shape, np.result_type(*{piece.dtype for piece in pieces}))
        for chunk, piece in zip(chunks, pieces, strict=True):
            out[chunk.rows] = piece
        return out

    references = whole([chunk.references for chunk in chunks])
    probes = references if chunks[0].probes is None else whole([chunk.probes for chunk in chunks])
    seconds = float(np.median([chunk.seconds for chunk in chunks]))
    return Protected(scheme.bulk_comparator(), references, probes, seconds)


def unprotected(data: Embeddings) -> Protected:
    return Protected(Cosine(), data.vectors, data.vectors)


def describe(protected: Protected) -> Outcome:
    templates = protected.references
    bits = 8 * templates.itemsize
    if templates.dtype.kind in "ui":
        bits = max(int(templates.max()) - min(int(templates.min()), 0), 1).bit_length()
    return Outcome(template_bits=bits * templates.shape[1], seconds=protected.seconds)


def count(index: int, parts: int, protected: Protected, pairs: Pairs) -> scoring.Part:
    return scoring.Scoring(*protected[:3], pairs).part(index, parts)


def join(*parts: scoring.Part) -> scoring.Part:
    return scoring.joined(parts)


def error_rates(fmr_exponents: range, note: str, part: scoring.Part) -> Outcome:
    tally = scoring.tally_of(part)
    estimates = recognition.estimate_rates(tally, fmr_exponents)
    outcome = Outcome({metric: estimate.noting(note) for metric, estimate in estimates.items()})
    if estimates["eer"].value is not None:
        fmr, fnmr = recognition.ErrorRates(tally.counts).det_points()
        outcome.curves["det"] = {"fmr": fmr.tolist(), "fnmr": fnmr.tolist()}
    return outcome | _distributions(tally, ("score", "mated", "non_mated"))


def linkability(note: str, part: scoring.Part) -> Outcome:
    tally = scoring.tally_of(part)
    estimates = {
        "d_sys": or_reason(lambda: unlinkability.d_sys_of(tally)),
        "maximal_linkability": or_reason(lambda: unlinkability.maximal_linkability_of(tally)),
    }
    outcome = Outcome({metric: estimate.noting(note) for metric, estimate in estimates.items()})
    return outcome | _distributions(tally, ("score", "mated", "non_mated", "d"))


def reduce(data: Embeddings) -> irreversibility.Reduced:
    return irreversibility.reduce_embeddings(data.vectors)


def information(reduced: irreversibility.Reduced, protected: Protected, pairs: Pairs) -> Outcome:
    arguments = reduced, protected.references, pairs.subjects
    estimate = or_reason(lambda: irreversibility.mutual_information_of(*arguments))
    return Outcome({"mutual_information": estimate})


def attack(job: Job, data: Embeddings, background: Embeddings | None) -> Outcome:
    figures = attacks.inversion_figures if job.scenario == "stolen" else attacks.linkage_figures
    return Outcome(figures(job.scheme(), data, job.seed, background))


def write_scores(path: Path, protected: Protected, pairs: Pairs, data: Embeddings) -> Outcome:
    labels = score_files.columns(data.samples, data.subjects)
    blocks = score_files.scored(
        protected.comparator.compare, *protected[1:3], pairs.earlier_partners()
    )
    score_files.write_scores(path, labels, labels, blocks)
    return Outcome()


def combine(*outcomes: Outcome) -> Outcome:
    whole = Outcome()
    for outcome in outcomes:
        whole |= outcome
    return whole


def _distributions(tally: scoring.Tally, columns: tuple[str, ...]) -> Outcome:
    try:
        found = unlinkability.distributions(tally.counts)
    except NotAvailable:
        return Outcome()
    return Outcome(curves={"scores": {name: getattr(found, name).tolist() for name in columns}})
