import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import NAMES

from bob.bio.base.score.load import split
from bob.bio.cancelable import BioHash, Key
from bob.bio.cancelable.schemes.catalogue import one_variant
from bob.bio.cancelable.synthetic import population
from bob.bio.cancelable.template_files import TemplateFile

DATA = population()
A, B = DATA.take(slice(0, 60, 6)), DATA.take(slice(1, 30))
PROTECT = "bio cancelable protect -k my.key"
COMPARE = "bio cancelable compare a-out.npz b-out.npz -o scores.csv --own-keys"


@pytest.fixture(autouse=True)
def inputs(bob, examples):
    A.save("a.npz")
    B.save("b.npz")
    DATA.take(slice(60, None)).save("others.npz")
    bob("bio cancelable keygen my.key")


@pytest.mark.parametrize("scheme", [*NAMES, "bloom-filter:word_size=3", "my_scheme.py:length=50"])
def test_files_give_the_scores_of_the_api(bob, scheme):
    for name in "ab":
        bob(f"{PROTECT} {name}.npz -s {scheme} -o {name}-out.npz")
    if ".py" in scheme:
        bob(COMPARE, fails="-s FILE.py")
    bob(COMPARE + " -s my_scheme.py" * (".py" in scheme))
    api = one_variant(scheme).build(Key.load("my.key"))
    expected = api.compare(*(api.transform(data.vectors, data.subjects) for data in (A, B)))
    assert pd.read_csv("scores.csv").score.to_numpy() == pytest.approx(expected.T.ravel())
    assert [len(side) for side in split("scores.csv")] == [261, 29]


def test_the_file_is_private_and_says_how_it_was_made(bob):
    bob(
        f"{PROTECT} a.npz -s biohash:centre=true --background others.npz --scenario stolen -o t.npz"
    )
    key, stored = Key.load("my.key"), np.load("t.npz")
    header = json.loads(str(stored["header"]))
    assert (header["version"], header["key_fingerprint"]) == (2, key.fingerprint)
    assert (header["scheme"], header["settings"]) == ("biohash", {"length": 128})
    scheme = BioHash(key, centre=True).fit(DATA.vectors[60:])
    assert np.array_equal(stored["templates"], scheme.transform(A.vectors))
    assert Path("t.npz").stat().st_mode & 0o777 == 0o600
    assert "45 scores" in bob("bio cancelable compare t.npz t.npz -o scores")


@pytest.mark.parametrize(
    ("options", "difference"),
    [
        ("-s rand-hash", "schemes"),
        ("-s biohash:length=64", "parameters"),
        ("-s biohash -k other.key", "keys"),
        ("-s biohash --scenario stolen", "scenarios"),
        ("-s biohash:centre=true --background others.npz", "centres"),
    ],
)
def test_files_that_do_not_belong_together(bob, options, difference):
    bob("bio cancelable keygen -o other.key")
    bob(f"{PROTECT} a.npz -s biohash -o a-out.npz")
    bob(f"{PROTECT} b.npz {options} -o b-out.npz")
    bob(COMPARE, fails=f"different {difference}")
    assert not Path("scores.csv").exists()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("keygen my.key", "never overwritten"),
        ("keygen", "Name one file"),
        ("protect a.npz -s biohash -o t.npz", "no default key"),
        ("protect a.npz -s biohash -k a.npz -o new.npz", "not a key file"),
        ("protect a.npz -s biohash -k missing -o new.npz", "missing"),
        ("protect a.npz -s biohash -k my.key -o a.npz", "also an input"),
        ("protect a.npz -s biohash -k my.key -o my.key", "my.npz"),
        ("protect a.npz -s paper -k my.key -o new.npz", "Name one scheme"),
        ("protect a.npz -s biohash -k my.key -o t.npz", "--replace"),
        ("protect a.npz -s biohash -k my.key -o b.npz --replace", "never replaced"),
        ("compare t.npz t.npz -o scores.csv", "--own-keys"),
        ("compare t.npz b.npz -o scores.csv", "--key"),
        ("compare t.npz b.npz -k my.key -o scores.csv --own-keys", "is not one"),
        ("protect a.npz -s biohash:centre=true -k my.key -o new.npz", "--background"),
        ("compare a.npz t.npz -o scores.csv", "holds no templates"),
        ("compare my.key t.npz -o scores.csv", "damaged"),
        ("compare t.npz t.npz -o my.key", "never replaced"),
        ("compare t.npz t.npz -o t.npz", "also an input"),
    ],
)
def test_a_mistake_harms_no_file(bob, command, message):
    bob(f"{PROTECT} a.npz -s biohash -o t.npz")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    bob(f"bio cancelable {command}", fails=message)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_a_header_never_runs_code(bob):
    Path("trap.py").write_text("open('ran', 'w')")
    file = TemplateFile.protect(A, one_variant("biohash"), Key.generate())
    file.header["scheme"] = "trap.py"
    file.save("t.npz")
    bob("bio cancelable compare t.npz t.npz -o scores.csv", fails="-s FILE.py")
    assert not Path("ran").exists()


def test_the_first_template_format_opens(bob):
    header = """{"format": "bob.bio.cancelable templates", "version": 1, "derivation": 1,
        "scheme": "biohash", "parameters": {"length": 4}, "settings": {"length": 4},
        "features": 16, "key_fingerprint": "0123456789abcdef", "scenario": "normal",
        "centre": null}"""
    templates = np.array([[0, 1, 1, 0], [0, 1, 0, 0]], np.uint8)
    np.savez("t.npz", header=header, templates=templates, subjects=["a", "a"], samples=["1", "2"])
    bob("bio cancelable compare t.npz t.npz -o scores")
    assert Path("scores").read_text() == "a a 2 0.75\n"
