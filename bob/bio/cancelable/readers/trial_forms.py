"""The forms of trial lists: LFW's pairs, and tables, of which VoxCeleb's and Kaldi's are two."""

import re
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..labels import canonical_label
from . import names
from .coded_lines import CodedLines
from .sample_names import MISSING, SampleNames

#: Ways to label trials: the words for a mated pair, and those for a non-mated one.
_VOCABULARIES = [
    (("1", "+1"), ("0", "-1")),
    (("true", "t", "yes", "y"), ("false", "f", "no", "n")),
    (("target", "tgt"), ("nontarget", "imp")),
    (("mated", "genuine", "client"), ("nonmated", "impostor", "imposter")),
    (("same", "match", "matched"), ("different", "diff", "nonmatch", "mismatch", "mismatched")),
    (("positive", "pos"), ("negative", "neg")),
]
_MATED = {word: word in yes for yes, no in _VOCABULARIES for word in yes + no}
_LABEL_TITLE = re.compile("(is)?(mated|same|target|genuine|match)|label|targettype|(ground)?truth")
_SIDES = "ref|reference|enroll?|enroll?ment|probe|test|query|gallery|model|left|right|first|second"
_KINDS = "sample|file|filename|path|img|image|utt|utterance|wav|audio|segment|name|key|id"
_SAMPLE_TITLE = re.compile(rf"(({_SIDES}|{_KINDS})[12abxy]?){{1,4}}|[ab]")
_PROBE_TITLE = re.compile("probe|test|query|second|right|2$")
_PREVIEW = 1000
_MOST_TITLE_LINES = 20


class Entries(NamedTuple):
    """The trials as the file gives them. ``pairs``, of shape (2, trials), indexes ``names``."""

    lines: np.ndarray
    names: list[str]
    pairs: np.ndarray
    mated: np.ndarray | None
    folds: np.ndarray | None


def listed(text: CodedLines, samples: SampleNames) -> Entries:
    """Recognise the form, and take every line that is not empty, a title or a header."""
    lines = np.flatnonzero(text.widths)
    if not len(lines):
        raise InputError("it is empty.")
    return _lfw(text, lines) or _table(text, lines, samples)


def _lfw(text: CodedLines, lines: np.ndarray) -> Entries | None:
    """None unless a line of counts comes first, or there are lines of both of LFW's shapes."""
    head = [text.cells(line) for line in lines[:_MOST_TITLE_LINES]]
    start = next((i for i, cells in enumerate(head) if _lfw_pair(cells)), None)
    if start is None:
        return None
    counts: list[int] = []
    if above := [i for i in range(start) if len(head[i]) < 3 and all(map(_whole, head[i]))]:
        counts, start = [int(_number(cell)) for cell in head[above[-1]]], above[-1] + 1
    else:  # An earlier line with a number is no header, but a pair that is damaged.
        start = next(i for i, cells in enumerate(head) if any(map(_whole, cells)))
    lines = lines[start:]
    if not counts and not {3, 4} <= set(np.unique(text.widths[lines])):
        return None
    pairs = [_lfw_pair(text.cells(line)) for line in lines]
    if None in pairs:
        if not counts:
            return None
        raise InputError(
            f"line {lines[pairs.index(None)] + 1:,} is neither `Name 1 4` nor `Name 1 Other 2`, "
            "as the lines of LFW's pairs are."
        )
    if counts and len(pairs) != 2 * np.prod(counts, dtype=object):
        raise InputError(
            f"its line of counts announces {2 * np.prod(counts, dtype=object):,} pairs, "
            f"but {len(pairs):,} follow."
        )
    spelt, places = np.unique(np.array(pairs), return_inverse=True)
    folds = np.arange(len(pairs)) // (2 * counts[1]) if len(counts) == 2 else None
    return Entries(lines, spelt.tolist(), places.reshape(-1, 2).T, text.widths[lines] == 3, folds)


def _lfw_pair(cells: list[str]) -> tuple[str, str] | None:
    if len(cells) == 3:
        cells = [*cells[:2], cells[0], cells[2]]
    if len(cells) != 4 or not (_whole(cells[1]) and _whole(cells[3])):
        return None
    one, other = (f"{cells[k]}_{int(_number(cells[k + 1])):04}" for k in (0, 2))
    return one, other


def _whole(cell: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,9}", _number(cell)))


def _number(cell: str) -> str:
    """One spelling of a number, which a spreadsheet may have saved as 1.0 or as 1E+00."""
    return canonical_label(re.sub(r"^([0-9])(?=[eE]\+)", r"\1.0", cell))


