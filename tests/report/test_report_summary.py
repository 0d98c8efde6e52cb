"""The verdicts, flags and checks on the controls."""

import pytest
import report_examples as examples

from bob.bio.cancelable.report.summary import control_checks, summaries
from bob.bio.cancelable.report.view import views


def summarised(**schemes):
    results = examples.empty()
    for name, figures in schemes.items():
        examples.add_scheme(results, name, **figures)
    return {summary.scheme: summary for summary in summaries(views(results)[0])}


def verdicts(summary):
    return [finding.verdict for finding in summary.findings[1:]]


def test_a_good_d_sys_is_flagged_when_known_keys_link():
    summary = summarised(a={"d_sys": 0.03, "cosine": 0.97, "linked": 0.96})["a"]
    assert verdicts(summary) == ["Linked with the keys", "Inverted with the key"]
    assert summary.flags == [
        "The paper's D_sys looks good at 0.030, yet an attack reaches 0.960 with the keys."
    ]


def test_a_good_d_sys_is_flagged_when_no_key_is_needed():
    results = examples.empty()
    examples.add_scheme(results, "xor")
    examples.add(results, "xor", "per-sample", "d_sys_keyless", 0.44, 0.04)
    (summary,) = summaries(views(results)[0])
    assert verdicts(summary)[0] == "Linked without keys"
    assert "0.440 without any key" in summary.flags[0]


def test_a_metric_that_shows_the_leak_is_not_flagged():
    summary = summarised(a={"d_sys": 0.9, "cosine": 0.97, "linked": 0.96})["a"]
    assert (verdicts(summary)[0], summary.flags) == ("Linked without keys", [])


def test_low_mutual_information_is_flagged_only_where_inversion_succeeds():
    found = summarised(
        lowest={"nats": 12, "cosine": 0.99},
        resists={"nats": 20, "cosine": 0.1},
        outranks={"nats": 41, "cosine": 0.99},
        highest={"nats": 89, "cosine": 0.96},
    )
    assert [name for name, summary in found.items() if summary.flags] == ["lowest", "outranks"]
    assert "lower than that of highest" in found["outranks"].flags[0]


@pytest.mark.parametrize(
    ("cosine", "verdict"),
    [(None, "Not attacked"), (0.1, "Not inverted by these attacks"), (0.4, "Partly inverted")],
)
def test_a_failed_attack_is_never_called_security(cosine, verdict):
    assert verdicts(summarised(a={"cosine": cosine})["a"])[1] == verdict


def test_an_unknown_sign_does_not_pass_for_resistance():
    results = examples.empty()
    examples.add_scheme(results, "iom-urp", nats=7.5, cosine=0.2)
    examples.add(results, "iom-urp", "stolen", "inversion_cosine_up_to_sign", 0.93, 0.1)
    (summary,) = summaries(views(results)[0])
    assert verdicts(summary)[1] == "Inverted with the key"
    assert summary.flags[0].endswith("cosine 0.930 up to sign.")


def test_an_interval_that_holds_the_floor_is_no_success():
    results = examples.empty()
    examples.add(results, "a", "stolen", "inversion_success", 0.2, 0.05, width=0.19)
    assert not summaries(views(results)[0])[0].findings[0].alarm


def test_sound_controls_pass():
    checks = control_checks(views(examples.typical())[0])
    assert [check.outcome for check in checks] == ["passed", "passed"]


def test_too_little_data_gives_reasons_and_no_verdict():
    results = examples.empty()
    for scheme in ("a", "key-only", "reversible"):
        examples.add(results, scheme, "stolen", "eer", 0.5, note="too few persons")
        examples.add(results, scheme, "stolen", "inversion_cosine", None, note="no adversary")
        examples.add(results, scheme, "per-sample", "d_sys", None, note="too few pairs")
    (view,) = views(results)
    (summary,) = summaries(view)
    assert verdicts(summary) == ["Not available"] * 2
    reasons = ["Too few persons.", "Too few pairs.", "No adversary."]
    assert [finding.text for finding in summary.findings] == reasons
    assert [check.outcome for check in control_checks(view)] == ["skipped", "skipped"]


@pytest.mark.parametrize(
    ("control", "figures", "fault"),
    [
        ("key-only", {"cosine": 0.5}, "inversion_cosine is 0.500"),
        ("key-only", {"linked": 0.5}, "d_sys_known_keys is 0.500"),
        ("key-only", {"nats": 30}, "mutual_information is 30.00"),
        ("key-only", {"eer": 0.2}, "EER is 20.00%"),
        ("reversible", {"cosine": 0.7}, "only to cosine 0.700"),
    ],
)
def test_a_control_with_the_wrong_answer_fails(control, figures, fault):
    results = examples.empty()
    examples.add_scheme(results, control, **({"eer": 0.5, "nats": 7, "cosine": 0.1} | figures))
    (check,) = control_checks(views(results)[0])
    assert check.outcome == "failed"
    assert fault in check.text
