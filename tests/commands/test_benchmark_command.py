from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import NAMES

from bob.bio.cancelable import BioHash, Key
from bob.bio.cancelable.schemes import catalogue
from bob.bio.cancelable.synthetic import population

QUICK = "bio cancelable benchmark --no-attacks --scenario stolen"
BROKEN = """
from bob.bio.cancelable import Scheme

class Broken(Scheme):
    def draw(self, stream, n_features):
        return stream.signs(n_features)

    def apply(self, parameters, X):
        if len(X) > FRAGILE:
            raise RuntimeError("too many rows")
        return X * parameters > 0
"""


def results(folder="results"):
    return pd.read_csv(f"{folder}/results.csv").set_index(["scheme", "scenario", "metric"])


def test_the_default_run(bob):
    output = bob("bio cancelable benchmark --tables")
    assert "720 synthetic samples, 128 features, 120 subjects" in output and "Table IV" in output
    table = results()
    assert set(table.index.levels[0]) == {"unprotected", *NAMES, "key-only", "reversible"}
    for name in NAMES:
        stolen = table.loc[[(name, "stolen", m) for m in ("eer", "inversion_cosine")]]
        assert (stolen.low <= stolen.value).all() and (stolen.value <= stolen.high).all()
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    key, x = Key.from_seed(0), population().vectors[:1]
    template = BioHash(key).transform(x)
    secrets = [key._secret, key._secret.hex().encode(), x[0, :4].tobytes(), template.tobytes()]
    secrets += [np.packbits(template).tobytes(), str(template[0].tolist())[1:90].encode()]
    assert not [secret for secret in secrets if secret in written]
    suffixes = {path.suffix for path in Path().rglob("[!.]*.*")}
    assert suffixes == {".csv", ".json", ".html", ".tex", ".pdf", ".png"}


def test_an_own_scheme_gets_everything(bob, examples):
    bob("bio cancelable benchmark -s my_scheme.py:length=200")
    own = results().loc["ternary-hash:length=200"]
    assert own.value["stolen", "eer"] < 0.05
    assert own.value["stolen", "inversion_cosine"] > own.floor["stolen", "inversion_cosine"] + 0.3
    assert "ternary-hash" in Path("results/report.html").read_text()
    bob("bio pipeline simple my_database.py my_scheme.py own-scheme stolen-token -o own")
    bob("bio pipeline simple my_database.py my_pipeline.py -o api")
    assert len(pd.read_csv("own/scores-dev.csv")) == len(pd.read_csv("api/scores-dev.csv")) == 8940


def test_a_registered_scheme(bob, examples, tmp_path, monkeypatch):
    info = tmp_path / "plugin-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[bob.bio.cancelable.scheme]\nternary-hash = my_scheme:TernaryHash\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    bob(f"{QUICK} -s ternary-hash")
    assert results().value["ternary-hash", "stolen", "eer"] < 0.05


@pytest.mark.parametrize("rows", [0, 100])
def test_a_crash_is_reported_and_the_others_finish(bob, rows):
    Path("broken.py").write_text(f"FRAGILE = {rows}{BROKEN}")
    bob(f"{QUICK} -s broken.py -s biohash", fails="broken failed on synthetic-small: RuntimeError")
    assert results().value["biohash", "stolen", "eer"] < 0.05
    assert "too many rows" in Path("results/report.html").read_text()


def test_a_sweep_from_a_config_file(bob, examples):
    bob("bio cancelable benchmark --config my_sweep.py --repeats 2")
    values = results("sweep").value
    rates = [values[f"biohash:length={n}", "stolen", "eer"] for n in (64, 128, 256)]
    assert rates == sorted(rates, reverse=True)
    assert values["iom-grp:length=32:projections=4", "stolen", "eer_sd_over_keys"] > 0


def test_scheme_words():
    words = ["MLP_Hash:hidden=[8,8],[9]:centre=True", "bloom-filter:word-size=3:permute=false"]
    labels = [variant.label for variant in catalogue.variants([*words, "biohash", BioHash])]
    assert labels == [
        "mlp-hash:centre=true:hidden=[8,8]",
        "mlp-hash:centre=true:hidden=[9]",
        "bloom-filter:permute=false:word_size=3",
        "biohash",
    ]
    assert [variant.label for variant in catalogue.variants(labels)] == labels


def test_a_hostile_name_stays_inside_the_folder(bob):
    population().save("=1+1 <b>.npz")
    bob(f"{QUICK} -s biohash:length=64 --write-scores", "=1+1 <b>.npz")
    files = sorted(Path("results/scores").glob("*/*.csv"))
    assert len(files) == 3 and all(
        str(f).replace("/", "").replace("-", "")[:-4].isalnum() for f in files
    )
    assert Path("results/results.csv").read_text().splitlines()[1].startswith("'=1+1")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.npz", "missing.npz"),
        ("synthetic-nose", "synthetic-face"),
        ("synthetic-small synthetic-small", "Two data sets"),
        ("singles.npz", "no subject has two samples"),
        ("alone.npz", "only one person"),
        ("-s biohsh", "no scheme 'biohsh'"),
        ("-s biohash:lenght=5", "no parameter 'lenght'"),
        ("-s biohash:length", "NAME=VALUE"),
        ("-s biohash:length=0", "length must be"),
        ("-s biohash:length=big", "length must be"),
        ("-s iom-urp:window=200", "window must be"),
        ("-s missing.py", "no file missing.py"),
        ("-s empty.py", "defines no subclass"),
        ("-s syntax.py", "SyntaxError"),
        ("--config empty.py", "sets no option"),
        ("--repeats 0", "repeats"),
        ("--background synthetic-small", "other persons"),
        ("-o empty.py", "is a file"),
        ("-o empty.py/below", "empty.py"),
    ],
)
def test_a_mistake_gets_one_message_and_harms_nothing(bob, words, message):
    np.savez("singles.npz", embeddings=np.eye(20) - 0.5, subjects=np.arange(20))
    np.savez("alone.npz", embeddings=np.eye(20) - 0.5, subjects=["a"] * 20)
    Path("empty.py").touch()
    Path("syntax.py").write_text("class (")
    bob(f"{QUICK} {words}", fails=message)
    assert not Path("results").exists()