def _table(text: CodedLines, lines: np.ndarray, samples: SampleNames) -> Entries:
    width = int(np.bincount(text.widths[lines[len(lines) // 2 :]]).argmax())
    start = _first_trial(text, lines, width, samples)
    above, lines = lines[:start][-1:], lines[start:]
    header = text.cells(above[0]) if start else []
    if len(header) < width:
        header = []
    else:  # Files that were joined end to end repeat it.
        cells = (text.column(k, lines) == text.column(k, above) for k in range(len(header)))
        lines = lines[~np.logical_and.reduce(list(cells))]
    width = max(width, len(header))
    if (wide := text.widths[lines] > width).any():
        raise InputError(f"line {lines[wide.argmax()] + 1:,} has more than {width} cells.")
    titles = [title.lstrip("# ") or f"(column {k})" for k, title in enumerate(header, 1)]
    sides, label, fold = _roles(text, lines, titles or [""] * width, samples)
    spelt, pairs = text.distinct(np.array([_filled(text, k, lines) for k in sides]))
    mated = None if label is None else _labels(text, label, lines)
    folds = None if fold is None else text.distinct(_filled(text, fold, lines))[1]
    return Entries(lines, spelt, pairs, mated, folds)


def _first_trial(text: CodedLines, lines: np.ndarray, width: int, samples: SampleNames) -> int:
    """How many lines are titles or a header. One that may be a trial of missing samples is not."""
    last, headed = text.cells(lines[-1]), False
    for start, line in enumerate(lines[:_MOST_TITLE_LINES]):
        cells = text.cells(line)
        comment = cells[0].startswith("#")
        if headed and len(cells) == width and not comment:
            return start
        headed = len(cells) == width
        if len(cells) != width or comment:
            # In a title, a number is hardly the name of a sample.
            cells, is_title = [cell for cell in cells if not cell.isdigit()], True
        elif list(filter(None, cells)) in ([*map(str, range(n))] for n in (width - 1, width)):
            is_title = True  # As pandas numbers columns.
        elif width == 2:
            is_title = all(_SAMPLE_TITLE.fullmatch(_letters(cell)) for cell in cells)
        else:
            is_title = not any(map(_labels_alike, cells, last, strict=True))
        if not is_title or any(map(samples.candidates, filter(None, cells))):
            return start
    raise InputError("no trial is among its first lines.")


def _labels_alike(cell: str, other: str) -> bool:
    """Whether both are of one vocabulary, so that `target` above 0 and 1 is a title."""
    return any({_word(cell), _word(other)} <= {*yes, *no} for yes, no in _VOCABULARIES)


def _roles(
    text: CodedLines, lines: np.ndarray, titles: list[str], samples: SampleNames
) -> tuple[list[int], int | None, int | None]:
    """The columns of references and of probes, the column of labels and that of folds."""
    some = lines[:: -(-len(lines) // _PREVIEW)]
    cells = {k: text.text(text.column(k, some)) for k in range(len(titles))}
    cells = {k: own for k, own in cells.items() if any(own) and not names.is_index(titles[k])}
    fold = next((k for k in cells if names.usual([titles[k]], ("fold",))), None)
    others = [k for k in cells if k != fold]
    shares = {k: np.mean([_word(cell) in _MATED for cell in cells[k]]) for k in others}
    labels = [k for k in others if shares[k] > 0.5]
    titled = [k for k in others if _LABEL_TITLE.fullmatch(_letters(titles[k]))]
    labels = [k for k in labels if k in titled] or [k for k in labels if shares[k] == 1] or labels
    labels = (labels or titled) if len(others) > 2 else []
    sides = [k for k in others if k not in labels]
    if len(sides) > 2 and any(titles):
        sides = [k for k in sides if (samples.rows(cells[k]) != MISSING).mean() > 0.5]
    if len(sides) != 2 or len(labels) > 1:
        raise InputError(
            f"{len(sides)} of its columns may name samples, and {len(labels)} say whether they are "
            f"mated, in lines such as {text.cells(lines[0])}. A list needs two columns of samples, "
            f"which are named like {samples.samples[0]!r}, and at most one of labels, such as 1 "
            "and 0. Further columns need a header, in which those are `mated` and `fold`."
        )
    sides.sort(key=lambda k: bool(_PROBE_TITLE.search(_letters(titles[k]))))
    return sides, labels[0] if labels else None, fold


def _filled(text: CodedLines, k: int, lines: np.ndarray) -> np.ndarray:
    codes = text.column(k, lines)
    if not codes.all():
        raise InputError(f"line {lines[codes.argmin()] + 1:,} has nothing in column {k + 1}.")
    return codes


def _labels(text: CodedLines, k: int, lines: np.ndarray) -> np.ndarray:
    words, places = text.distinct(_filled(text, k, lines))
    mated = np.array([_MATED.get(_word(word), -1) for word in words], np.int8)[places]
    if mated[first := mated.argmin()] < 0:
        raise InputError(
            f"line {lines[first] + 1:,} has {words[places[first]][:40]!r} where it should say "
            "whether the pair is mated: 1 or 0, or target or nontarget."
        )
    return mated > 0


def _word(cell: str) -> str:
    word = _number(cell)
    return word if word[-1:].isdigit() else _letters(word)


def _letters(cell: str) -> str:
    return re.sub(r"[\s_.-]", "", cell).casefold()
