from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bob.measure as measure
from bob.bio.cancelable import BioHash, Key
from bob.bio.cancelable.benchmark import Options, run_benchmark
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.results import Results
from bob.bio.cancelable.synthetic import population

SMALL = population()
QUICK = "bio cancelable benchmark --no-attacks --scenario stolen"
SCHEME = "biohash:length=24"  # Few bits, so that scores tie.


def with_columns(data, **columns):
    return Embeddings.create("d", data.vectors, data.subjects, columns=columns)


def figures(data, schemes=(SCHEME,), **options):
    options = Options(attacks=False, scenarios=("stolen",), **options)
    results = run_benchmark(data, schemes, options)
    assert not [info.error for info in results.schemes if info.error]
    return {(f.scheme, f.metric, f.group): f for f in results.figures}


def sides(data, mask, seed=0):
    """The non-mated and the mated scores of all pairs of the marked rows."""
    T = BioHash(Key.from_seed(seed), 24).transform(data.vectors)[mask]
    a, b = np.triu_indices(len(T), 1)
    scores, mated = (T[a] == T[b]).mean(axis=1), data.subjects[mask][a] == data.subjects[mask][b]
    return scores[~mated], scores[mated]


@settings(max_examples=5)
@given(st.integers(0, 1000), st.booleans())
def test_groups_share_one_threshold(seed, by_sample):
    names = np.random.default_rng(seed).choice(["a", "b", "c"], 300)
    names = names if by_sample else names[::6].repeat(6)
    data = with_columns(SMALL.take(slice(300)), site=names)
    found = figures(data, pairs="all", groups="site", seed=seed)
    threshold = measure.far_threshold(*sides(data, slice(None), seed), 1e-3)
    rates = {name: measure.farfrr(*sides(data, names == name, seed), threshold) for name in "abc"}
    for column, metric in enumerate(("fmr", "fnmr")):
        expected = [rates[name][column] for name in "abc"]
        assert [found[SCHEME, metric, name].value for name in "abc"] == pytest.approx(expected)
        gap, baseline = (found[s, f"{metric}_gap", ""].value for s in (SCHEME, "unprotected"))
        assert gap == pytest.approx(np.ptp(expected))
        widened = found[SCHEME, f"{metric}_gap_minus_baseline", ""]
        assert widened.low <= widened.value == pytest.approx(gap - baseline)


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_thresholds_come_from_the_development_rows(seed):
    roles = np.random.default_rng(seed).permutation(["Dev", "eval", "world"] * 20).repeat(6)
    data = with_columns(SMALL.take(slice(360)), role=roles)
    found = figures(data, pairs="all", split="role")
    development, evaluation = (sides(data, roles == role) for role in ("Dev", "eval"))
    assert found[SCHEME, "eer", ""].value == pytest.approx(measure.eer(*evaluation))
    for name, threshold in {
        "eer": measure.eer_threshold(*development),
        "fmr_1e-2": measure.far_threshold(*development, 1e-2),
    }.items():
        assert found[SCHEME, f"threshold_at_{name}", ""].value == pytest.approx(threshold)
        rates = [found[SCHEME, f"{rate}_at_dev_{name}", ""].value for rate in ("fmr", "fnmr")]
        assert rates == pytest.approx(measure.farfrr(*evaluation, threshold))


def test_differences_from_the_baseline_and_the_best():
    labels = [SCHEME, "biohash:length=512", "biohash:length=513"]
    found = figures(SMALL, labels)
    rates = {label: found[label, "eer", ""].value for label in [*labels, "unprotected"]}
    for label in labels:
        lost, behind = (found[label, f"eer_minus_{other}", ""] for other in ("baseline", "best"))
        assert lost.value == pytest.approx(rates[label] - rates["unprotected"])
        assert behind.value == pytest.approx(rates[label] - min(map(rates.get, labels)))
        assert (behind.low > 0) == (label == SCHEME)


def test_every_scheme_gets_the_same_size_or_its_nearest(bob, examples):
    bob(f"{QUICK} --bits 64 -s paper -s my_scheme.py")
    results = Results.load("results")
    sizes = {info.family: info.template_bits for info in results.schemes}
    exact = ["biohash", "mlp-hash", "bloom-filter", "iom-grp", "iom-urp", "ternary-hash"]
    assert [sizes[name] for name in [*exact, "rand-hash"]] == [64] * 6 + [128]
    assert "iom-grp:length=16" in {figure.scheme for figure in results.figures}


def test_a_group_may_come_from_the_label_list_and_stays_text(bob):
    np.save("X", SMALL.vectors[:240])
    names = np.repeat(["=1+1", "<b>&_"] * 20, 6)
    pd.DataFrame({"subject": SMALL.subjects[:240], "kind": names}).to_csv("l.csv", index=False)
    bob(f"{QUICK} X.npy --labels l.csv --groups kind -s biohash")
    assert set(pd.read_csv("results/results.csv").group.dropna()) == {"'=1+1", "<b>&_"}
    assert "&lt;b&gt;&amp;_" in Path("results/report.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--groups age", "its other columns are"),
        ("--groups one", "takes 2 to 100"),
        ("--groups cased", "differ only in case"),
        ("--split cased", "takes dev and eval"),
        ("--split one", "needs both kinds"),
        ("--bits 64 -s biohash:length=8", "give one of them"),
        ("--bits 0", "bits must be"),
        ("--effort 2", "--no-attacks"),
    ],
)
def test_a_mistake_is_named_before_any_work(bob, words, message):
    with_columns(SMALL, one=["dev"] * 720, cased=["f", "F", "m"] * 240).save("d.npz")
    bob(f"{QUICK} d.npz {words}", fails=message)
    assert not Path("results").exists()


def test_spare_keys_enter_the_paired_interval_and_no_figure():
    each = [figures(SMALL, ["rand-hash"], seed=seed) for seed in range(4)]
    eers = np.array([found["rand-hash", "eer", ""].value for found in each])
    lost = each[0]["rand-hash", "eer_minus_baseline", ""]
    assert lost.value == pytest.approx(eers[0] - each[0]["unprotected", "eer", ""].value)
    assert lost.high - lost.value >= 1.96 * eers.std(ddof=1)
    assert ("rand-hash", "eer_sd_over_keys", "") not in each[0]
    mean = figures(SMALL, ["rand-hash"], repeats=2)["rand-hash", "eer", ""]
    assert mean.value == pytest.approx(eers[:2].mean())


def test_one_scheme_under_one_key_and_two_labels_does_not_differ():
    found = figures(SMALL, ["biohash", "biohash:length=128"])
    for label in ("biohash", "biohash:length=128"):
        behind = found[label, "eer_minus_best", ""]
        assert (behind.value, behind.low, behind.high) == (0, 0, 0)
