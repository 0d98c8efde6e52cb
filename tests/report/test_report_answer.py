"""The answer: one table, and what it advises."""

import re
from dataclasses import replace

import pytest
import report_examples as examples
from hypothesis import given, settings
from hypothesis import strategies as st

from bob.bio.cancelable.report import answer, text_tables
from bob.bio.cancelable.results import Results, SchemeInfo


def said(results):
    return " ".join(answer(results).split())


def row(results, name):
    line = next(line for line in answer(results).splitlines() if line.startswith(f"{name}  "))
    return re.split(r"\s{2,}", line)[1:]


def race(width=0.004, **eers):
    results = examples.empty()
    examples.add_recognition(results, "unprotected", "normal", 0.0123)
    for scheme, eer in eers.items():
        examples.add_scheme(results, scheme, eer, cosine=0.9, linked=0.95)
    examples.add_paired(results, width)
    return results


def marks(results):
    return dict(re.findall(r"^(\S+) .*\] (best|tied) ", answer(results), re.M))


def test_a_row_has_size_accuracy_linkage_inversion_and_time():
    results = race(a=0.05, b=0.02)
    assert row(results, "b") == [
        "128",
        "2.00 [1.60, 2.40] best",
        "0.95 linked",
        "0.90 inverted",
        "2.0",
    ]
    assert answer(results).index("\nb ") < answer(results).index("\na ")
    assert max(map(len, answer(results).splitlines())) <= 80
    assert said(results).endswith(
        "For accuracy on this data, choose b: its EER is 2.00% with the key stolen, against 1.23% "
        "unprotected. If the key leaks, every scheme is inverted and linked, so guard the key as "
        "you would the embeddings."
    )


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 30), min_size=2, max_size=5), st.integers(0, 5))
def test_the_best_is_marked_only_when_every_paired_interval_excludes_zero(thousandths, reach):
    eers = {f"s{i}": n / 1000 for i, n in enumerate(thousandths)}
    close = [f"s{i}" for i, n in enumerate(thousandths) if n - min(thousandths) <= reach]
    results = race((reach + 0.5) / 1000, **eers)
    assert marks(results) == dict.fromkeys(close, "best" if len(close) == 1 else "tied")
    assert ("choose" in said(results)) == (len(close) == 1)


def test_differences_from_the_best_of_another_run_mark_nothing():
    merged = Results.merge([race(a=0.02, b=0.05), race(c=0.021, d=0.06)])
    assert marks(merged) == {}
    assert "no paired interval shows that it is the best" in said(merged)


def test_one_scheme_alone_is_not_the_best():
    assert marks(race(a=0.02)) == {}


def test_secret_keys_rank_nothing():
    results = race(a=0.02, b=0.05)
    results.figures = [f for f in results.figures if f.scenario == "normal"]
    assert "Own-key EER" in said(results)
    assert "Accuracy is not ranked" in said(results)


def test_a_larger_template_is_said_to_be_so():
    results = race(a=0.02, b=0.05)
    results.schemes[0] = replace(results.schemes[0], template_bits=512)
    assert "take 512 bits; of those half that size or less, b (128 bits) has" in said(results)
    results.runs[0]["bits"] = 128
    assert (row(results, "a")[0], row(results, "b")[0]) == ("512 (a)", "128")
    assert "(a) The nearest size to 128 bits" in said(results)


def test_a_baseline_near_chance_replaces_the_passed_checks_and_the_advice():
    results = examples.everything()
    assert "Check passed" in said(results)
    examples.change(results, "unprotected", "eer", value=0.49, low=0.46, high=0.52)
    for text in (said(results), " ".join(text_tables(results).split())):
        assert "49.00% is near chance, so the data was probably misread" in text
        assert "Check passed" not in text
    assert (marks(results), "not linked" in said(results)) == ({}, False)


