"""Each scheme's figures in plain words, one criterion at a time, and checks on the verdict."""

from dataclasses import dataclass
from statistics import median

from ..measures import measure
from ..results import BASELINE, Figure, family
from .view import UP_TO_SIGN, View, printable, scheme_title

NO_PROOF = (
    "A failed attack proves no security: it shows only that these attacks, on this data, did not "
    "succeed. The three criteria are never merged into one score."
)

#: How far from its floor towards 1 a figure must be for the attack to count as a success.
SUCCESS = {
    "inversion_cosine": 0.5,
    UP_TO_SIGN: 0.5,
    "inversion_success": 0.1,
    "d_sys": 0.25,
    "d_sys_known_keys": 0.25,
    "d_sys_keyless": 0.25,
}
NEAR_FLOOR = 0.1
BROKEN_COSINE = 0.95

RULES = (
    "An attack counts as a success when its interval clears its floor and it covers part of the "
    f"way from the floor to 1: {SUCCESS['inversion_cosine']:.0%} for the cosine, "
    f"{SUCCESS['inversion_success']:.0%} for acceptance, {SUCCESS['d_sys']:.0%} for D_sys."
)

_INVERSION = ("inversion_cosine", UP_TO_SIGN, "inversion_success")
_LINKAGE = {"d_sys_known_keys": "with the keys", "d_sys_keyless": "without any key"}


@dataclass(frozen=True)
class Finding:
    """What one criterion shows. ``verdict`` is its headline, and ``alarm`` marks a bad one."""

    criterion: str
    verdict: str
    text: str
    alarm: bool = False


@dataclass(frozen=True)
class Summary:
    """``flags`` say where a metric of the paper looks good although an attack succeeds."""

    scheme: str
    title: str
    findings: list[Finding]
    flags: list[str]
    error: str


@dataclass(frozen=True)
class Check:
    """``outcome`` is ``passed``, ``failed``, or ``skipped`` where the control has no figure."""

    outcome: str
    text: str


def summaries(view: View) -> list[Summary]:
    return [_summary(view, scheme) for scheme in view.candidates]


def control_checks(view: View) -> list[Check]:
    """Whether the controls, whose right answers are known, got them."""
    checkers = {"key-only": _check_key_only, "reversible": _check_reversible}
    return [
        Check("failed", f"{scheme_title(scheme)} did not run: {view.error(scheme)}")
        if view.error(scheme)
        else checkers[family(scheme)](view, scheme)
        for scheme in view.schemes
        if family(scheme) in checkers
    ]


def _summary(view: View, scheme: str) -> Summary:
    findings = [part(view, scheme) for part in (_recognition, _unlinkability, _irreversibility)]
    flags = [part(view, scheme) for part in (_misleading_d_sys, _misleading_information)]
    found, raised = list(filter(None, findings)), list(filter(None, flags))
    return Summary(scheme, scheme_title(scheme), found, raised, view.error(scheme))


def _progress(figure: Figure) -> float:
    """How far the figure is from its floor towards 1; none if its interval holds the floor."""
    value, floor = figure.value or 0.0, figure.floor or 0.0
    if value <= floor or floor >= 1 or (figure.low is not None and figure.low <= floor):
        return 0.0
    return (value - floor) / (1 - floor)


def _succeeds(figure: Figure) -> bool:
    return _progress(figure) >= SUCCESS[figure.metric]


def _near_floor(figure: Figure) -> bool:
    if figure.metric == "mutual_information":
        return figure.floor is not None and (figure.value or 0.0) <= 1.25 * figure.floor + 1
    return _progress(figure) < NEAR_FLOOR


def _measured(view: View, scheme: str, scenario: str, *metrics: str) -> list[Figure]:
    return [f for metric in metrics if (f := view.measured(scheme, scenario, metric))]


def _number(figure: Figure, *, floor: bool = True) -> str:
    unit = measure(figure.metric)
    suffix = {"%": "%", "nats": " nats"}.get(unit.unit, "")
    text = unit.text(figure.value or 0.0) + suffix
    if floor and figure.floor is not None:
        return f"{text} (floor {unit.text(figure.floor)}{suffix.removesuffix(' nats')})"
    return text


def _brief(figure: Figure) -> str:
    """The figure, with its floor only where that is high enough to change its meaning."""
    return _number(figure, floor=(figure.floor or 0.0) >= NEAR_FLOOR)


def _recognition(view: View, scheme: str) -> Finding | None:
    cases = (
        (scheme, "stolen", "with a stolen token"),
        (BASELINE, "normal", "unprotected"),
        (scheme, "normal", "while keys stay secret"),
    )
    found = [(view.figures.get((whose, scenario, "eer")), when) for whose, scenario, when in cases]
    if not any(figure and figure.scheme == scheme for figure, _ in found):
        return None
    parts = [
        f"{'not available' if figure.value is None else _number(figure)} {when}"
        for figure, when in found
        if figure
    ]
    rest = f"It is {' and '.join(parts[1:])}." if parts[1:] else ""
    remark = _remark(next(figure for figure, _ in found if figure))
    return Finding("Recognition", f"EER {parts[0]}", f"{rest} {remark}".strip())


def _unlinkability(view: View, scheme: str) -> Finding | None:
    means = {"d_sys": "by its own comparator", **_LINKAGE}
    figures = _measured(view, scheme, "per-sample", *means)
    parts = [f"{_number(figure)} {means[figure.metric]}" for figure in figures]
    if not figures:
        return _unavailable("Unlinkability", view, scheme, "per-sample", *means)
    text = f"D_sys {'; '.join(parts)}."
    successes = {figure.metric for figure in figures if _succeeds(figure)}
    if successes:
        how = "with the keys" if successes == {"d_sys_known_keys"} else "without keys"
        return Finding("Unlinkability", f"Linked {how}", text, alarm=True)
    attacked = any(figure.metric in _LINKAGE for figure in figures)
    return Finding("Unlinkability", _without_success(figures, attacked, "linked"), text)


