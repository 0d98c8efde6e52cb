"""Finished jobs on disk, named by everything that they depend on."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

from .._runtime.files import atomic
from .._runtime.fingerprint import fingerprint
from ..embeddings import Embeddings
from ..protocol import key_ids
from .job import Job, Options, Outcome

PACKAGES = ("bob.bio.cancelable", "numpy", "scipy", "numba", "cryptography")
_WITNESS_ROWS = 4


class Parts:
    """A folder of outcomes; with None for the folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def load(self, name: str) -> Outcome | None:
        """The saved outcome; None if there is none, or if it is damaged."""
        if self._folder is None:
            return None
        try:
            return Outcome.from_json(json.loads((self._folder / f"{name}.json").read_bytes()))
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def save(self, name: str, outcome: Outcome) -> None:
        """Keep an outcome, unless it is a failure: that is tried again."""
        if self._folder is not None and not outcome.error:
            with atomic(self._folder / f"{name}.json") as scratch:
                scratch.write_text(json.dumps(vars(outcome), default=float))


def part_name(job: Job, options: Options, data: Embeddings, digests: list[str]) -> str:
    """Identify a job by its data, scheme, parameters, seed and code."""
    facts = [digests, job.label, job.scenario, job.seed, job.attack, options.pairs, _our_code()]
    if job.variant is not None and not job.variant.built_in:
        facts += [fingerprint(job.variant), _behaviour(job, data)]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:40]


def versions() -> dict[str, str]:
    return {package: version(package) for package in PACKAGES}


def _behaviour(job: Job, data: Embeddings) -> str:
    """A few scores and templates, which reveal changes in whatever a user's scheme calls."""
    few = data.take(slice(_WITNESS_ROWS))
    scheme = job.scheme().fit(few.vectors)
    labels = key_ids(job.scenario, few.subjects, few.samples)
    templates = scheme.transform(few.vectors, labels)
    scores = scheme.bulk_comparator().compare(templates, scheme.probe(few.vectors, labels))
    return hashlib.sha256(templates.tobytes() + scores.tobytes()).hexdigest()


@cache
def _our_code() -> str:
    digest = hashlib.sha256(json.dumps(versions()).encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
