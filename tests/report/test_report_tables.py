"""What the tables say, in the terminal and as CSV."""

import io

import pandas as pd
import pytest
import report_examples as examples

from bob.bio.cancelable import measures
from bob.bio.cancelable.measures import Measure, measure
from bob.bio.cancelable.report import text_tables
from bob.bio.cancelable.report.spreadsheet import as_csv
from bob.bio.cancelable.report.tables import all_tables
from bob.bio.cancelable.report.view import views
from bob.bio.cancelable.results import SchemeInfo


def sheet(results, kind):
    (table,) = (table for table in all_tables(views(results)) if table.kind == kind)
    return pd.read_csv(io.StringIO(as_csv(table)), index_col=table.corner[0])


def said(results):
    return " ".join(text_tables(results).split())


def test_rates_are_in_percent_with_intervals_and_reasons():
    row = sheet(examples.typical(), "recognition").loc["BioHash"]
    assert row["Stolen token: EER (%, lower is better)"] == 2.9
    assert (row["Stolen token: EER, low"], row["Stolen token: EER, high"]) == (2.5, 3.3)
    assert pd.isna(row["Stolen token: FNMR at FMR 0.1% (%, lower is better)"])
    assert row["Stolen token: FNMR at FMR 0.1%, note"] == "too few pairs"


def test_a_rare_error_is_not_rounded_to_none():
    assert [measure("eer").text(x) for x in (0, 2e-5, 0.0123)] == ["0.00", "0.002", "1.23"]


def test_no_figure_and_no_note_is_lost():
    results = examples.everything()
    examples.add(results, "biohash", "stolen", "fnmr_at_fmr_1e-5", 0.4321, note="binned")
    examples.add(results, "biohash", "stolen", "eer_sd_over_keys", 0.0017)
    examples.add(results, "biohash", "stolen", "inversion_cosine_4_templates", 0.987)
    examples.add(results, "biohash", "elsewhere", "new_metric", 123.4, 5.5)
    examples.add(results, "iom-urp", "stolen", "new_sd_over_keys", float("nan"))
    cells = [c for table in all_tables(views(results)) for row in table.rows for c in row.cells]
    shown = {cell.value for cell in cells} | {cell.spread for cell in cells}
    assert {figure.value for figure in results.figures[:-1]} <= shown
    for text in ("0.001%", "43.21 (b)", "(b) binned", "sd 0.17", "floor 5.5", "The result is nan"):
        assert text in said(results)


def test_a_crashed_scheme_keeps_its_row():
    results = examples.typical()
    results.schemes.append(SchemeInfo("faces", "mine", "mine", {}, error="ZeroDivisionError"))
    assert sheet(results, "recognition").Note["mine"] == "Failed: ZeroDivisionError"
    assert "! mine failed: ZeroDivisionError" in said(results)


@pytest.mark.parametrize(
    ("source", "eer", "d_sys", "nats", "non_mated"),
    [
        ("cancelable-mobio-face", 1.10, 0.0090, 9.06, 22_952),
        ("cancelable-mobio-voice", 16.52, 0.0053, 3.10, 22_952),
        ("sdumla", 0.69, 0.0136, 16.06, 100_806),
        ("casia-thousand", 2.38, 0.0090, 24.59, 207_956),
    ],
)
def test_published_figures_stand_beside_the_measured_ones(source, eer, d_sys, nats, non_mated):
    results = examples.typical(source=source)
    recognition = sheet(results, "recognition")
    assert recognition["Stolen token: EER, published"]["IoM-URP"] == eer
    assert recognition["Stolen token: EER (%, lower is better)"]["IoM-URP"] == 5
    assert pd.isna(recognition["Stolen token: EER, published"]["BioHash (length=32)"])
    assert sheet(results, "unlinkability")["D_sys, published"]["IoM-URP"] == d_sys
    information = sheet(results, "irreversibility")
    assert information["Stolen token: Mutual information, published"]["IoM-URP"] == nats
    assert sheet(results, "datasets")["Non-mated pairs, published"]["faces"] == non_mated
    assert "Published figures are not measured here" in said(results)


def test_the_papers_impossible_rows_are_called_so():
    results = examples.empty(source="cancelable-mobio-face")
    for scheme in ("mlp-hash", "bloom-filter"):
        examples.add_scheme(results, scheme)
    assert said(results).count("The published row is impossible") == 2


def test_a_name_alone_brings_no_published_figure():
    assert "published" not in said(examples.typical("sdumla")).lower()


def test_synthetic_data_is_called_so_in_every_table():
    text = text_tables(examples.typical("faces", "synthetic"))
    assert text.count("faces") == text.count("faces (synthetic)") > 5


def test_a_declared_metric_needs_no_change_to_the_report(monkeypatch):
    monkeypatch.setattr(measures, "_declared", dict(measures._declared))
    measures.declare("hits_at_{rate}", Measure("Hits at {rate}", "%", 1, "trials", "higher"))
    results = examples.typical()
    examples.add(results, "biohash", "stolen", "hits_at_5e-3", 0.25)
    table = sheet(results, "trials")
    assert table["Stolen token: Hits at 0.5% (%, higher is better)"]["BioHash"] == 25


@pytest.mark.parametrize(
    ("metric", "title", "table"),
    [
        ("fnmr_at_fmr_1e-4_minus_best", "FNMR at FMR 0.01%", "minus-best"),
        ("fnmr_gap_minus_baseline", "FNMR gap, less unprotected", "gaps"),
        ("inversion_cosine_4_templates", "From 4 templates", "inversion"),
        ("inversion_cosine_My attack 2", "My attack 2", "attacks"),
        ("unheard_of", "unheard_of", "other"),
    ],
)
def test_the_closest_declaration_holds(metric, title, table):
    assert (measure(metric).title, measure(metric).table) == (title, table)


def test_each_group_has_a_row():
    (table,) = (t for t in all_tables(views(examples.everything())) if t.kind == "groups")
    groups = pd.read_csv(io.StringIO(as_csv(table)), index_col=["Scheme", "Group"])
    assert groups["Stolen token: FNMR (%, lower is better)"]["BioHash", "male"] == 5.8


def test_a_table_of_attacks_says_when_they_show_nothing():
    results = examples.typical()
    examples.change(results, "biohash:length=32", "inversion_assessed", value=0, note="it failed")
    assert sheet(results, "inversion").Note["BioHash (length=32)"] == "Not assessed: it failed."


def test_a_wide_table_is_cut_to_fit_a_terminal():
    results = examples.typical()
    for n in range(4, 12):
        examples.add(results, "biohash", "stolen", f"fnmr_at_fmr_1e-{n}", 0.7 + n / 100)
    assert max(map(len, text_tables(results).splitlines())) <= 100
    assert all(f"{70 + n}.00" in said(results) for n in range(4, 12))


def test_a_note_on_every_figure_is_said_once():
    results = examples.empty()
    for scheme in ("a", "b"):
        examples.add(results, scheme, "stolen", "threshold_at_eer", 0.5, note="set elsewhere")
    assert "All figures: set elsewhere." in said(results)
    assert "(a)" not in said(results)
    assert sheet(results, "thresholds")["Stolen token: At the EER, note"]["b"] == "set elsewhere"


def test_the_baseline_stands_beside_the_stolen_scenario_when_that_ran_alone():
    results = examples.typical()
    results.figures = [
        f for f in results.figures if f.scenario == "stolen" or f.scheme == "unprotected"
    ]
    assert sheet(results, "recognition")["Stolen token: EER (%, lower is better)"].iloc[0] == 1.23
