"""The verdicts, flags and checks on the controls."""

from types import SimpleNamespace

import pytest
import report_examples as examples

from bob.bio.cancelable.report.checks import checks
from bob.bio.cancelable.report.flags import flags
from bob.bio.cancelable.report.verdicts import findings
from bob.bio.cancelable.report.view import views


def summaries(view):
    return [
        SimpleNamespace(scheme=s, findings=findings(view, s), flags=flags(view, s))
        for s in view.candidates
    ]


def summarised(**schemes):
    results = examples.empty()
    for name, figures in schemes.items():
        examples.add_scheme(results, name, **figures)
    return {summary.scheme: summary for summary in summaries(views(results)[0])}


def verdicts(summary):
    return [finding.headline for finding in summary.findings[1:]]


def resisting(**changes):
    """Sound controls, and a scheme "a" that no attack breaks, with some figures changed."""
    results = examples.typical()
    examples.add_scheme(results, "a", cosine=0.1)
    for metric, fields in changes.items():
        examples.change(results, "a", metric, **fields)
    return results


def judged(results):
    return findings(views(results)[0], "a")[1:]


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
    [(None, "Not assessed"), (0.1, "Not inverted by these attacks"), (0.4, "Partly inverted")],
)
def test_a_failed_attack_is_never_called_security(cosine, verdict):
    assert verdicts(summarised(a={"cosine": cosine})["a"])[1] == verdict


def test_the_first_releases_cosine_up_to_sign_still_counts():
    results = examples.empty()
    examples.add_scheme(results, "iom-urp", nats=7.5, cosine=0.2)
    examples.add(results, "iom-urp", "stolen", "inversion_cosine_up_to_sign", 0.93, 0.1)
    (summary,) = summaries(views(results)[0])
    assert verdicts(summary)[1] == "Inverted with the key"
    assert summary.flags[0].endswith("cosine 0.930.")


def test_an_interval_that_holds_the_floor_is_no_success():
    results = examples.empty()
    examples.add(results, "a", "stolen", "inversion_success", 0.2, 0.05, width=0.19)
    assert not summaries(views(results)[0])[0].findings[0].alarm


def test_sound_controls_pass():
    found = checks(views(examples.typical())[0])
    assert [check.outcome for check in found] == ["passed", "passed"]


def test_too_little_data_gives_reasons_and_no_verdict():
    results = examples.empty()
    for scheme in ("a", "key-only", "reversible"):
        examples.add(
            results, scheme, "stolen", "eer", 0.2 if scheme == "a" else 0.5, note="too few persons"
        )
        examples.add(results, scheme, "stolen", "inversion_cosine", None, note="no adversary")
        examples.add(results, scheme, "per-sample", "d_sys", None, note="too few pairs")
    (view,) = views(results)
    (summary,) = summaries(view)
    assert verdicts(summary) == ["Not assessed"] * 2
    reasons = ["Too few persons.", "No attack ran.", "No adversary."]
    assert [finding.text for finding in summary.findings] == reasons
    assert [check.outcome for check in checks(view)] == ["skipped", "skipped"]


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
    (check,) = checks(views(results)[0])
    assert check.outcome == "failed"
    assert fault in check.text


def test_a_negative_verdict_names_the_attacks_that_ran_and_those_that_did_not():
    results = resisting()
    examples.add(results, "a", "stolen", "inversion_cosine_mine", 0.1, 0.1)
    examples.add(results, "a", "stolen", "inversion_cosine_search", None, note="too costly")
    linkage, inversion = judged(results)
    assert (linkage.headline, linkage.attacks) == (
        "Not linked by these attacks",
        "Attacks: learned.",
    )
    assert inversion.headline == "Not inverted by these attacks"
    assert inversion.attacks == "Attacks: learned, mine. Not run: search."


def test_a_users_attack_alone_can_give_the_verdict():
    results = resisting()
    examples.add(results, "a", "stolen", "inversion_cosine_mine", 0.9, 0.1)
    assert judged(results)[1].headline == "Inverted with the key"


def test_an_attack_that_fails_its_self_check_shows_no_resistance():
    failed = {"value": 0, "note": "no guess reproduces a template"}
    for finding in judged(resisting(inversion_assessed=failed, linkage_assessed=failed)):
        assert finding.headline == "Not assessed"
        assert finding.text.startswith("No guess reproduces a template.")


def test_results_without_a_self_check_show_no_resistance():
    results = resisting()
    results.figures = [f for f in results.figures if not f.metric.endswith("_assessed")]
    assert [finding.headline for finding in judged(results)] == ["Not assessed"] * 2


def test_attacks_that_miss_the_reversible_control_show_no_resistance():
    results = resisting()
    examples.change(results, "reversible", "inversion_cosine", value=0.5)
    assert [finding.headline for finding in judged(results)] == ["Not assessed"] * 2


@pytest.mark.parametrize("interval", [(None, None), (0.0, 1.0)])
def test_too_few_persons_give_no_verdict_either_way(interval):
    high = {"value": 0.9, "low": interval[0], "high": interval[1]}
    results = resisting(d_sys_keyless=high, d_sys=high, inversion_cosine=high)
    for finding in judged(results):
        assert finding.headline == "Not assessed"
        assert finding.text.startswith("Too few persons")


def test_a_control_without_an_interval_neither_passes_nor_fails():
    results = examples.empty()
    examples.add(results, "key-only", "per-sample", "d_sys", 0.6, 0.1, width=None)
    assert [check.outcome for check in checks(views(results)[0])] == ["skipped"]


def test_a_scheme_that_decides_is_judged_by_its_rates_and_by_guessing():
    (view,) = views(examples.everything())
    recognition, irreversibility = findings(view, "fuzzy-commitment:secret_bits=64")
    assert recognition.headline == "FNMR 2.80% at FMR 0.0120% with a stolen token"
    assert irreversibility.alarm
    assert "11.5 bits, against a nominal secret of 64 bits" in irreversibility.text
    bounded = findings(view, "fuzzy-commitment:secret_bits=96")[1]
    assert (bounded.headline, "at least 16.0 bits" in bounded.text) == ("Not assessed", True)
