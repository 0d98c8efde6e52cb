import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import NAMES
from sklearn.pipeline import make_pipeline

import bob.measure as measure
from bob.bio.base.pipelines import PipelineSimple, execute_pipeline_simple
from bob.bio.base.score.load import split
from bob.bio.cancelable import BioHash, Key
from bob.bio.cancelable.benchmark import Options, run_benchmark
from bob.bio.cancelable.database import EmbeddingDatabase
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.pipeline import Protector, TemplateComparison, protect_pipeline
from bob.bio.cancelable.readers import read_embeddings
from bob.bio.cancelable.synthetic import population
from bob.pipelines import Sample, wrap

WORDS = {"normal": "", "stolen": "stolen-token", "per-sample": "per-sample-keys"}
DATA = population().take(slice(60))
SCHEME = BioHash(Key.from_seed(0))


def write_database(arguments):
    text = "from bob.bio.cancelable.database import EmbeddingDatabase\n"
    Path("db.py").write_text(f"{text}database = EmbeddingDatabase({arguments})")


def scores_like_the_benchmarks(bob, dataset, name, scenario, counts):
    bob(f"bio pipeline simple db.py {name} {WORDS[scenario]}")
    scores = split("results/scores-dev.csv", sort=True)
    theirs = split(f"scores/{dataset}/{name}-{scenario}.csv", sort=True)
    assert [len(side) for side in scores] == counts
    assert all(map(np.array_equal, scores, theirs, strict=True))
    return scores


@pytest.mark.parametrize("name", NAMES)
def test_the_pipeline_gives_the_benchmarks_scores(bob, shared, name):
    path = shared / "embeddings" / "lfw-arcface128.npz"
    write_database(repr(str(path)))
    options = Options(attacks=False, scores=Path("scores"))
    figures = run_benchmark(read_embeddings(path), [name], options).figures
    eer = {f.scenario: f.value for f in figures if (f.scheme, f.metric) == (name, "eer")}
    for scenario in WORDS:
        scores = scores_like_the_benchmarks(bob, "lfw-arcface128", name, scenario, [48_205, 4_665])
        if scenario in eer:
            assert measure.eer(*scores) == pytest.approx(eer[scenario], abs=1e-12)
            assert f" {100 * eer[scenario]:.3f}%" in bob("bio metrics -d 3 results/scores-dev.csv")
    bob("bio det results/scores-dev.csv -o det.pdf")
    assert Path("det.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", NAMES)
def test_the_pipeline_gives_the_benchmarks_scores_on_synthetic_data(bob, name):
    DATA.save("data.npz")
    write_database("'data.npz'")
    run_benchmark(DATA, [name], Options(attacks=False, scores=Path("scores")))
    for scenario in WORDS:
        scores_like_the_benchmarks(bob, "synthetic-small", name, scenario, [45, 150])


def test_every_client_gives_the_same_file(bob, examples):
    words = "bio pipeline simple my_database.py mlp-hash per-sample-keys"
    bob(f"{words} -o default")
    bob(f"{words} -o plain --no-dask")
    program = Path(sys.executable).with_name("bob")
    subprocess.run([program, *f"{words} -o parallel -l local-parallel -w 2".split()], check=True)
    files = [Path(name, "scores-dev.csv").read_bytes() for name in ("default", "plain", "parallel")]
    assert files[0] == files[1] == files[2] and files[0].count(b"\n") == 1 + 1800 + 7140


def test_the_words_are_listed(bob):
    listed = bob("bio resources -t config -p bob.bio.cancelable").split()
    assert {*NAMES, "stolen-token", "per-sample-keys"} <= set(listed)


def test_labels_stay_text_and_stay_mated(bob):
    names = ["NA", "=1+1", "007", "7", 'a "b",c', "<script>", "../x", "'NA", "a b", "a%20b"]
    Embeddings.create("odd", DATA.vectors, np.repeat(names, 6)).save("odd.npz")
    write_database("'odd.npz'")
    bob("bio pipeline simple db.py biohash")
    bob("bio pipeline simple db.py biohash -nmeta")
    for name in ("results/scores-dev.csv", "results/scores-dev"):
        assert [len(side) for side in split(name)] == [45, 150]
    cells = pd.read_csv("results/scores-dev.csv", dtype=str).to_numpy().ravel()
    assert not any(cell.startswith("=") for cell in cells)


def test_centring_needs_other_subjects(bob, examples):
    bob("bio pipeline simple my_database.py biohash centred", fails="background=")


def test_the_scheme_works_in_bobs_wrap():
    labels = zip(DATA.vectors, DATA.subjects, strict=True)
    samples = [Sample(x, subject_id=subject) for x, subject in labels]
    wrapped = wrap(["sample"], SCHEME)
    templates = [sample.data for sample in wrapped.transform(samples)]
    assert np.array_equal(templates, SCHEME.transform(DATA.vectors, DATA.subjects))
    samples[0].data = None
    with pytest.raises(InputError, match="key_ids"):
        [sample.data for sample in wrapped.transform(samples)]


@pytest.mark.parametrize("client", [None, "single-threaded"])
@pytest.mark.parametrize("fusion", ["max", "mean"])
def test_stock_bob_agrees(tmp_path, client, fusion):
    database = EmbeddingDatabase(DATA, "enrol-probe", enrol=3)
    stock = PipelineSimple(make_pipeline(Protector(SCHEME)), TemplateComparison(SCHEME, fusion))
    tables = []
    for pipeline in (stock, protect_pipeline(None, SCHEME, fusion=fusion)):
        execute_pipeline_simple(
            pipeline, database, client, ["dev"], tmp_path, True, True, *[None] * 3
        )
        tables.append(pd.read_csv(tmp_path / "scores-dev.csv").sort_index(axis=1))
        assert [p.name for p in tmp_path.rglob("*") if p.is_file()] == ["scores-dev.csv"]
    pd.testing.assert_frame_equal(*tables)
    templates = SCHEME.transform(DATA.vectors, DATA.subjects)
    first = getattr(np, fusion)((templates[:3] == templates[3]).mean(axis=1))
    assert tables[1].score[0] == pytest.approx(first)


def test_scores_iterate_as_sample_sets():
    database = EmbeddingDatabase(DATA, "enrol-probe")
    scores = list(
        protect_pipeline(None, SCHEME, "stolen")([], database.references(), database.probes())
    )
    templates = SCHEME.transform(DATA.vectors)
    assert len(scores) == 50 and scores[0].subject_id == scores[0][0].subject_id
    assert [s.data for s in scores[0]] == (templates[::6] == templates[1]).mean(axis=1).tolist()
