"""The names that people give to arrays and columns, best first."""

import re
from collections.abc import Iterable, Sequence

from ..errors import InputError

EMBEDDINGS = (
    *("embedding", "feature", "feat", "emb", "vector", "featurevector", "xvector", "template"),
    *("descriptor", "encoding", "representation", "fea", "x", "data", "array"),
)
SUBJECTS = ("subject",)
PERSONS = ("person",)
#: These name whoever a sample is of.
OWNERS = ("identity", "identities", "speaker", "spk", "client", "user", "person")
#: These hold the subjects in some files, and something else in others.
MAYBE_SUBJECTS = (
    *OWNERS[:-1],
    *("label", "class", "classes", "target", "gnd", "y", "person", "name", "id"),
)
SAMPLES = ("sample", "key", "path", "filepath", "imagepath", "file", "image", "utterance", "utt")
#: These never hold the subjects.
ATTRIBUTES = (
    *("gender", "sex", "age", "race", "ethnicity", "nationality", "language", "group"),
    *("session", "split", "fold", "camera", "device", "site", "model", "dataset", "source"),
)
ROLES = ("subjects", "samples", "persons")

MEDIA = re.compile(r"(?i)\.(jpe?g|png|bmp|p[gp]m|tiff?|webp|gif|wav|flac|mp[34]|m4a|ogg|sph|avi)$")
FILE = re.compile(MEDIA.pattern[:-2] + "|npy|h5|hdf5)$")
FRACTION = re.compile(r"-?\d*[.,]0*[1-9]\d*(e-\d+)?")

_INDEX = re.compile(r"\(column \d+\)|Unnamed: [\d.]+|[Ii]ndex|level_\d+|__index_level_\d+__")
_NUMBERED = re.compile(r"(arr_)?\d+|value")
_SPLIT = re.compile(r"(?i)(?<![a-z])(train|dev|val|test|eval|enrol|probe|gallery|query|fold)[^/]*$")


def usual(names: Iterable[str], words: Sequence[str]) -> list[str]:
    """The names that spell one of the words, as ``Subject_IDs`` spells ``subject``."""
    pattern = re.compile(f"({'|'.join(words)})(id|name|label)?s?")
    found = {name: pattern.fullmatch(_letters(name)) for name in names}
    ranks = {name: words.index(match[1]) for name, match in found.items() if match}
    return sorted(ranks, key=ranks.__getitem__)


def usual_labels(names: Iterable[str]) -> list[str]:
    """The names that stand for any kind of label."""
    return usual(names, (*SUBJECTS, *MAYBE_SUBJECTS, *SAMPLES))


def is_index(name: str) -> bool:
    """Whether the column has no name, or one that pandas gives to an index."""
    return bool(_INDEX.fullmatch(name))


def is_anonymous(name: str) -> bool:
    """Whether the name says nothing of the contents."""
    return is_index(name) or bool(_NUMBERED.fullmatch(name))


def is_row_name(name: str) -> bool:
    """Whether a column of this name, if its values all differ, names or numbers the rows."""
    return is_anonymous(name) or bool(usual([name], ("id", "name")))


def is_split(name: str) -> bool:
    """Whether the name is that of a part of a data set, as ``X_train`` is."""
    return bool(_SPLIT.search(name))


def named(names: Sequence[str], wanted: str, option: str) -> str:
    """The name that an option asks for, in any letter case."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold() == wanted.strip("/").casefold()]
    if len(alike) != 1:
        raise InputError(f"--{option} names {wanted!r}, but the choices are {listing(names)}.")
    return alike[0]


def listing(names: Iterable[str]) -> str:
    """The first few names, for a message."""
    shown = [repr(name[:40]) for name in names]
    more = f" and {len(shown) - 6:,} more" if len(shown) > 6 else ""
    return ", ".join(shown[:6]) + more if shown else "none"


def _letters(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.rpartition("/")[2]).casefold()
