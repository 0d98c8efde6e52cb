import numpy as np
import pytest
from reference import NAMES, paper_pairs, similarity, usual, usual_by_label

import bob.measure as measure
from bob.bio.cancelable import BioHash, Key, metrics, scoring
from bob.bio.cancelable.benchmark import Options, run_benchmark
from bob.bio.cancelable.comparators import Cosine
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.metrics.recognition import ErrorRates
from bob.bio.cancelable.protocol import Pairs, halves
from bob.bio.cancelable.readers import read_embeddings
from bob.bio.cancelable.synthetic import population

SMALL = population()
FILES = {  # Mated, non-mated, EER and FNMR at 1% and 0.1%, by bob.measure.
    "lfw-arcface128": (4665, 48205, 0.386, 0.236, 0.579),
    "lfw-facenet512": (4665, 48205, 2.230, 4.695, 16.849),
    "librispeech-campp192": (3020, 27495, 2.120, 2.417, 3.377),
    "orl-dlib128": (1800, 780, 0.239, 0.111, None),
    "orl-densenet1920": (1800, 780, 9.494, 22.556, None),
}


def figures(data, schemes=(), **options):
    results = run_benchmark(data, schemes, Options(**{"attacks": False} | options))
    assert not [info.error for info in results.schemes if info.error]
    return {(f.scheme, f.scenario, f.metric): f for f in results.figures}


