import json
from dataclasses import replace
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
from bob.measure import eer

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


def mated_count(path):
    return pd.read_csv(path, dtype=str).eval("probe_subject_id == bio_ref_subject_id").sum()


def test_keys_do_not_pass_for_recognition(bob):
    noise = np.random.default_rng(0).random((160, 32))
    for name, rows in {"enrol": slice(0, None, 2), "probes": slice(1, None, 2)}.items():
        np.savez(name, embeddings=noise[rows], subjects=np.arange(160)[rows] // 4)
    bob(f"{PROTECT} enrol.npz -s iom-grp -o t.npz")
    bob("bio cancelable compare t.npz probes.npz -k my.key -o scores.csv")
    assert eer(*split("scores.csv")) == pytest.approx(0.5, abs=0.1)


def test_no_per_sample_key_is_used_twice(bob):
    for name in ("day1", "day2"):
        bob(f"{PROTECT} a.npz -s biohash --scenario per-sample -o {name}.npz")
    one, other = (TemplateFile.load(f"{name}.npz") for name in ("day1", "day2"))
    assert np.mean(one.templates == other.templates) == pytest.approx(0.5, abs=0.06)
    bob("bio cancelable compare day1.npz a.npz -k my.key -o scores.csv")
    assert (split("scores.csv")[1] == 1).all()


def test_another_spelling_of_a_parameter_or_an_edit_is_refused(bob):
    compare = f"{COMPARE} -s my_scheme.py"
    bob(f"{PROTECT} a.npz -s my_scheme.py:margin=1 -o a-out.npz")
    bob(f"{PROTECT} b.npz -s my_scheme.py:margin=1.0 -o b-out.npz")
    bob(compare, fails="different parameters")
    source = Path("my_scheme.py")
    source.write_text(source.read_text().replace("Keyed Gaussian", "Gaussian"))
    bob(f"{PROTECT} b.npz -s my_scheme.py:margin=1 -o b-out.npz --replace")
    bob(compare)
    source.write_text(source.read_text().replace("X @ parameters", "1.1 * X @ parameters"))
    bob(f"{PROTECT} b.npz -s my_scheme.py:margin=1 -o b-out.npz --replace")
    bob(compare, fails="versions of the code")
    probes = "bio cancelable compare a-out.npz b.npz -k my.key -s my_scheme.py -o scores.csv"
    bob(probes, fails="versions of the code")


def test_files_without_subjects_have_no_mated_pair(bob):
    for name, data in {"a": A, "b": B}.items():
        np.save(name, data.vectors)
        bob(f"{PROTECT} {name}.npy -s biohash --scenario stolen -o {name}-out.npz")
    for probes in ("b-out.npz", "b.npy -k my.key", "b.npz -k my.key"):
        assert "no mated" in bob(f"bio cancelable compare a-out.npz {probes} -o scores.csv")
        assert mated_count("scores.csv") == 0


@pytest.mark.parametrize(
    ("old", "new"), [("1.0", "1"), ("ann ", "ann"), ("Zoe\u0308", "Zo\xeb"), ("a\xa0b", "a b")]
)
def test_templates_stored_under_another_spelling_still_match(bob, old, new):
    key, labels = Key.load("my.key"), np.array([old, "other"])
    file = TemplateFile.protect(A.take([0, 1]), one_variant("biohash"), key)
    templates = BioHash(key).transform(A.vectors[:2], labels)
    TemplateFile(file.header | {"version": 1}, templates, labels, labels).save("a-out.npz")
    np.savez("b.npz", embeddings=A.vectors[:2], subjects=[new, "other"])
    bob("bio cancelable compare a-out.npz b.npz -k my.key -o scores.csv")
    assert split("scores.csv")[1].tolist() == [1, 1]
    bob(f"{PROTECT} b.npz -s biohash -o b-out.npz")
    bob(COMPARE, fails="under two keys")
    np.savez("both.npz", embeddings=A.vectors[[0, 0]], subjects=[old, new])
    np.savez("old.npz", embeddings=A.vectors[:2], subjects=labels)
    for name in ("both", "old"):
        bob(f"{PROTECT} {name}.npz -s biohash -o {name}-out.npz")
    assert np.array_equal(*np.load("both-out.npz")["templates"])
    assert np.array_equal(np.load("old-out.npz")["templates"], templates)


def test_a_centre_is_stored_or_given_again(bob):
    scheme = "-s biohash:centre=true:asymmetric=true"
    bob(f"{PROTECT} a.npz {scheme} --background others.npz --scenario stolen -o t.npz")
    api = BioHash(Key.load("my.key"), centre=True, asymmetric=True).fit(DATA.vectors[60:])
    expected = api.compare(api.transform(A.vectors), api.probe(B.vectors)).T.ravel()
    compare = "bio cancelable compare t.npz b.npz -k my.key -o scores.csv"
    bob(compare)
    assert pd.read_csv("scores.csv").score.to_numpy() == pytest.approx(expected)
    file = TemplateFile.load("t.npz")
    replace(file, header=file.header | {"version": 1}, extras={}).save("t.npz")
    bob(compare, fails="--background")
    bob(f"{compare} --background a.npz", fails="different centres")
    bob(f"{compare} --background others.npz")
    assert pd.read_csv("scores.csv").score.to_numpy() == pytest.approx(expected)
