"""Saving, loading and merging results."""

import json
import random
from dataclasses import replace

import pandas as pd
import pytest
import report_examples as examples
from hypothesis import given
from hypothesis import strategies as st

from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.results import Figure, Results

NUMBERS = st.none() | st.floats(allow_nan=False)
TEXT = st.text("ab1 '=+-@,\"\n\r\té")


def schemes(results):
    return {(figure.dataset, figure.scheme) for figure in results.figures}


@given(name=TEXT, scheme=TEXT, note=TEXT, numbers=st.tuples(*[NUMBERS] * 4))
def test_any_figure_comes_back_exactly(tmp_path_factory, name, scheme, note, numbers):
    results, folder = examples.empty(name), tmp_path_factory.mktemp("results")
    results.figures.append(Figure(name, scheme, "normal", "eer", *numbers, note))
    results.save(folder)
    assert Results.load(folder) == results


def test_the_table_has_its_documented_columns(tmp_path):
    examples.typical().save(tmp_path)
    table = pd.read_csv(tmp_path / "results.csv")
    assert ",".join(table) == "dataset,scheme,scenario,metric,value,low,high,floor,note,group"
    assert (
        table.set_index(["scheme", "scenario", "metric"]).value["biohash", "stolen", "eer"] == 0.029
    )


def test_the_order_of_arrival_changes_no_byte(tmp_path):
    results = examples.typical()
    results.save(tmp_path / "a")
    for items in (results.figures, results.curves, results.schemes):
        random.Random(0).shuffle(items)
    Results.merge([results]).save(tmp_path / "b")
    for name in ("results.csv", "results.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_merging_joins_schemes_and_keeps_shared_figures_once():
    first, second = examples.typical(), examples.empty()
    examples.add_recognition(second, "unprotected", "normal", 0.0123)
    examples.add_scheme(second, "mine")
    merged = Results.merge([first, second, first])
    assert set(merged.figures) == {*first.figures, *second.figures}
    assert len(merged.figures) == len(set(merged.figures))
    assert merged.datasets == first.datasets


def test_the_last_of_two_runs_that_disagree_stands_whole():
    first, second = examples.typical(), examples.empty()
    examples.add_scheme(second, "biohash", eer=0.04)
    merged = Results.merge([first, second])
    assert [f for f in merged.figures if f.scheme == "biohash"] == second.figures
    assert "differ on biohash" in merged.datasets[0].notes[0]
    assert first == examples.typical()


@pytest.mark.parametrize("change", [{"digest": "other"}, {"non_mated": 10**6}])
def test_other_data_or_pairs_under_one_name_stay_apart(change):
    first, second = examples.typical(), examples.typical()
    second.datasets[0] = replace(second.datasets[0], **change)
    merged = Results.merge([first, second, second])
    assert [info.name for info in merged.datasets] == ["faces", "faces (2)"]
    assert len(schemes(merged)) == 2 * len(schemes(first))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("results.csv", lambda text: text.replace(",", ";"), "line 1.*commas"),
        ("results.csv", lambda text: text.replace("0.0123", "1%", 1), "line 2"),
        ("results.csv", lambda text: text.replace("faces", "voices"), "different runs"),
        ("results.json", lambda text: text[:100], "damaged"),
        ("results.json", lambda text: json.dumps({"format": 99}), "format 99"),
    ],
)
def test_damaged_results(tmp_path, name, damage, message):
    examples.typical().save(tmp_path)
    (tmp_path / name).write_text(damage((tmp_path / name).read_text()))
    with pytest.raises(InputError, match=message):
        Results.load(tmp_path)


def test_a_table_that_lacks_any_row_is_refused(tmp_path):
    examples.typical().save(tmp_path)
    lines = (tmp_path / "results.csv").read_bytes().splitlines(keepends=True)
    for kept in (lines[:1], lines[:-1], lines[:2] + lines[3:]):
        (tmp_path / "results.csv").write_bytes(b"".join(kept))
        with pytest.raises(InputError, match="cut short"):
            Results.load(tmp_path)


def test_groups_are_figures_of_their_own(tmp_path):
    results = examples.empty()
    results.figures += [
        Figure("faces", "a", "normal", "fmr", 0.1, group=g) for g in ("=b", "", "a")
    ]
    Results.merge([results, results]).save(tmp_path)
    assert [figure.group for figure in Results.load(tmp_path).figures] == ["", "=b", "a"]


@pytest.mark.parametrize("label", ["mine", "mine:length=8"])
def test_two_versions_of_a_scheme_stay_apart(label):
    def run(digest, eer):
        results = examples.empty()
        examples.add_scheme(results, label, eer=eer)
        results.schemes = [replace(info, digest=digest) for info in results.schemes]
        return results

    merged = Results.merge([run("a", 0.01), run("b", 0.04), run("a", 0.01), run("b", 0.04)])
    second = label.replace("mine", "mine (2)")
    assert [(s.scheme, s.family) for s in merged.schemes] == [(label, "mine"), (second, "mine (2)")]
    assert [f for f in merged.figures if f.scheme == label] == run("a", 0.01).figures
    renamed = [replace(f, scheme=second) for f in run("b", 0.04).figures]
    assert [f for f in merged.figures if f.scheme == second] == renamed
    assert len(merged.datasets[0].notes) == 1 and "other code" in merged.datasets[0].notes[0]