def test_failures_and_notes_on_the_data_are_shown():
    results = examples.typical()
    results.schemes.append(SchemeInfo("faces", "mine", "mine", {}, error="ZeroDivisionError"))
    results.datasets[0].notes.append("3 rows repeat")
    examples.change(results, "reversible", "inversion_cosine", value=0.7)
    assert "failed" in row(results, "mine")
    for text in ("! mine failed: ZeroDivisionError", "! 3 rows repeat.", "! Check failed. The rev"):
        assert text in said(results)
    assert "Check passed" not in said(results)


def test_one_cause_of_failure_is_said_once_and_a_failed_scheme_is_not_chosen():
    results = race(a=0.02, b=0.05)
    results.schemes = [replace(info, error="a bad attack") for info in results.schemes]
    assert row(results, "a")[1] == "2.00 [1.60, 2.40] failed"
    assert said(results).startswith("! a and b failed: a bad attack Schemes")
    assert said(results).endswith("but it failed.")


def test_a_high_floor_and_a_missing_interval_are_explained():
    results = race(a=0.02)
    assert "no template" not in said(results)
    examples.change(results, "a", "inversion_cosine", floor=0.7)
    examples.change(results, "a", "eer", low=None, high=None, note="too few persons")
    assert "With no template at all, they reach a cosine of 0.70." in said(results)
    assert (row(results, "a")[1], "(a) too few persons" in said(results)) == ("2.00 (a)", True)


def test_what_is_not_assessed_shows_no_figure():
    results = race(a=0.02)
    examples.add_scheme(results, "b", cosine=0.1)
    examples.change(results, "b", "inversion_assessed", value=0, note="the search was skipped")
    assert row(results, "b")[3] == "not assessed (a)"
    assert "(a) Not assessed: the search was skipped." in said(results)
    assert "a is inverted and inversion of b is not assessed" in said(results)


def test_it_says_which_attacks_met_which_schemes():
    results = race(a=0.02, b=0.05)
    examples.add(results, "b", "stolen", "inversion_cosine_mine", 0.5, 0.1)
    assert "Attacks that ran: learned; mine on b." in said(results)


def test_other_protocols_follow_briefly_when_they_were_asked_for():
    results = examples.everything()
    examples.add(results, "biohash", "stolen", "fnir_at_fpir_1e-3", 0.4321)
    results.runs[0] |= {"trials": "list.txt", "split": "side"}
    text = said(results)
    assert "Error rates are of the listed trials among the evaluation rows." in text
    assert "43.21" not in text
    for expected in (
        "BioHash 97.10 0.145",  # Accuracy over folds, and minDCF
        "BioHash 94.20 17.40",  # Rank 1, and FNIR
        "BioHash 3.19 2.61",  # At the development threshold
        "BioHash 0.2000 in male 0.100 5.80 in male 2.90 wider",
        "(secret_bits=64) 0.0120 2.80 11.5 64",
        "(secret_bits=96) 0.0013 7.70 at least 16.0 96",
    ):
        assert expected in text
    assert answer(examples.typical()).count("\nScheme ") == 1


@pytest.mark.parametrize("name", ["x" * 300, "a b " * 50, "\x1b[2J\0\r\n"])
def test_any_name_leaves_it_printable_and_within_100_columns(name):
    results = examples.everything(name, groups=(f"1{name}", f"2{name}"))
    examples.add_scheme(results, name, cosine=0.1)
    lines = answer(results).split("\n")
    assert max(map(len, lines)) <= 100
    assert all(line.isprintable() for line in lines)


def test_titles_come_from_the_results_and_never_pass_for_another_scheme():
    results = race(biohash=0.02, new=0.03, mine=0.04)
    for i, title in ((1, "New scheme"), (2, "BioHash")):
        results.schemes[i] = replace(results.schemes[i], facts={"title": title})
    names = [line.split("  ")[0] for line in answer(results).splitlines()[5:8]]
    assert names == ["biohash", "New scheme", "mine"]
