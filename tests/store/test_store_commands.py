import re
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bob.bio.cancelable import BioHash, Key, Store
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.synthetic import population

DATA, OTHERS = population().take(slice(180)), population("synthetic-background").take(slice(240))
FIRST, LATER = DATA.take(slice(0, None, 6)), DATA.take(slice(1, None, 6))
ENROL = "bio cancelable enrol users.db first.npz -k my.key"
NEW = f"{ENROL} --background others.npz --fmr 1e-2"
VERIFY = "bio cancelable verify users.db later.npz -o decisions.csv -k"
SEARCH = "bio cancelable search users.db later.npy -k my.key -o candidates.csv"


@pytest.fixture(autouse=True)
def inputs(bob, examples):
    for name, data in {"first": FIRST, "later": LATER, "others": OTHERS}.items():
        data.save(f"{name}.npz")
    np.save("later", LATER.vectors)
    bob("bio cancelable keygen my.key")


def stored(name):
    with sqlite3.connect("users.db") as sql:
        return dict(sql.execute("SELECT name, templates FROM subjects")).get(name)


@pytest.mark.parametrize("keys", ["subject", "shared"])
def test_the_life_cycle(bob, keys):
    assert re.search(r"Expect an FNMR (of about|under)", bob(f"{NEW} --keys {keys}"))
    assert Path("users.db").stat().st_mode & 0o777 == 0o600
    bob(f"{VERIFY} my.key")
    decisions = pd.read_csv("decisions.csv")
    assert list(decisions) == ["sample", "subject", "score", "accepted"]
    assert list(decisions["sample"]) == list(LATER.samples) and decisions.accepted.mean() > 0.85
    bob(f"{SEARCH} --top 3")
    candidates = pd.read_csv("candidates.csv")
    assert list(candidates) == ["sample", "rank", "subject", "score", "accepted"]
    first = candidates[candidates["rank"] == 1]
    assert len(candidates) == 90 and np.mean(first.subject.to_numpy() == LATER.subjects) > 0.9

    before = {name: stored(name) for name in FIRST.subjects}
    backup, seen = Path("users.db").read_bytes(), [before.pop("s00007")]
    for _ in range(2):
        Path("users.db").write_bytes(backup)
        bob("bio cancelable revoke users.db s00007")
        assert "1 name nobody" in bob(f"{VERIFY} my.key")
        assert pd.read_csv("decisions.csv").accepted[7] == 0
        bob(ENROL)
        assert before == {name: stored(name) for name in before}
        for earlier in seen:
            same = np.unpackbits(
                np.frombuffer(earlier, "u1") ^ np.frombuffer(stored("s00007"), "u1")
            )
            assert same.mean() == pytest.approx(0.5, abs=0.1)
        seen.append(stored("s00007"))
        bob(f"{VERIFY} my.key")
        assert pd.read_csv("decisions.csv").accepted[7] == 1


def test_a_token_serves_one_subject_until_they_are_revoked(bob):
    bob(f"{NEW} -s biohash:length=2048")
    bob("bio cancelable token users.db s00003 -k my.key -o own.key")
    template = BioHash(Key.load("own.key"), 2048).transform(FIRST.vectors[[3]])
    assert np.mean(np.unpackbits(np.frombuffer(stored("s00003"), "u1")) == template) > 0.999
    bob(f"{VERIFY} own.key", fails="nor a valid token of 's00000'")
    bob(SEARCH.replace("my.key", "own.key"), fails="was made with the key")
    LATER.take([3]).save("later.npz")
    assert "Accepted 1 of 1" in bob(f"{VERIFY} own.key")
    content = Path("users.db").read_bytes()
    for secret in (Key.load(name)._secret for name in ("my.key", "own.key")):
        assert secret not in content and secret.hex().encode() not in content
    assert not any(x[:4].tobytes() in content for x in (*FIRST.vectors, *OTHERS.vectors))
    for command in ("bio cancelable revoke users.db s00003", ENROL):
        bob(command)
        bob(f"{VERIFY} own.key", fails="nor a valid token")


