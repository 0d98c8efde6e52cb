"""Each kind of scheme gives plain NumPy's scores through every front end."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import bob.measure as measure
from bob.bio.cancelable import Key
from bob.bio.cancelable.benchmark import Options, run_benchmark
from bob.bio.cancelable.protocol import halves
from bob.bio.cancelable.schemes.catalogue import one_variant
from bob.bio.cancelable.synthetic import population
from bob.bio.cancelable.system import System
from bob.bio.cancelable.testing import check_scheme

DATA, OTHERS = population().take(slice(72)), population().take(slice(360, None))
KEY = Key.from_seed(0)
KINDS = {
    "my_trained.py": "trained",
    "my_probe.py": "live_probes",
    "my_keyed.py": "keyed",
    "my_randomised.py": "decides",
}
WORDS = {"normal": "", "stolen": "stolen-token"}


def unit(X):
    """Rounded to float32 once, as the package does: a discriminant would magnify a difference."""
    return np.float32(X / np.linalg.norm(X.astype(float), axis=1, keepdims=True))


def by_hand(file, scenario, claimed=False, data=DATA, others=OTHERS):
    """Every score, from nothing of the package but each key's draws."""
    scheme, X = one_variant(file).build(KEY), unit(data.vectors)
    labels = data.subjects if scenario == "normal" else [None] * len(data)
    drawn = {label: scheme.parameters(128, label) for label in set(labels)}
    if file == "my_trained.py":
        lda = LinearDiscriminantAnalysis(n_components=24)
        X = lda.fit(unit(others.vectors).astype(float), others.subjects).transform(X)
    scores = np.empty((len(X), len(X)))
    for i, j in np.ndindex(scores.shape):
        own, other = drawn[labels[i]], drawn[labels[i if claimed else j]]
        if file == "my_keyed.py":
            scores[i, j] = np.mean(((X[i] @ own[0] > 0) == (X[j] @ other[0] > 0))[own[1]])
            continue
        values = X[j] @ other
        equal = (X[i] @ own > 0) == (values > 0)
        if file == "my_probe.py":
            weights = (abs(values) >= 0.3) * 1 + (abs(values) >= 1)
            scores[i, j] = np.where(equal, weights, -weights).sum()
        elif file == "my_randomised.py":
            scores[i, j] = (equal.reshape(8, 31).sum(axis=1) > 15).all()
        else:
            scores[i, j] = equal.mean()
    return scores


def assert_file_holds(path, expected, count):
    table, row = pd.read_csv(path), {name: i for i, name in enumerate(DATA.samples)}
    pairs = table.bio_ref_template_id.map(row), table.probe_template_id.map(row)
    assert len(table) == count and np.allclose(table.score, expected[pairs])


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "set_as_default": False}
    with Client(n_workers=1, **options) as client:
        yield client


@pytest.mark.parametrize("scenario", WORDS)
@pytest.mark.parametrize("file", KINDS)
def test_every_front_end(bob, examples, cluster, file, scenario):
    expected, claimed = by_hand(file, scenario), by_hand(file, scenario, claimed=True)
    variant, n_pairs = one_variant(file), 12 * 15 + 12 * 11 // 2

    system = System.fit(variant.build(KEY), OTHERS, 128)
    labels = DATA.subjects if scenario == "normal" else None
    records = system.enrol(DATA.vectors, labels)
    assert getattr(system.info, KINDS[file])
    assert np.allclose(system.match(records, system.query(DATA.vectors, labels)), expected)
    assert np.allclose(system.match_claimed(records, DATA.vectors), claimed)

    runs = []
    for folder, client in {"threads": None, "dask": cluster}.items():
        options = Options(0, "paper", 1, False, (scenario,), OTHERS, Path(folder))
        runs.append(run_benchmark(DATA, [variant], options, client=client).figures)
        path = f"{folder}/synthetic-small/{variant.label}-{scenario}.csv"
        assert_file_holds(path, expected, n_pairs)
    assert runs[0] == runs[1]
    figures = {f.metric: f for f in runs[0] if f.scheme == variant.label}
    mated = expected[np.triu(DATA.subjects[:, None] == DATA.subjects, 1)]
    non_mated = expected[::6, ::6][np.triu_indices(12, 1)]
    if system.info.decides:
        rates = figures["fmr"].value, figures["fnmr"].value
        assert rates == pytest.approx((non_mated.mean(), 1 - mated.mean()))
        for metric in ("eer", "fnmr_at_fmr_1e-2", "mutual_information"):
            assert figures[metric].value is None and "does not apply" in figures[metric].note
    else:
        assert figures["eer"].value == pytest.approx(measure.eer(non_mated, mated))

    DATA.save("data.npz")
    OTHERS.save("others.npz")
    Path("db.py").write_text(
        "from bob.bio.cancelable.database import EmbeddingDatabase\n"
        "database = EmbeddingDatabase('data.npz', background='others.npz')"
    )
    bob(f"bio pipeline simple db.py {file} own-scheme {WORDS[scenario]} -o piped")
    assert_file_holds("piped/scores-dev.csv", expected, n_pairs)

    KEY.save("my.key")
    training = "--background others.npz" * system.info.trained
    protect = f"bio cancelable protect data.npz -s {file} -k my.key --scenario {scenario}"
    bob(f"{protect} -o t.npz {training}")
    bob(f"bio cancelable compare t.npz data.npz -s {file} -k my.key -o claimed.csv")
    assert_file_holds("claimed.csv", claimed, 72 * 72)
    stored = f"bio cancelable compare t.npz t.npz -s {file} --own-keys -o stored.csv"
    if system.info.live_probes:
        bob(stored, fails="is no template")
        return
    if system.info.keyed:
        bob(stored, fails="need the key")
    bob(stored + " -k my.key" * system.info.keyed)
    assert_file_holds("stored.csv", expected, 72 * 71 // 2)


@pytest.mark.parametrize("file", KINDS)
def test_each_kind_keeps_the_contract(bob, examples, file):
    check_scheme(one_variant(file).cls)


def test_without_a_background_each_half_is_fitted_on_the_other(bob, examples):
    data, sides = population().take(slice(360)), [[], []]
    half = halves(data.persons, 0)
    for own in (0, 1):
        inside = data.take(half == own)
        scores = by_hand("my_trained.py", "stolen", data=inside, others=data.take(half != own))
        sides[0] += scores[::6, ::6][np.triu_indices(30, 1)].tolist()
        sides[1] += scores[np.triu(inside.subjects[:, None] == inside.subjects, 1)].tolist()
    results = run_benchmark(data, ["my_trained.py"], Options(attacks=False, scenarios=("stolen",)))
    eer = next(f for f in results.figures if (f.scheme, f.metric) == ("discriminant", "eer"))
    assert eer.value == pytest.approx(measure.eer(*sides)) and "fitted on some" in eer.note
