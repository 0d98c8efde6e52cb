"""The kinds of table, in the order of the page."""

from typing import NamedTuple


class TableKind(NamedTuple):
    """A table's title, how to read it, and the paper's number for it.

    ``by_scenario`` is false where all of its figures are of one scenario, which needs no heading.
    """

    title: str
    reading: str
    number: str = ""
    by_scenario: bool = True


KINDS = {
    "answer": TableKind("Schemes compared", ""),
    "datasets": TableKind(
        "Data sets",
        "Each pair is counted once. The EER is that of cosine scores on the embeddings.",
        "I",
    ),
    "recognition": TableKind(
        "Recognition",
        "In the normal scenario each subject has a key, which itself tells subjects apart. "
        "With a stolen token all share one key, so only the biometric does.",
        "II",
    ),
    "unlinkability": TableKind(
        "Unlinkability",
        "Each sample has its own key, and templates are linked by the scheme's own comparator. "
        "A figure at its floor rules out that one way of linking.",
        "III",
        by_scenario=False,
    ),
    "irreversibility": TableKind(
        "Irreversibility",
        "Mutual information between embeddings and templates, taken as Gaussian after PCA. "
        "It sees linear dependence alone, and does not rank how exactly a scheme is inverted.",
        "IV",
    ),
    "decisions": TableKind(
        "Schemes that decide",
        "These accept or reject, so they have one operating point and no EER. Against one who has "
        "the key, their strength is the work of guessing, not the size of the secret.",
    ),
    "minus-baseline": TableKind(
        "Difference from the unprotected system",
        "The scheme's rate less the unprotected one, on the same resamples of persons. "
        "The interval allows for other keys too, and shows no difference if it holds 0.",
    ),
    "minus-best": TableKind(
        "Difference from the best scheme",
        "The scheme's rate less the lowest of any scheme, on the same resamples of persons. "
        "The interval allows for other keys too, and shows no difference if it holds 0.",
    ),
    "trials": TableKind(
        "Trials",
        "The least detection cost at each prior of a mated trial, and the accuracy on each fold at "
        "the threshold that is best on the others.",
    ),
    "identification": TableKind(
        "Identification",
        "The gallery holds each subject's first sample, and every other sample is a probe. FPIR "
        "counts searches of the gallery without the probe's own person.",
    ),
    "groups": TableKind(
        "Groups",
        "Error rates within each group, at one threshold for all groups.",
    ),
    "gaps": TableKind(
        "Gaps between groups",
        "The highest rate of any group less the lowest. Where a scheme's gap less the unprotected "
        "one has an interval above 0, the scheme widens the gap.",
    ),
    "split": TableKind(
        "At development thresholds",
        "Error rates of the evaluation rows, at thresholds set on the development rows.",
    ),
    "thresholds": TableKind(
        "Thresholds",
        "A score at or above the threshold is a match. Each holds for its own scenario alone.",
    ),
    "inversion": TableKind(
        "Inversion with a known key",
        "The cosine between the recovered and the true embedding, and how often the recovered one "
        "is accepted: by the unprotected system, and by the scheme after the victim takes a new "
        "key. The floor is an adversary who has no template. The self-check shows how well the "
        "attack reproduces templates of embeddings that it knows.",
        by_scenario=False,
    ),
    "attacks": TableKind(
        "Inversion by each attack",
        "The cosine that each attack reaches. An attack that did not run shows no resistance.",
        by_scenario=False,
    ),
    "guessing": TableKind(
        "Guessing",
        "Bits are log2 of the tries after which half of the stolen records have accepted a guess. "
        "The adversary has the key.",
        by_scenario=False,
    ),
    "score-leak": TableKind(
        "Inversion from scores alone",
        "The adversary has neither template nor key, but submits embeddings under a claimed "
        "identity and sees their scores.",
        by_scenario=False,
    ),
    "linkage": TableKind(
        "Linkage attacks",
        "D_sys when templates are inverted with their keys and then compared, and the worst D_sys "
        "of the linkage functions that need no key.",
        by_scenario=False,
    ),
    "cost": TableKind(
        "Size and time",
        "Time on one core to protect one sample. The fewer samples share a key, the more of it "
        "goes on turning keys into parameters.",
    ),
    "other": TableKind("Other figures", "The figures of results.csv that no table above holds."),
}