@pytest.mark.parametrize("name", FILES)
def test_unprotected_figures_of_real_data(shared, name):
    data = read_embeddings(shared / "embeddings" / f"{name}.npz")
    results = run_benchmark(data, [], Options(attacks=False, scenarios=("per-sample",)))
    rates = [
        f for f in results.figures if f.scheme == "unprotected" and "threshold" not in f.metric
    ]
    percent = [None if f.value is None else round(100 * f.value, 3) for f in rates]
    assert (results.datasets[0].mated, results.datasets[0].non_mated, *percent) == FILES[name]
    assert all(
        "too few pairs" in f.note if f.value is None else f.low < f.value < f.high for f in rates
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("scenario", ["normal", "stolen"])
def test_protected_figures_agree_with_plain_numpy(shared, name, scenario):
    data = read_embeddings(shared / "embeddings" / "lfw-arcface128.npz").take(slice(480))
    ours = figures(data, [name], repeats=5, scenarios=(scenario,))
    theirs = []
    for seed in range(5):
        X = data.vectors
        T = (
            usual(name, X, seed)
            if scenario == "stolen"
            else usual_by_label(name, X, data.subjects, seed)
        )
        theirs.append(
            measure.eer(*(similarity(name, T[a], T[b]) for a, b in paper_pairs(data.subjects)))
        )
    spread = np.hypot(ours[name, scenario, "eer_sd_over_keys"].value, np.std(theirs, ddof=1))
    assert abs(ours[name, scenario, "eer"].value - np.mean(theirs)) <= 3 * spread / np.sqrt(5)


def test_every_figure_comes_from_templates_under_their_own_keys():
    found = figures(SMALL, ["biohash"], seed=3)
    for scenario, labels in {
        "normal": SMALL.subjects,
        "stolen": None,
        "per-sample": SMALL.samples,
    }.items():
        T = BioHash(Key.from_seed(3)).transform(SMALL.vectors, labels)
        scores = [similarity("biohash", T[a], T[b]) for a, b in paper_pairs(SMALL.subjects)]
        if scenario == "per-sample":
            assert found["biohash", scenario, "d_sys"].value == metrics.d_sys(*scores).value
        else:
            information = metrics.mutual_information(SMALL.vectors, T, SMALL.subjects)
            assert found["biohash", scenario, "eer"].value == pytest.approx(measure.eer(*scores))
            assert found["biohash", scenario, "mutual_information"].value == pytest.approx(
                information.value
            )


def test_the_key_only_control_is_at_every_floor():
    found = figures(SMALL)
    assert found["key-only", "normal", "eer"].value == 0
    assert found["key-only", "stolen", "eer"].value == pytest.approx(0.5, abs=0.05)
    for scenario, metric in [("normal", "mutual_information"), ("stolen", "mutual_information")]:
        figure = found["key-only", scenario, metric]
        assert figure.value == pytest.approx(figure.floor, rel=0.05)
    assert (
        found["key-only", "per-sample", "d_sys"].value
        < 1.6 * found["key-only", "per-sample", "d_sys"].floor
    )


def test_other_schemes_the_subjects_order_and_sample_names_move_no_figure():
    alone = figures(SMALL, ["rand-hash"])
    moved = SMALL.take(np.arange(720).reshape(120, 6)[::-1].T.ravel())
    renamed = Embeddings.create(SMALL.name, moved.vectors, moved.subjects, range(720))
    among = figures(renamed, ["iom-urp", "rand-hash"])
    own = [key for key in alone if not key[2].endswith("_minus_best")]
    assert [alone[key] for key in own] == [among[key] for key in own]


def test_all_pairs_in_parts(monkeypatch):
    whole = figures(SMALL, ["biohash", "bloom-filter"], pairs="all", scenarios=("stolen",))
    monkeypatch.setattr(scoring.counting, "_PAIRS_PER_SHARE", 30_000)
    assert figures(SMALL, ["biohash", "bloom-filter"], pairs="all", scenarios=("stolen",)) == whole
    T = BioHash(Key.from_seed(0)).transform(SMALL.vectors)
    a, b = np.triu_indices(len(T), 1)
    scores, mated = similarity("biohash", T[a], T[b]), SMALL.subjects[a] == SMALL.subjects[b]
    threshold = measure.far_threshold(scores[~mated], scores[mated], 1e-5)
    assert whole["biohash", "stolen", "fnmr_at_fmr_1e-5"].value == np.mean(
        scores[mated] < threshold
    )
    assert ("biohash", "stolen", "fnmr_at_fmr_1e-6") not in whole


def test_a_centre_never_comes_from_the_evaluated_subjects():
    label, folds = "biohash:centre=true", halves(SMALL.persons, 0)
    scores = [[], []]
    for fold in (0, 1):
        own, others = SMALL.take(folds == fold), SMALL.take(folds != fold)
        T = BioHash(Key.from_seed(0), centre=True).fit(others.vectors).transform(own.vectors)
        half = [similarity("biohash", T[a], T[b]) for a, b in paper_pairs(own.subjects)]
        scores = [np.r_[old, new] for old, new in zip(scores, half, strict=True)]
    assert figures(own, [label], background=others)[label, "stolen", "eer"].value == pytest.approx(
        measure.eer(*half)
    )
    assert figures(SMALL, [label])[label, "stolen", "eer"].value == pytest.approx(
        measure.eer(*scores)
    )
    with pytest.raises(InputError, match="other persons"):
        figures(own, [label], background=SMALL)


def test_the_two_options_halve_the_accuracy_lost(shared):
    lost = {"biohash": [], "biohash:asymmetric=true:centre=true": []}
    for name in FILES:
        data = read_embeddings(shared / "embeddings" / f"{name}.npz")
        unit = data.vectors / np.linalg.norm(data.vectors, axis=1, keepdims=True)
        for seed in range(5):
            # All three are measured on the pairs within the folds.
            folds = halves(data.persons, seed)
            pairs = Pairs(data.subjects, folds=folds)
            plain = BioHash(Key.from_seed(seed))
            T = plain.transform(unit)
            stored, live = np.empty_like(T), np.empty(T.shape, np.float32)
            for inside in (folds == 0, folds == 1):
                better = BioHash(plain.key, centre=True, asymmetric=True).fit(unit[~inside])
                stored[inside], live[inside] = (
                    better.transform(unit[inside]),
                    better.probe(unit[inside]),
                )
            sides = [
                (Cosine(), unit, unit),
                (plain.comparator, T, T),
                (better.comparator, stored, live),
            ]
            base, *rates = (ErrorRates(scoring.tally(*side, pairs).counts).eer() for side in sides)
            for losses, rate in zip(lost.values(), rates, strict=True):
                losses.append(rate - base)
    before, after = map(np.mean, lost.values())
    print(f"EER over unprotected: {before:.2%} as in the paper, {after:.2%} with both options")
    assert after <= before / 2


def test_awkward_data_gives_reasons():
    sizes = [30, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1]
    X = SMALL.vectors[:44].copy()
    X[1] = X[0]
    found = figures(Embeddings.create("odd", X, np.repeat(range(11), sizes)), ["biohash"])
    note = found["biohash", "stolen", "eer"].note
    assert "repeat an earlier row" in note and "one subject gives 99%" in note
    for metric, reason in [
        ("fnmr_at_fmr_1e-2", "too few pairs"),
        ("mutual_information", "too few samples"),
    ]:
        assert found["biohash", "stolen", metric].value is None
        assert reason in found["biohash", "stolen", metric].note


@pytest.mark.parametrize(
    ("name", "counts", "published"),
    [
        ("face", (20_600, 512, 1_516_300, 11_175), 0.0002),
        ("voice", (20_600, 192, 1_516_300, 11_175), 0.064),
        ("vein", (1908, 1024, 4770, 50_403), 0.0032),
        ("iris", (2742, 1920, 6855, 103_978), 0.0205),
    ],
)
def test_synthetic_populations_resemble_the_papers(name, counts, published):
    data = population(f"synthetic-{name}")
    pairs = Pairs(data.subjects, data.persons)
    assert (*data.vectors.shape, pairs.n_mated, pairs.n_non_mated) == counts
    tally = scoring.tally(Cosine(), data.vectors, data.vectors, pairs)
    assert ErrorRates(tally.counts).eer() == pytest.approx(published, rel=0.2)
    variances = np.linalg.svd(data.vectors[:: len(data) // 600], compute_uv=False) ** 2
    assert variances[5] > 10 * variances[180]


def test_a_partial_copy_of_the_papers_data_says_so():
    partial = Embeddings.create("vein", SMALL.vectors, SMALL.subjects, source="sdumla")
    assert "where the paper has 1,908" in figures(partial)["unprotected", "normal", "eer"].note
