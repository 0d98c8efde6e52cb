"""The report, unlinkability and irreversibility commands."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import report_examples as examples
from click.testing import CliRunner
from scipy.integrate import quad
from scipy.stats import norm

from bob.bio.cancelable.metrics import mutual_information
from bob.bio.cancelable.results import Results
from bob.bio.cancelable.script.main import cancelable
from bob.bio.cancelable.synthetic import population


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, status=0):
    result = CliRunner().invoke(cancelable, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return re.sub(r"(?m)^Read .*\n", "", result.output)  # Which columns differs by format.


def figure(output, title):
    return tuple(map(float, re.search(rf"{title} \(.*\): (.*), floor (.*)", output).groups()))


def test_report_redraws_the_same_files_and_merges():
    for name in ("a", "b"):
        results = examples.empty(name)
        examples.add_recognition(results, "unprotected", "normal", 0.02)
        results.save(name)
    run("report a")
    before = {path: path.read_bytes() for path in Path("a").rglob("*.*")}
    run("report a")
    assert Path("a/figures/det-a_normal.pdf") in before
    assert {path: path.read_bytes() for path in before} == before
    assert "-o" in run("report a b", 1)
    brief, full = (run(f"report a b -o both{option}") for option in ("", " --tables"))
    assert ("Schemes compared: b" in brief, "Recognition: b" in brief) == (True, False)
    assert "Recognition: b" in full and full.endswith(brief)
    assert [info.name for info in Results.load("both").datasets] == ["a", "b"]
    assert "has no results.csv" in run("report a/figures", 1)


def test_the_benchmark_answers_on_one_screen_and_report_repeats_it():
    output = run("benchmark -s biohash:length=16,256 --scenario stolen --no-attacks -o r")
    eers = {f.scheme: f.value for f in Results.load("r").figures if f.metric == "eer"}
    assert f"choose BioHash (length=256): its EER is {eers['biohash:length=256']:.2%}" in " ".join(
        output.split()
    )
    again = run("report r")
    assert again in output
    assert len(again.splitlines()) <= 24


def test_shuffled_labels_are_called_a_likely_misreading():
    data = population()
    subjects = np.random.default_rng(0).permutation(data.subjects)
    np.savez("x.npz", embeddings=data.vectors, subjects=subjects)
    output = run("benchmark x.npz -s biohash --scenario stolen --no-attacks -o r")
    for text in (" ".join(output.split()), Path("r/report.html").read_text("utf-8")):
        assert "probably misread" in text
        assert "Check passed" not in text


def bob_scores(mated, non_mated):
    probes = ["007"] * len(mated) + ["7"] * len(non_mated)
    columns = {"probe_template_id": "t", "probe_subject_id": probes, "bio_ref_subject_id": "007"}
    return pd.DataFrame(columns | {"score": np.r_[mated, non_mated]})


def test_unlinkability_of_gaussians_in_every_format():
    rng = np.random.default_rng(0)
    mated, non_mated = rng.normal(1, 1, 20_000), rng.normal(0, 1, 30_000)
    mated[:3] = np.nan
    table = bob_scores(mated, non_mated)
    table.to_csv("scores.csv", index=False, na_rep="None")
    table.to_csv("european.csv", sep=";", decimal=",", encoding="utf-8-sig")
    four = table[["bio_ref_subject_id", "probe_subject_id", "probe_template_id", "score"]]
    for name, part in (("a", four[:999]), ("b", four[999:])):
        part.to_csv(name, sep=" ", header=False, index=False, na_rep="nan")
    np.savetxt("mated.txt", mated)
    np.save("non.npy", non_mated)

    inputs = ("scores.csv", "european.csv", "a b", "--mated mated.txt --non-mated non.npy")
    (output,) = {run(f"unlinkability {files} -o plot.png") for files in inputs}
    assert "Mated scores: 19,997 (and 3 failures to acquire, left out)" in output
    d_sys = quad(lambda s: norm.pdf(s, 1) * np.tanh((s - 0.5) / 2), 0.5, 10)[0]
    assert figure(output, "D_sys") == pytest.approx((d_sys, 0.01), abs=0.01)
    maximal = np.log2(2 * norm.cdf(0.5))
    assert figure(output, "Maximal linkability")[0] == pytest.approx(maximal, abs=0.01)
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("mated", "expected"), [(1, 1), (0, 0)])
def test_unlinkability_of_constant_scores(mated, expected):
    bob_scores(np.full(50, mated), np.zeros(50)).to_csv("scores.csv")
    assert figure(run("unlinkability scores.csv"), "D_sys")[0] == expected
    assert Path("unlinkability.pdf").exists()


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("a a t 1\na b t 0\n", "s", "too few pairs"),
        ("a b t 0\n", "s", "no mated pairs"),
        ("a a t 1\na b t high\n", "s", "line 2, column '4' is neither"),
        ("a a t 1\na b t inf\n", "s", "line 2"),
        ("a a t 1\na b t 0\na b\n", "s", "line 3"),
        ("0.5\n0.6\n", "s", "--mated and --non-mated"),
        ("who,score\na,1\n", "s", "bio_ref_subject_id"),
        ("a a t 1\n", "--mated s --non-mated s", "line 1"),
        ("a a t 1\n", "s -o plot.doc", ".pdf, .png or .svg"),
        ("a a t 1\na b t 0\n" * 30, "s --omega 0", "omega"),
    ],
)
def test_unlinkability_refusals(text, arguments, message):
    Path("s").write_text(text)
    assert message in run(f"unlinkability {arguments}", 1)
    assert list(Path().iterdir()) == [Path("s")]


def test_unlinkability_needs_both_lists():
    Path("s").write_text("1")
    assert "both --mated and --non-mated" in run("unlinkability --mated s", 2)


@pytest.fixture
def channel():
    """Unit vectors, and templates with as much noise as signal: MI is log(2) / 2 a feature."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 16))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    rows = np.arange(len(X))
    labels = {"subjects": (rows // 4).astype(str), "samples": np.char.add("n", rows.astype(str))}
    np.savez("x.npz", embeddings=X, **labels)
    return X + rng.normal(size=X.shape) / 4, labels


def test_irreversibility_matches_by_sample(channel):
    T, labels = channel
    rows = np.random.default_rng(1).permutation(len(T))[:3500]
    shuffled = {name: values[rows] for name, values in labels.items()}
    np.savez("t.npz", templates=T[rows], header=json.dumps({"scheme": "noise"}), **shuffled)
    pd.DataFrame(T[rows]).assign(take=shuffled["samples"]).to_csv("t.csv")
    output = run("irreversibility x.npz t.npz")
    assert "Matched 3,500 of 4,000 samples" in output
    value, floor = figure(output, "Mutual information")
    assert value == pytest.approx(8 * np.log(2), abs=0.15)
    assert floor == pytest.approx(16 * 16 / 2 / 3500, abs=0.015)
    assert run("irreversibility x.npz t.csv --protected-samples take") == output
    assert "--protected-samples names 'no'" in run(
        "irreversibility x.npz t.csv --protected-samples no", 1
    )


def test_irreversibility_never_guesses_the_order(channel):
    T, labels = channel
    np.save("t.npy", T)
    assert "--by-row" in run("irreversibility x.npz t.npy", 1)
    by_row = run("irreversibility x.npz t.npy --by-row")
    np.savez("t.npz", templates=T, subjects=labels["subjects"])
    assert run("irreversibility x.npz t.npz") == by_row
    np.savez("t.npz", templates=T, samples=np.char.add(labels["samples"], "x"))
    assert "such as 'n0x'" in run("irreversibility x.npz t.npz", 1)
    np.savez("t.npz", templates=T, samples=labels["samples"], subjects=labels["subjects"][::-1])
    assert "another subject" in run("irreversibility x.npz t.npz", 1)
    np.save("t.npy", T[:5])
    assert "4,000 and 5" in run("irreversibility x.npz t.npy --by-row", 1)


def test_irreversibility_states_why_it_has_no_figure():
    np.save("x.npy", np.random.default_rng(0).normal(size=(30, 64)))
    assert "too few samples" in run("irreversibility x.npy x.npy --by-row", 1)


def test_unlinkability_agrees_with_the_benchmark():
    run("benchmark -s biohash --scenario per-sample --no-attacks --write-scores -o results")
    output = run("unlinkability results/scores/synthetic-small/biohash-per-sample.csv")
    figures = {(f.scheme, f.metric): f for f in Results.load("results").figures}
    for title, metric in (("D_sys", "d_sys"), ("Maximal linkability", "maximal_linkability")):
        expected = figures["biohash", metric]
        assert figure(output, title) == pytest.approx((expected.value, expected.floor), abs=5e-4)


def test_irreversibility_reads_what_protect_writes(channel):
    run("keygen my.key")
    run("protect x.npz -s biohash -k my.key -o t.npz")
    with np.load("x.npz") as plain, np.load("t.npz") as protected:
        expected = mutual_information(
            plain["embeddings"], protected["templates"], plain["subjects"]
        )
    found = figure(run("irreversibility x.npz t.npz"), "Mutual information")
    assert found == pytest.approx((expected.value, expected.floor), abs=0.005)