@pytest.mark.parametrize(
    "scheme",
    ["my_trained.py", "my_probe.py", "my_keyed.py", "fuzzy-commitment", "biohash:centre=true"],
)
def test_every_kind_of_scheme(bob, scheme):
    if scheme == "my_trained.py":
        population("synthetic-background").save("others.npz")
    own = f"-s {scheme}" * (".py" in scheme)
    bob(f"{NEW} -s {scheme}")
    bob(f"{VERIFY} my.key {own}")
    rejected = 1 - pd.read_csv("decisions.csv").accepted.mean()
    assert rejected == pytest.approx(Store("users.db").calibration.fnmr(), abs=0.2) and rejected < 1
    bob(f"{SEARCH} {own}", fails="gives decisions" if scheme == "fuzzy-commitment" else None)
    Embeddings.create("x", np.roll(LATER.vectors, 1, 0), LATER.subjects).save("later.npz")
    bob(f"{VERIFY} my.key {own}")
    assert pd.read_csv("decisions.csv").accepted.sum() <= 2


def test_names_stay_text(bob):
    names = ["=1+1", "x'); DROP TABLE subjects; --", "007", "7", 'a "b",c', "@x", "NA"]
    for name, data in {"first": FIRST, "later": LATER}.items():
        Embeddings.create(name, data.vectors[:7], names, source="synthetic").save(f"{name}.npz")
    bob(NEW)
    bob("bio cancelable revoke users.db", names[1], "7")
    assert Store("users.db").subjects() == sorted({*names} - {names[1], "7"})
    bob(f"{VERIFY} my.key")
    bob(SEARCH)
    for file in ("decisions.csv", "candidates.csv"):
        cells = pd.read_csv(file, dtype=str, keep_default_na=False).to_numpy().ravel()
        assert "'=1+1" in cells and not any(cell.startswith(("=", "@")) for cell in cells)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("enrol users.db first.npz -k other.key", "was made with the key"),
        ("enrol users.db first.npz -k my.key -s iom-grp", "is for the scheme biohash"),
        ("enrol users.db first.npz -k my.key -s biohash:length=64", "is for the scheme biohash"),
        ("enrol users.db first.npz -k my.key --fmr 0.1", "made with --fmr 0.01"),
        ("enrol users.db first.npz -k my.key --keys subject", "made with --keys shared"),
        ("enrol users.db narrow.npz -k my.key", "of 128 features"),
        ("enrol later.npz first.npz -k my.key --background others.npz", "is not a store"),
        ("enrol new.db first.npz -k my.key", "needs --background"),
        ("enrol new.db first.npz -k my.key --background later.npz", "other persons"),
        ("enrol new.db first.npz -k my.key --background others.npz", "of 78 persons"),
        ("enrol new.db first.npz -k my.key --background others.npz --fmr 1", "a fraction"),
        ("enrol new.db first.npz -k my.key --background others.npz -s reversible", "a control"),
        ("verify users.db later.npz -k other.key -o d.csv", "neither this store's"),
        ("verify users.db later.npz -k my.key -o users.db", "also an input"),
        ("verify missing.db later.npz -k my.key -o d.csv", "There is no store"),
        ("search users.db later.npz -k my.key -o first.npz", "never replaced"),
        ("search users.db later.npz -k my.key -o c.csv --top 0", "top must be"),
        ("revoke users.db s00001 nobody", "'nobody' is not enrolled"),
        ("token users.db s00001 -k my.key -o t.key", "under the shared key"),
    ],
)
def test_a_mistake_harms_no_file(bob, command, message):
    bob(f"{NEW} --keys shared -s biohash")
    bob("bio cancelable keygen other.key")
    Embeddings.create("x", FIRST.vectors[:, :64], FIRST.subjects).save("narrow.npz")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    bob(f"bio cancelable {command}", fails=message)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
