"""Finished jobs on disk, named by everything that they depend on."""

import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .._runtime.files import atomic
from .._runtime.fingerprint import fingerprint
from .job import Job, Outcome
from .options import Options

PACKAGES = ("bob.bio.cancelable", "numpy", "scipy", "numba", "cryptography")

_OF_ATTACKS = ("own_attacks", "effort", "score_leak")
_OF_OTHER_JOBS = ("pairs", "identification")


class Parts:
    """A folder of outcomes; with None for the folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def load(self, name: str) -> Outcome | None:
        """The saved outcome; None if there is none, or if it is damaged in any way."""
        if self._folder is None:
            return None
        try:
            seal, _, content = (self._folder / f"{name}.json").read_bytes()[2:-1].partition(b'",')
        except FileNotFoundError:
            return None
        intact = seal == fingerprint([name, content]).encode()
        return Outcome.from_json(json.loads(content)) if intact else None

    def save(self, name: str, outcome: Outcome) -> None:
        """Keep an outcome, unless it is a failure: that is tried again."""
        if self._folder is not None and not outcome.error:
            content = json.dumps(vars(outcome), default=lambda number: number.item()).encode()
            with atomic(self._folder / f"{name}.json") as scratch:
                scratch.write_bytes(b'["%s",%s]' % (fingerprint([name, content]).encode(), content))


def part_name(job: Job, options: Options, inputs: list[Any]) -> str:
    """Identify a job by its scheme, scenario, seed, options and code, and its ``inputs``."""
    chosen = [getattr(options, name) for name in (_OF_ATTACKS if job.attack else _OF_OTHER_JOBS)]
    # As bytes, since the fingerprint of a text includes any file of that name.
    facts = ascii([job.label, job.scenario.name, job.seed, job.attack, job.spare]).encode()
    return fingerprint([facts, chosen, inputs, _our_code()])[:40]


def versions() -> dict[str, str]:
    return {package: version(package) for package in PACKAGES}


@cache
def _our_code() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return fingerprint([json.dumps(versions()).encode(), *map(Path.read_bytes, sources)])
