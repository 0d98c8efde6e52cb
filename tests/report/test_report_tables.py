"""What the tables say, in the terminal and as CSV."""

import io

import pandas as pd
import pytest
import report_examples as examples

from bob.bio.cancelable.measures import measure
from bob.bio.cancelable.report import text_tables
from bob.bio.cancelable.report.plain import as_csv
from bob.bio.cancelable.report.tables import all_tables
from bob.bio.cancelable.report.view import views
from bob.bio.cancelable.results import SchemeInfo


def sheet(results, kind):
    (table,) = (table for table in all_tables(views(results)) if table.kind == kind)
    return pd.read_csv(io.StringIO(as_csv(table)), index_col=table.corner)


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
    results = examples.typical()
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
