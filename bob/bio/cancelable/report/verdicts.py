"""What each scheme's figures mean, one criterion at a time."""

from dataclasses import dataclass

from ..measures import measure
from ..results import BASELINE, Figure
from .checks import INVERSION, LINKAGE, attacks_are_weak, misreading
from .floors import NEAR_FLOOR, near_floor, progress, rules_out_success, succeeds
from .view import View, printable
from .wording import at_least, number, sentence

NO_PROOF = (
    "A failed attack proves no security: it shows only that these attacks, on this data, did not "
    "succeed. The three criteria are never merged into one score."
)
NOT_ASSESSED = "not assessed"


@dataclass(frozen=True)
class Verdict:
    """What the attacks on one criterion show.

    ``word`` is the verdict in a table, and ``headline`` on the page. ``figure`` is the one that it
    rests on. ``doubt`` says why a criterion is not assessed, and ``alarm`` marks a success.
    """

    word: str
    headline: str
    figure: Figure | None = None
    alarm: bool = False
    doubt: str = ""


@dataclass(frozen=True)
class Finding:
    """One criterion in words. ``attacks`` says which ran, and which did not."""

    criterion: str
    headline: str
    text: str
    alarm: bool = False
    attacks: str = ""


def linkage(view: View, scheme: str) -> Verdict:
    figures = view.all_measured(scheme, "per-sample", *LINKAGE)
    successes = [figure for figure in figures if succeeds(figure)]
    if keyless := [figure for figure in successes if figure.metric != "d_sys_known_keys"]:
        return Verdict("linked keyless", "Linked without keys", max(keyless, key=progress), True)
    if successes:
        return Verdict("linked", "Linked with the keys", successes[0], True)
    doubt = _doubt(view, scheme, "per-sample", "linkage_assessed", "d_sys_known_keys")
    return _without_success(figures, doubt, "linked")


def inversion(view: View, scheme: str) -> Verdict:
    figures = view.all_measured(scheme, "stolen", *INVERSION)
    cosine = strongest_cosine(view, scheme)
    if any(map(succeeds, [*figures, cosine] if cosine else figures)):
        return Verdict("inverted", "Inverted with the key", cosine, True)
    # Every scheme that gives scores is guessed at the FMR of its threshold, which says nothing.
    guess = view.measured(scheme, "stolen", "guess_bits")
    if guess and view.fact(scheme, "decides") and not at_least(guess):
        return Verdict("guessed", "Opened by guessing, with the key", None, True)
    doubt = _doubt(view, scheme, "stolen", "inversion_assessed", "inversion_cosine")
    return _without_success(figures, doubt, "inverted")


def strongest_cosine(view: View, scheme: str) -> Figure | None:
    """The headline cosine, unless that is no success and a single attack's is."""
    headline = view.measured(scheme, "stolen", "inversion_cosine")
    if headline and succeeds(headline):
        return headline
    successes = [f for f in _each_attack(view, scheme) if f.value is not None and succeeds(f)]
    return max(successes, key=progress, default=headline)


def attacks_run(view: View, scheme: str) -> list[str]:
    """The names of the attacks that tried to invert a scheme."""
    names = [measure(f.metric).title for f in _each_attack(view, scheme) if f.value is not None]
    return [*map(printable, names), *["guessing"] * _guessed_at(view, scheme)]


def findings(view: View, scheme: str) -> list[Finding]:
    found = (part(view, scheme) for part in (_recognition, _unlinkability, _irreversibility))
    return [finding for finding in found if finding]


def _guessed_at(view: View, scheme: str) -> bool:
    return view.measured(scheme, "stolen", "guess_bits") is not None


def _each_attack(view: View, scheme: str) -> list[Figure]:
    return [f for place in view.places("attacks") if (f := view.figure(scheme, *place))]


def _doubt(view: View, scheme: str, scenario: str, assessed: str, attack: str) -> str:
    """Why an attack's failure would not show resistance, if it would not."""
    said, tried = (view.figure(scheme, scenario, metric) for metric in (assessed, attack))
    if view.error(scheme):
        return "the scheme failed"
    if said and said.value != 1:
        return said.note or "the attack failed its self-check"
    if tried is None or tried.value is None:
        return tried.note if tried and tried.note else "no attack ran"
    if said is None:
        return "the attacks did not check themselves in this run; run the benchmark again"
    if misreading(view):
        return "the unprotected system is near chance"
    return "the attacks did not break the reversible control" if attacks_are_weak(view) else ""


