"""Whole commands, as users run them."""

import os
import time
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from distributed import Client, LocalCluster

import bob.measure
from bob.bio.cancelable import BioHash, Key
from bob.bio.cancelable.benchmark import Options, run_benchmark
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.metrics import estimate_rates
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.results import Results
from bob.bio.cancelable.scoring import tally
from bob.bio.cancelable.synthetic import Recipe, generate, population
from tests.reference import NAMES, paper_pairs, similarity, usual

from .timing import Row, best, command, once

_BENCHMARK = "cancelable benchmark --no-attacks"
_SAMPLED_KEYS = 10
_SAMPLED_PAIRS = 50_000
_DATABASE = """
from bob.bio.cancelable.database import EmbeddingDatabase
database = EmbeddingDatabase("data.npz", "{}")
database.score_all_vs_all = database.protocol != "paper"
"""
_STOCK = """
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from bob.bio.base.algorithm import Distance
from bob.bio.base.pipelines import PipelineSimple
from bob.pipelines import wrap

Q = np.linalg.qr(np.random.default_rng(0).normal(size=(512, 512)))[0]
plain = FunctionTransformer(lambda X: (np.asarray(X) @ Q > 0).astype(float))
pipeline = PipelineSimple(make_pipeline(wrap(["sample"], plain)), Distance())
"""


def benchmark() -> Iterator[Row]:
    """The benchmark on synthetic-face without attacks, beside plain NumPy and bob.measure."""
    with TemporaryDirectory() as folder:
        command(f"{_BENCHMARK} -o warm", folder)
        seconds, memory = command(f"{_BENCHMARK} synthetic-face", folder)
    yield f"{memory:.2f} GB; peer from {_SAMPLED_KEYS} keys", seconds, _usual_benchmark()


def workers() -> Iterator[Row]:
    """The benchmark without attacks, on two threads or Dask workers beside one."""
    for name in ("synthetic-voice", "synthetic-face"):
        with TemporaryDirectory() as folder:
            command(f"{_BENCHMARK} -o warm", folder)
            two, one = (command(f"{_BENCHMARK} {name} -o {n}", folder, n)[0] for n in (2, 1))
        yield f"{name}, threads, with start-up and report", two, one
        two, one = (
            _on_workers(n, population(name), ["paper"], Options(attacks=False))[0] for n in (2, 1)
        )
        yield f"{name}, Dask workers that are running", two, one


def scale() -> Iterator[Row]:
    """All pairs of 100,000 samples of 512 features, BioHash, stolen key, beside 60 s."""
    data, scheme = generate("", Recipe([10] * 10_000, 512, 60, 1.0)), BioHash(Key.generate())

    def alone() -> None:
        templates = scheme.transform(data.vectors)
        pairs = Pairs(data.subjects, kind="all")
        estimate_rates(tally(scheme.comparator, templates, templates, pairs), range(2, 10))

    yield "through the API, with intervals", best(alone), 60
    with TemporaryDirectory() as folder:
        data.save(Path(folder, "data.npz"))
        words = f"{_BENCHMARK} data.npz -s biohash --scenario stolen --pairs all"
        seconds, memory = command(f"{words} -o out", folder)
        expected = Results.load(Path(folder, "out"))
    yield f"the command, with the baseline and the control, {memory:.2f} GB", seconds, 60
    options = Options(pairs="all", attacks=False, scenarios=("stolen",))
    seconds, found = _on_workers(2, replace(data, name="data"), ["biohash"], options)
    assert (set(found.figures), found.curves) == (set(expected.figures), expected.curves)
    yield "the same on two Dask workers, with identical results", seconds, 60


def pipeline() -> Iterator[Row]:
    """`bob bio pipeline simple`, beside stock Bob with a plain transformer and `Distance`."""
    with TemporaryDirectory() as folder:

        def prepare(sizes: list[int], protocol: str) -> None:
            generate("", Recipe(sizes, 512, 60, 1.0)).save(Path(folder, "data.npz"))
            Path(folder, "db.py").write_text(_DATABASE.format(protocol))

        def run(words: str) -> tuple[float, float]:
            with TemporaryDirectory() as output:
                return command(f"bob bio pipeline simple db.py {words} -o {output}", folder)

        Path(folder, "stock.py").write_text(_STOCK)
        ours = "biohash stolen-token"
        prepare([2] * 3, "paper")
        run(ours)
        prepare([7] * 500, "enrol-probe")
        yield "1.5 million comparisons, start-up included", run(ours)[0], run("stock.py")[0]
        prepare([100] * 50, "paper")
        quick = best(partial(_in_this_process, ours, folder))
        stock = once(partial(_in_this_process, "stock.py", folder))
        yield "paper's pairs of 5,000 samples, start-up aside", quick, stock
        prepare([192] * 50 + [110] * 100, "paper")
        for words in (ours, "mlp-hash", "iom-grp per-sample-keys"):
            seconds, memory = run(words)
            yield f"MOBIO's size, {words}, {memory:.2f} GB, beside 60 s", seconds, 60


def _on_workers(
    count: int, data: Embeddings, schemes: list[str], options: Options
) -> tuple[float, Results]:
    """A benchmark on Dask worker processes, after a small one that makes them load their code."""
    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # Dask sets its workers' variables in this process, where later commands would inherit them.
    with (
        patch.dict(os.environ),
        LocalCluster(n_workers=count, **local) as cluster,
        Client(cluster) as client,
    ):
        run_benchmark(population(), schemes, options, client=client)
        start = time.perf_counter()
        results = run_benchmark(data, schemes, options, client=client)
        return time.perf_counter() - start, results


def _in_this_process(words: str, folder: str) -> None:
    from bob.bio.base.script.pipeline_simple import pipeline_simple

    with chdir(folder), TemporaryDirectory() as output:
        pipeline_simple(["db.py", *words.split(), "-o", output], standalone_mode=False)


def _usual_benchmark() -> float:
    """Samples of keys and of pairs, scaled up. It leaves out MI, intervals, floors and plots."""
    data = population("synthetic-face")
    X, subjects = data.vectors, len(set(data.subjects))
    non_mated, mated = paper_pairs(data.subjects)
    total = 0.0
    for name in NAMES:
        total += len(X) * np.median(
            [once(partial(usual, name, X[:1], k)) for k in range(_SAMPLED_KEYS)]
        )
        total += subjects * best(partial(usual, name, X[: len(X) // subjects], 0))
        total += once(partial(usual, name, X, 0))
        T = usual(name, X[:1000], 0)
        a, b = mated[:, :_SAMPLED_PAIRS]
        start = time.perf_counter()
        scores = similarity(name, T[a], T[b])
        pairs = mated.shape[1] + non_mated.shape[1]
        total += 3 * (time.perf_counter() - start) * pairs / _SAMPLED_PAIRS
        sides = np.resize(scores, non_mated.shape[1]) / 2, np.resize(scores, mated.shape[1])
        total += 2 * best(partial(bob.measure.eer, *sides))
    return total
