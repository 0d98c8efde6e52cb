"""Files that release 1.0.0 wrote open whole, and still match."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from released.make import SCENARIOS, SCHEMES

from bob.bio.cancelable import Key
from bob.bio.cancelable.readers import read_embeddings
from bob.bio.cancelable.results import Results
from bob.bio.cancelable.schemes.catalogue import one_variant

CASES = [(name, scenario) for name in SCHEMES for scenario in SCENARIOS]


@pytest.fixture(autouse=True)
def released_files(bob):
    shutil.copytree(Path(__file__).with_name("released"), ".", dirs_exist_ok=True)


def test_the_key_and_the_embeddings():
    stored = json.loads(Path("key.json").read_text())
    assert Key.load("key.json") == Key(bytes.fromhex(stored["secret"]))
    assert Key.load("key.json").fingerprint == stored["fingerprint"]
    data, arrays = read_embeddings("background.npz"), np.load("background.npz")
    assert np.array_equal(data.vectors, arrays["embeddings"]) and data.source == "synthetic"
    for labels in ("subjects", "samples", "persons"):
        assert getattr(data, labels).tolist() == arrays[labels].tolist()


@pytest.mark.parametrize(("name", "scenario"), CASES)
def test_the_same_key_and_embeddings_give_the_stored_templates(name, scenario):
    stored, X = np.load(f"templates/{name}-{scenario}.npz"), np.load("embeddings.npz")["embeddings"]
    key_ids = {"normal": stored["subjects"], "stolen": None, "per-sample": stored["samples"]}
    scheme = one_variant(SCHEMES[name]).build(Key.load("key.json"))
    assert np.array_equal(scheme.transform(X, key_ids=key_ids[scenario]), stored["templates"])


@pytest.mark.parametrize("name", [*(f"{n}-{s}" for n, s in CASES), "centred"])
def test_each_embedding_matches_its_stored_template(bob, name):
    more = {"own": "-s my_scheme.py", "centred": "--background background.npz"}
    words = f"templates/{name}.npz embeddings.npz -k key.json {more.get(name.split('-')[0], '')}"
    bob(f"bio cancelable compare {words} -o new.csv")
    table = pd.read_csv("new.csv", dtype={"probe_subject_id": str, "bio_ref_subject_id": str})
    best = table.loc[table.groupby("bio_ref_template_id").score.idxmax()]
    assert len(table) == 64 and len(best) == 8
    assert (best.probe_template_id == best.bio_ref_template_id).all()
    assert (best.probe_subject_id == best.bio_ref_subject_id).all()
    assert name.startswith("own") or best.score.to_numpy() == pytest.approx(1)


@pytest.mark.parametrize("name", SCHEMES)
@pytest.mark.parametrize(("scenario", "rows"), [("normal", 4), ("stolen", 8)])
def test_new_templates_match_the_stored_ones(bob, name, scenario, rows):
    """The last four rows are of subjects whose spelling, and so whose key, has changed."""
    read_embeddings("embeddings.npz").take(slice(rows)).save("probes.npz")
    protect = f"protect probes.npz -k key.json -s {SCHEMES[name]} --scenario {scenario}"
    bob(f"bio cancelable {protect} -o new.npz")
    old = f"templates/{name}-{scenario}.npz"
    assert np.array_equal(np.load("new.npz")["templates"], np.load(old)["templates"][:rows])
    more = "-s my_scheme.py " * (name == "own") + "--own-keys" * (scenario == "normal")
    bob(f"bio cancelable compare {old} new.npz {more} -o new.csv")
    table = pd.read_csv("new.csv")
    best = table.loc[table.groupby("probe_template_id").score.idxmax()]
    assert len(best) == rows and (best.probe_template_id == best.bio_ref_template_id).all()


def test_the_same_file_and_key_give_the_same_templates(bob):
    bob("bio cancelable protect embeddings.npz -k key.json -s biohash -o new.npz")
    old, new = (np.load(name) for name in ("templates/biohash-normal.npz", "new.npz"))
    assert all(np.array_equal(old[name], new[name]) for name in ("templates", "subjects"))
    bob("bio cancelable compare templates/biohash-normal.npz new.npz --own-keys -o new.csv")


def test_the_stored_templates_give_the_stored_scores(bob):
    stolen = "templates/biohash-stolen.npz"
    bob(f"bio cancelable compare {stolen} {stolen} -o new.csv")
    new, old = pd.read_csv("new.csv"), pd.read_csv("scores.csv")
    columns = ["probe_template_id", "bio_ref_template_id", "score"]
    assert new[columns].equals(old[columns])
    mated = [table.probe_subject_id == table.bio_ref_subject_id for table in (new, old)]
    assert mated[0].equals(mated[1])


def test_the_results_open_whole_and_are_drawn(bob):
    details = json.loads(Path("results/results.json").read_text())
    table = pd.read_csv("results/results.csv", dtype=str, keep_default_na=False)
    bob("bio cancelable report results -o again")
    again = pd.read_csv("again/results.csv", dtype=str, keep_default_na=False)
    assert again.drop(columns="group").equals(table)
    results = Results.load("again")
    assert results.runs == details["runs"]
    for kind in ("datasets", "schemes", "curves"):
        for old, new in zip(details[kind], getattr(results, kind), strict=True):
            assert old.items() <= vars(new).items()
    assert "biohash" in Path("again/report.html").read_text().lower()


def test_their_table_is_refused_wherever_it_is_cut(bob):
    lines = Path("results/results.csv").read_bytes().splitlines(keepends=True)
    for kept in range(1, len(lines)):
        Path("results/results.csv").write_bytes(b"".join(lines[:kept]))
        bob("bio cancelable report results", fails="cut short")
