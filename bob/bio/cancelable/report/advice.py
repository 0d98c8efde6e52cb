"""What to choose on this data, what follows if the key leaks, and what to be wary of."""

from collections import defaultdict
from collections.abc import Callable

from ..measures import measure
from ..results import BASELINE
from .checks import checks, misreading
from .ranking import by_accuracy, leaders
from .verdicts import NOT_ASSESSED, Verdict, attacks_run, inversion, linkage
from .view import View
from .wording import joined, sentence

_LONGEST_LIST = 40
"""In characters. Schemes whose names take more are counted instead."""

_OUTCOMES = {"linked keyless": "linked even without it", "guessed": "opened by guessing"}


def advice(view: View) -> list[str]:
    """Two or three sentences. Accuracy and leaks each have their own, and are never weighed."""
    if misreading(view):
        return ["Choose nothing from these figures until the data is known to be read right."]
    return [said for say in (_choice, _smaller, _leak) if (said := say(view))]


def warnings(view: View) -> list[str]:
    """Whatever a reader must know before trusting the answer."""
    failures = defaultdict(list)
    for scheme in filter(view.error, view.schemes):
        failures[view.error(scheme)].append(scheme)
    return [
        *(f"Check failed. {check.text}" for check in checks(view) if check.outcome == "failed"),
        *(f"{joined(map(view.name, failed))} failed: {why}" for why, failed in failures.items()),
        *map(sentence, view.info.notes),
    ]


def attacks_line(view: View) -> str:
    """Which attacks the verdicts on inversion rest on."""
    met: dict[str, list[str]] = defaultdict(list)
    for scheme in view.candidates:
        for name in attacks_run(view, scheme):
            met[name].append(scheme)
    by_targets = defaultdict(list)
    for name, schemes in sorted(met.items(), key=lambda item: -len(item[1])):
        whom = "" if schemes == view.candidates else f" on {_some(view, schemes)}"
        by_targets[tuple(schemes), whom].append(name)
    said = "; ".join(joined(names) + whom for (_, whom), names in by_targets.items())
    return said and f"Attacks that ran: {said}."


def _eer(value: float) -> str:
    return f"{measure('eer').text(value)}%"


def _choice(view: View) -> str:
    eers, best = by_accuracy(view), leaders(view)
    if view.scenario != "stolen":
        return "Accuracy is not ranked: that needs the stolen scenario, where keys do not help."
    if not eers:
        return ""
    first = next(iter(eers))
    baseline = view.value(BASELINE, "normal", "eer")
    figures = _eer(eers[first]) + " with the key stolen"
    figures += "" if baseline is None else f", against {_eer(baseline)} unprotected"
    if len(eers) == 1:
        return f"{view.name(first)} has an EER of {figures}."
    if len(best) == 1:
        return f"For accuracy on this data, choose {view.name(first)}: its EER is {figures}."
    lowest = f"{view.name(first)} has the lowest EER, {figures}"
    if view.error(first):
        return f"{lowest}, but it failed."
    if not best:
        return f"{lowest}, but no paired interval shows that it is the best."
    return f"{lowest}, but this data cannot tell it from {_some(view, best[1:])}."


def _smaller(view: View) -> str:
    """A larger template buys accuracy, so the leader may not be the one to choose."""
    sizes = {scheme: bits for scheme in by_accuracy(view) if (bits := view.bits(scheme))}
    if not sizes or view.scenario != "stolen":
        return ""
    first = next(iter(sizes))
    smaller = [scheme for scheme, bits in sizes.items() if 2 * bits <= sizes[first]]
    if not smaller:
        return ""
    return (
        f"Its templates take {sizes[first]:,} bits; of those half that size or less, "
        f"{view.name(smaller[0])} ({sizes[smaller[0]]:,} bits) has the lowest EER, "
        f"{_eer(by_accuracy(view)[smaller[0]])}."
    )


def _leak(view: View) -> str:
    schemes = [scheme for scheme in view.candidates if not view.error(scheme)]
    verdicts = [judge(view, scheme) for judge in (inversion, linkage) for scheme in schemes]
    if not verdicts:
        return ""
    if all(verdict.word == NOT_ASSESSED for verdict in verdicts):
        return "What follows if the key leaks is not assessed."
    said = f"If the key leaks, {_outcomes(view, schemes, inversion, 'inversion')}"
    words = {verdict.word for verdict in verdicts}
    if words == {"inverted", "linked"}:
        said += " and linked"
    else:
        said += f"; {_outcomes(view, schemes, linkage, 'linkage')}"
    if words & {"not inverted", "not linked"}:
        return f"{said}; an attack that fails proves no security."
    if any(verdict.alarm for verdict in verdicts):
        return f"{said}, so guard the key as you would the embeddings."
    return f"{said}."


def _outcomes(
    view: View, schemes: list[str], judge: Callable[[View, str], Verdict], criterion: str
) -> str:
    by_word = defaultdict(list)
    for scheme in sorted(schemes, key=lambda scheme: not judge(view, scheme).alarm):
        by_word[judge(view, scheme).word].append(scheme)
    clauses = []
    for word, members in by_word.items():
        who = "every scheme" if len(members) == len(schemes) > 1 else _some(view, members)
        verb = "is" if len(members) in (1, len(schemes)) else "are"
        if word == NOT_ASSESSED:
            whose = "" if members == schemes else f" of {who}"
            clauses.append(f"{criterion}{whose} is {word}")
        else:
            clauses.append(f"{who} {verb} {_OUTCOMES.get(word, word)}")
    return joined(clauses)


def _some(view: View, schemes: list[str]) -> str:
    names = joined(map(view.name, schemes))
    return names if len(schemes) == 1 or len(names) <= _LONGEST_LIST else f"{len(schemes)} schemes"