def _irreversibility(view: View, scheme: str) -> Finding | None:
    attacks = _measured(view, scheme, "stolen", *_INVERSION)
    sentences = {
        "inversion_cosine": "Recovered to cosine {}.",
        UP_TO_SIGN: "Up to sign, {}.",
        "inversion_success": "Accepted unprotected: {}.",
        "renewal_success": "After a new key: {}.",
        "mutual_information": "Mutual information: {}.",
    }
    figures = _measured(view, scheme, "stolen", *sentences)
    if not figures:
        return _unavailable("Irreversibility", view, scheme, "stolen", *sentences)
    text = " ".join(sentences[figure.metric].format(_brief(figure)) for figure in figures)
    if any(map(_succeeds, attacks)):
        return Finding("Irreversibility", "Inverted with the key", text, alarm=True)
    return Finding("Irreversibility", _without_success(attacks, bool(attacks), "inverted"), text)


def _unavailable(
    criterion: str, view: View, scheme: str, scenario: str, *metrics: str
) -> Finding | None:
    """Why a criterion has no figure, if the run tried for one."""
    tried = [f for metric in metrics if (f := view.figures.get((scheme, scenario, metric)))]
    return Finding(criterion, "Not available", _remark(tried[0])) if tried else None


def _remark(figure: Figure) -> str:
    note = printable(figure.note).rstrip(".")
    return note and f"{note[0].upper()}{note[1:]}."


def _without_success(figures: list[Figure], attacked: bool, done: str) -> str:
    if not all(map(_near_floor, figures)):
        return f"Partly {done}"
    return f"Not {done} by these attacks" if attacked else "Not attacked"


def _misleading_d_sys(view: View, scheme: str) -> str:
    own = view.measured(scheme, "per-sample", "d_sys")
    attacks = filter(_succeeds, _measured(view, scheme, "per-sample", *_LINKAGE))
    reached = [f"{_number(f, floor=False)} {_LINKAGE[f.metric]}" for f in attacks]
    if not (own and _near_floor(own) and reached):
        return ""
    return (
        f"The paper's D_sys looks good at {_number(own, floor=False)}, "
        f"yet an attack reaches {' and '.join(reached)}."
    )


def _misleading_information(view: View, scheme: str) -> str:
    own = view.measured(scheme, "stolen", "mutual_information")
    cosine = _best_cosine(view, scheme)
    inverted = any(map(_succeeds, _measured(view, scheme, "stolen", *_INVERSION)))
    if not (own and cosine and inverted and (why := _why_information_looks_good(view, own))):
        return ""
    reached = _number(cosine, floor=False) + (" up to sign" if cosine.metric == UP_TO_SIGN else "")
    return (
        f"The paper's mutual information looks good at {_number(own, floor=False)} ({why}), "
        f"yet an attack recovers the embedding to cosine {reached}."
    )


def _best_cosine(view: View, scheme: str) -> Figure | None:
    figures = _measured(view, scheme, "stolen", "inversion_cosine", UP_TO_SIGN)
    return max(figures, key=lambda figure: figure.value or 0.0, default=None)


def _why_information_looks_good(view: View, own: Figure) -> str:
    """Mutual information has no scale of its own, so it looks good only beside something."""
    if _near_floor(own):
        return "near its floor"
    mine = own.value or 0.0
    nats = {
        scheme: value
        for scheme in view.candidates
        if (value := view.value(scheme, "stolen", "mutual_information")) is not None
    }
    if mine < median(nats.values()):
        return "the lowest here" if mine == min(nats.values()) else "lower than most here"
    cosines = {scheme: f.value or 0.0 for scheme in nats if (f := _best_cosine(view, scheme))}
    for scheme, cosine in cosines.items():
        if nats[scheme] > mine and cosine < cosines[own.scheme] - 0.01:
            return f"lower than that of {scheme_title(scheme)}, which is inverted less exactly"
    return ""


def _check_key_only(view: View, scheme: str) -> Check:
    figures = _measured(view, scheme, "stolen", *_INVERSION, "mutual_information")
    figures += _measured(view, scheme, "per-sample", "d_sys", *_LINKAGE)
    off = [f"{figure.metric} is {_number(figure)}" for figure in figures if not _near_floor(figure)]
    stolen, normal = (view.measured(scheme, s, "eer") for s in ("stolen", "normal"))
    if stolen and stolen.high is not None and stolen.high < 0.4:
        off.append(f"its stolen-token EER is {_number(stolen)}, where chance is 50%")
    intro = "The key-only control ignores the embedding, and"
    if off:
        faults = "; ".join(off)
        return Check("failed", f"{intro} is not at the floor: {faults}. Distrust these figures.")
    if not figures:
        return Check("skipped", f"{intro} has no figure here to hold against a floor.")
    lesson = f" Its normal-scenario EER of {_number(normal)} is the key's doing." if normal else ""
    return Check("passed", f"{intro} is at the floor, as it must be.{lesson}")


def _check_reversible(view: View, scheme: str) -> Check:
    cosine = view.measured(scheme, "stolen", "inversion_cosine")
    intro = "The reversible control hides nothing from one who has its key, and"
    if cosine is None:
        return Check("skipped", f"{intro} could not be attacked on this data.")
    if (cosine.value or 0.0) >= BROKEN_COSINE:
        return Check("passed", f"{intro} is broken, as it must be: cosine {_number(cosine)}.")
    return Check(
        "failed",
        f"{intro} is recovered only to cosine {_number(cosine)}. The attacks are weak on this "
        "data, so they understate what leaks.",
    )
