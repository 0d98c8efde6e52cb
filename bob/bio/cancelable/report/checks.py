"""Whether a run can be believed: its baseline recognises, and its controls get their answers."""

from dataclasses import dataclass

from ..metrics import above_floor, near_chance
from ..results import BASELINE, family
from .floors import near_floor
from .view import View
from .wording import number

BROKEN_COSINE = 0.95
_REJECTS_ALL = 0.9

INVERSION = ("inversion_cosine", "inversion_success")
LINKAGE = {
    "d_sys": "by its own comparator",
    "d_sys_known_keys": "with the keys",
    "d_sys_keyless": "without any key",
}


@dataclass(frozen=True)
class Check:
    """``outcome`` is ``passed``, ``failed``, or ``skipped`` where the data cannot tell."""

    outcome: str
    text: str


def checks(view: View) -> list[Check]:
    """The checks on the controls. None passes on data that seems to have been misread."""
    checkers = {"key-only": _key_only, "reversible": _reversible}
    found = [
        Check("failed", f"The {family(scheme)} control did not finish.")
        if view.error(scheme)
        else checkers[family(scheme)](view, scheme)
        for scheme in view.schemes
        if family(scheme) in checkers
    ]
    if warning := misreading(view):
        return [Check("failed", warning), *(check for check in found if check.outcome == "failed")]
    return [
        Check("failed", why) for s in view.candidates if (why := not_recognising(view, s))
    ] + found


def misreading(view: View) -> str:
    """A warning, if the unprotected system does little better than chance."""
    eer = view.measured(BASELINE, "normal", "eer")
    if eer is None or not near_chance(eer):
        return ""
    return (
        f"Nothing is recognised in {view.title}. The unprotected EER of {number(eer)} is near "
        "chance, so the data was probably misread. See that the right features and subjects were "
        "read, that each label is on its row, and that the model got its own preset and crops."
    )


def not_recognising(view: View, scheme: str) -> str:
    """A warning, if a scheme does little better than chance, or accepts or rejects nearly all."""
    eer, fmr, fnmr = (view.measured(scheme, view.scenario, m) for m in ("eer", "fmr", "fnmr"))
    if not view.fact(scheme, "decides"):
        found = f"EER is {number(eer)}" if eer and near_chance(eer) else ""
    elif fmr and near_chance(fmr):
        found = f"FMR is {number(fmr)}"
    else:
        found = f"FNMR is {number(fnmr)}" if fnmr and (fnmr.value or 0) >= _REJECTS_ALL else ""
    centring = "" if "centre=true" in scheme else "centre=true if the embeddings share a mean, or "
    return found and (
        f"Nothing is recognised by {view.name(scheme)} in {view.title}: its {found}, so it is not "
        f"ranked. Try {centring}other parameters, such as a greater length."
    )


def attacks_are_weak(view: View) -> bool:
    return _reversible(view, "reversible").outcome == "failed"


def _key_only(view: View, scheme: str) -> Check:
    attacks = view.all_measured(scheme, "stolen", *INVERSION)
    attacks += view.all_measured(scheme, "per-sample", *LINKAGE)
    figures = [figure for figure in attacks if above_floor(figure) is not None]
    figures += view.all_measured(scheme, "stolen", "mutual_information")
    off = [f"{f.metric} is {number(f, floor=True)}" for f in figures if not near_floor(f)]
    stolen, normal = (view.measured(scheme, s, "eer") for s in ("stolen", "normal"))
    if stolen and stolen.high is not None and stolen.high < 0.4:
        off.append(f"its stolen-token EER is {number(stolen)}, where chance is 50%")
    intro = "The key-only control ignores the embedding, and"
    if off:
        faults = "; ".join(off)
        return Check("failed", f"{intro} is not at the floor: {faults}. Distrust these figures.")
    if not figures:
        return Check("skipped", f"{intro} has no figure here to hold against a floor.")
    lesson = f" Its normal-scenario EER of {number(normal)} is the key's doing." if normal else ""
    return Check("passed", f"{intro} is at the floor, as it must be.{lesson}")


def _reversible(view: View, scheme: str) -> Check:
    cosine = view.measured(scheme, "stolen", "inversion_cosine")
    intro = "The reversible control hides nothing from one who has its key, and"
    if cosine is None:
        return Check("skipped", f"{intro} could not be attacked on this data.")
    reached = number(cosine, floor=True)
    if (cosine.value or 0.0) >= BROKEN_COSINE:
        return Check("passed", f"{intro} is broken, as it must be: cosine {reached}.")
    return Check(
        "failed",
        f"{intro} is recovered only to cosine {reached}. The attacks are weak on this data, so "
        "they understate what leaks.",
    )
