"""Files that release 2.0.0 wrote, on Python 3.11 and NumPy 1.26, open whole and still match."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from released_2.make import STORES

from bob.bio.cancelable import Key, Store

FOLDER = Path(__file__).with_name("released_2")
SCHEMES = sorted(path.stem for path in FOLDER.glob("templates/*.npz"))


@pytest.fixture(autouse=True)
def released_files(bob):
    shutil.copytree(FOLDER, ".", dirs_exist_ok=True)


def assert_same_scores(new, old):
    new, old = (pd.read_csv(path, dtype=str, keep_default_na=False) for path in (new, old))
    scores = [pd.to_numeric(table.pop("score")).to_numpy(float) for table in (new, old)]
    new = new.replace("1.10", "1.1")  # Score files now keep the name as it is written.
    assert new.equals(old) and np.allclose(*scores, atol=1e-6, equal_nan=True)


@pytest.mark.parametrize("name", SCHEMES)
def test_embeddings_get_the_stored_scores(bob, name):
    own = "-s my_trained.py" * (name == "trained")
    bob(f"bio cancelable compare templates/{name}.npz claims.npz -k key.json {own} -o new.csv")
    assert_same_scores("new.csv", f"scores/{name}.csv")


@pytest.mark.parametrize("name", sorted({*SCHEMES} - {"trained", "fuzzy-commitment"}))
def test_the_same_key_and_embeddings_give_the_stored_templates(bob, name):
    bob(f"bio cancelable protect users.npz -k key.json -s {name} -o new.npz")
    new, old = np.load("new.npz"), np.load(f"templates/{name}.npz")
    assert np.array_equal(new["templates"], old["templates"])


@pytest.mark.parametrize("name", STORES)
def test_a_store_gives_the_stored_decisions(bob, name):
    bob(f"bio cancelable verify stores/{name}.db claims.npz -k key.json -o new.csv")
    assert_same_scores("new.csv", f"stores/{name}.csv")


def test_a_token_still_serves():
    with Store("stores/subject.db") as store:
        claims = np.load("claims.npz")["embeddings"][[0, 1]]
        found = store.verify(claims, ["ann", "ann"], Key.load("token.json"))
    assert found.accepted.tolist() == [True, False]


def test_the_results_open_whole_and_are_drawn(bob):
    bob("bio cancelable report results -o again")
    assert Path("again/results.csv").read_bytes() == Path("results/results.csv").read_bytes()
    assert "BioHash" in Path("again/report.html").read_text()
