"""A user's comparator and parameters are applied, and what recognises nobody is not passed on."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bob.bio.cancelable import BioHash, Key, Store, System
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.schemes.catalogue import one_variant
from bob.bio.cancelable.synthetic import population
from bob.bio.cancelable.template_files import TemplateFile
from bob.measure import eer

KEY, DATA = Key.from_seed(0), population().take(slice(120))
UNIT = DATA.vectors / np.linalg.norm(DATA.vectors, axis=1, keepdims=True)
SHIFTED = Embeddings.create("shifted", UNIT + 0.4, DATA.subjects)
BENCHMARK = "bio cancelable benchmark --scenario stolen --no-attacks -o out"
SCORER = """
    def scorer(self, references, probes):
        score = super().scorer(references[:, :24], probes[:, :24])
        return lambda rows, columns: 3 * score(rows, columns) - 1
"""
COMPARATORS = {
    "scorer": f"class Own(EqualSymbols):{SCORER}",
    "mixin": f"class Mixin:{SCORER}\nclass Own(Mixin, EqualSymbols): pass",
    "grandchild": f"class Base(EqualSymbols):{SCORER}\nclass Own(Base): pass",
    "compare": "class Own(EqualSymbols):\n    def compare(self, a, b):\n"
    "        return 3 * super().compare(a[:, :24], b[:, :24]) - 1",
}


@pytest.fixture(autouse=True)
def inputs(bob):
    DATA.save("data.npz")
    KEY.save("k")
    Path("db.py").write_text(
        "from bob.bio.cancelable.database import EmbeddingDatabase\n"
        "database = EmbeddingDatabase('data.npz')"
    )


def scored(path):
    table, row = pd.read_csv(path), {name: i for i, name in enumerate(DATA.samples)}
    return table.score, (table.bio_ref_template_id.map(row), table.probe_template_id.map(row))


def equal_bits(templates, others):
    return (templates[:, None] == others).mean(axis=2)


@pytest.mark.parametrize("way", COMPARATORS)
def test_a_comparators_own_scores_in_every_front_end(bob, way):
    Path("own.py").write_text(
        "from bob.bio.cancelable import BioHash\n"
        "from bob.bio.cancelable.comparators import EqualSymbols\n"
        f"{COMPARATORS[way]}\nclass Short(BioHash):\n    comparator = Own()\n"
    )
    scheme = one_variant("own.py").build(KEY)
    templates = scheme.transform(DATA.vectors)
    expected = 3 * equal_bits(templates[:, :24], templates[:, :24]) - 1
    assert np.allclose(scheme.compare(templates, templates), expected)
    system = System.fit(scheme, None, 128)
    assert np.allclose(system.match_claimed(system.enrol(DATA.vectors), DATA.vectors), expected)

    bob(f"{BENCHMARK} data.npz -s own.py --write-scores --identification")
    bob("bio pipeline simple db.py own.py own-scheme stolen-token -o bob")
    bob("bio cancelable protect data.npz -s own.py -k k --scenario stolen -o t.npz")
    bob("bio cancelable compare t.npz data.npz -s own.py -k k -o compared.csv")
    for path in ("out/scores/data/short-stolen.csv", "bob/scores-dev.csv", "compared.csv"):
        scores, pairs = scored(path)
        assert np.allclose(scores, expected[pairs])
    mated = expected[np.triu(DATA.subjects[:, None] == DATA.subjects, 1)]
    figures = pd.read_csv("out/results.csv").set_index(["scheme", "metric"]).value
    assert figures["short", "eer"] == pytest.approx(
        eer(expected[::6, ::6][np.triu_indices(20, 1)], mated)
    )

    others = population("synthetic-background")
    with Store.create("s.db", KEY, others, "own.py", 0.05, "shared") as store:
        store.enrol(DATA.vectors[::6], DATA.subjects[::6], KEY)
        verified = store.verify(DATA.vectors[1::6], DATA.subjects[::6], KEY).scores
        searched = store.search(DATA.vectors[::6], KEY).scores
    assert np.allclose(verified * 8, np.rint(verified * 8)) and verified.max() > 1
    assert np.allclose(searched[:, 0], 2)


@pytest.mark.parametrize(
    "words",
    ["biohash:length=256", "biohash:centre", "biohash stolen-token:x=1", "biohash db.py:a=b"],
)
def test_a_parameter_after_a_word_of_bobs_pipeline_stops_the_run(bob, words):
    bob(f"bio pipeline simple db.py {words} -o out", fails="would pass over the parameter")
    assert not Path("out").exists()


def test_a_scheme_with_parameters_in_a_config_file(bob):
    Path("text.py").write_text("scheme = 'biohash'")
    bob("bio pipeline simple db.py text.py own-scheme -o out", fails="scheme = named('biohash')")
    Path("named.py").write_text(
        "from bob.bio.cancelable.pipeline import named\nscheme = named('biohash:length=256')"
    )
    Path("stock.py").write_text(
        "from bob.bio.cancelable.extractor import plain_pipeline\n"
        "from sklearn.preprocessing import Normalizer\npipeline = plain_pipeline(Normalizer())"
    )
    bob("bio pipeline simple db.py stock.py named.py -o out", fails="Put the word own-scheme")
    assert not Path("out").exists()
    bob("bio pipeline simple db.py named.py own-scheme stolen-token -o out")
    scores, pairs = scored("out/scores-dev.csv")
    templates = BioHash(KEY, 256).transform(DATA.vectors)
    assert np.allclose(scores, equal_bits(templates, templates)[pairs])


@pytest.mark.parametrize("scenario", ["normal", "stolen", "per-sample"])
@pytest.mark.parametrize("word", ["fuzzy-commitment", "abh"])
def test_records_that_open_for_anyone_are_not_written(bob, word, scenario):
    SHIFTED.take(slice(60)).save("users.npz")
    SHIFTED.take(slice(60, None)).save("others.npz")
    protect = f"bio cancelable protect users.npz -k k --scenario {scenario} -o t.npz -s {word}"
    bob(f"{protect}:centre=true --background others.npz")
    before = Path("t.npz").read_bytes()
    bob(f"{protect} --replace", fails="centre=true")
    assert Path("t.npz").read_bytes() == before
    with pytest.raises(InputError, match="open for anyone"):
        TemplateFile.protect(SHIFTED, one_variant(word), KEY, scenario)


def answer_of(output):
    return " ".join(output[output.index("!") :].split())


@pytest.mark.parametrize("word", ["fuzzy-commitment", "abh"])
def test_a_scheme_that_recognises_nobody_is_not_ranked(bob, word):
    SHIFTED.save("data.npz")
    output = bob(f"{BENCHMARK} data.npz -s {word} -s iom-grp")
    answer = answer_of(output)
    assert answer.startswith("! Check failed. Nothing is recognised by") and "centre=true" in answer
    assert "Check passed" not in output and "choose" not in output and "tied" not in output
    assert "IoM-GRP has an EER" in answer and "Schemes compared" in answer
    assert "Nothing is recognised by" in Path("out/report.html").read_text()


def test_nor_are_embeddings_that_recognise_nobody(bob):
    data = population()
    noise = np.random.default_rng(0).normal(0, 2.6 * data.vectors.std(), data.vectors.shape)
    np.savez("data.npz", embeddings=data.vectors + noise, subjects=data.subjects)
    output = bob(f"{BENCHMARK} data.npz -s biohash -s iom-grp")
    assert 0.3 < pd.read_csv("out/results.csv").value[0] < 0.4
    assert answer_of(output).startswith("! Check failed. Nothing is recognised in data.")
    assert "Check passed" not in output and "Choose nothing" in output and "tied" not in output


@pytest.mark.parametrize("value", [None, "x", 1.5, -1, [], {"a": [1]}, True, 10**30])
def test_a_template_files_header_never_gives_a_traceback(bob, value):
    bob("bio cancelable protect data.npz -s biohash -k k -o t.npz")
    arrays = dict(np.load("t.npz"))
    header = json.loads(str(arrays["header"]))
    harmless = {"batch": "x", "labelled": True}
    for field in header:
        if value == header[field] or (field, value) in harmless.items():
            continue
        np.savez("bad.npz", **arrays | {"header": json.dumps(header | {field: value})})
        for probes in ("data.npz -k k", "t.npz --own-keys"):
            bob(f"bio cancelable compare bad.npz {probes} -o s.csv", fails="Error:")