def _without_success(figures: list[Figure], doubt: str, done: str) -> Verdict:
    at_floor = all(map(near_floor, figures))
    if not doubt and at_floor and not all(map(rules_out_success, figures)):
        doubt = "too few persons to tell a success from chance"
    if doubt:
        return Verdict(NOT_ASSESSED, "Not assessed", doubt=printable(doubt).rstrip("."))
    alike = [f for f in figures if measure(f.metric).unit == measure(figures[0].metric).unit]
    worst = max(alike, key=lambda figure: (progress(figure), figure.value))
    if at_floor:
        return Verdict(f"not {done}", f"Not {done} by these attacks", worst)
    return Verdict(f"partly {done}", f"Partly {done}", worst)


def _recognition(view: View, scheme: str) -> Finding | None:
    cases = (
        (scheme, "stolen", "with a stolen token"),
        (BASELINE, "normal", "unprotected"),
        (scheme, "normal", "while keys stay secret"),
    )
    found = [(f, when) for whose, scenario, when in cases if (f := _errors(view, whose, scenario))]
    if not any(figures[0].scheme == scheme for figures, _ in found):
        return None
    (first, when), *rest = ((" at ".join(map(_named, figures)), when) for figures, when in found)
    text = [*(sentence(f"{when}: {rates}") for rates, when in rest), sentence(found[0][0][0].note)]
    return Finding("Recognition", f"{first} {when}", " ".join(text).strip())


def _errors(view: View, scheme: str, scenario: str) -> list[Figure]:
    metrics = ("fnmr", "fmr") if view.fact(scheme, "decides") else ("eer",)
    return [f for metric in metrics if (f := view.figure(scheme, scenario, metric))]


def _named(figure: Figure) -> str:
    value = "not available" if figure.value is None else number(figure)
    return f"{measure(figure.metric).title} {value}"


def _unlinkability(view: View, scheme: str) -> Finding | None:
    if not any(view.figure(scheme, "per-sample", metric) for metric in LINKAGE):
        return None
    figures = view.all_measured(scheme, "per-sample", *LINKAGE)
    parts = [f"{number(figure, floor=True)} {LINKAGE[figure.metric]}" for figure in figures]
    ran = view.measured(scheme, "per-sample", "linkage_assessed")
    attacks = f"Attacks: {printable(ran.note)}." if ran and ran.value == 1 and ran.note else ""
    text = f"D_sys {'; '.join(parts)}." if parts else ""
    return _finding("Unlinkability", linkage(view, scheme), text, attacks)


def _irreversibility(view: View, scheme: str) -> Finding | None:
    secret = view.fact(scheme, "secret_bits")
    sentences = {
        "inversion_cosine": "Recovered to cosine {}.",
        "inversion_success": "Accepted unprotected: {}.",
        "renewal_success": "After a new key: {}.",
        "guess_bits": "Work to guess a match: {}"
        + (f", against a nominal secret of {secret} bits." if isinstance(secret, int) else "."),
        "mutual_information": "Mutual information: {}.",
    }
    if not any(view.figure(scheme, "stolen", metric) for metric in sentences):
        return None
    figures = {metric: view.measured(scheme, "stolen", metric) for metric in sentences}
    figures["inversion_cosine"] = strongest_cosine(view, scheme)
    text = " ".join(
        # A floor is given only where it is high enough to change the figure's meaning.
        sentences[metric].format(number(figure, floor=(figure.floor or 0.0) >= NEAR_FLOOR))
        for metric, figure in figures.items()
        if figure
    )
    skipped = [measure(f.metric).title for f in _each_attack(view, scheme) if f.value is None]
    lists = {"Attacks": attacks_run(view, scheme), "Not run": [*map(printable, skipped)]}
    attacks = " ".join(f"{kind}: {', '.join(names)}." for kind, names in lists.items() if names)
    return _finding("Irreversibility", inversion(view, scheme), text, attacks)


def _finding(criterion: str, verdict: Verdict, text: str, attacks: str) -> Finding:
    said = f"{sentence(verdict.doubt)} {text}".strip()
    return Finding(criterion, verdict.headline, said, verdict.alarm, attacks)
