import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.readers import coded_lines
from bob.bio.cancelable.readers.cell_codes import CellCodes
from bob.bio.cancelable.readers.trials import read_trials

VOICES = ["id1/a/00001.wav", "id1/b/00001.wav", "id2/c/00001.wav", "id2/c/00002.wav"]
FACES = ["lfw/Ann/Ann_0001.jpg", "lfw/Ann/Ann_0004.jpg", "lfw/Bo/Bo_0001.jpg", "lfw/Bo/Bo_0012.jpg"]
PAIRS = [(0, 1), (2, 0), (3, 2), (1, 3), (0, 1)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("lists") / "list.txt"

    def run(text, samples=VOICES, subjects="aabb"):
        path.write_bytes(text.encode())
        vectors = np.ones((len(samples), 2))
        return read_trials(path, Embeddings.create("synthetic", vectors, list(subjects), samples))

    return run


def pairs_of(trials):
    return sorted(zip(trials.references.tolist(), trials.probes.tolist(), strict=True))


def folds_of(trials):
    pairs = zip(trials.references, trials.probes, strict=True)
    return None if trials.folds is None else dict(zip(pairs, trials.folds, strict=True))


def written(line, words=("0", "1"), names=VOICES):
    return "".join(
        line.format(a=names[a], b=names[b], m=words[a // 2 == b // 2], i=i) + "\n"
        for i, (a, b) in enumerate(PAIRS)
    )


@pytest.mark.parametrize(
    "text",
    [
        written("{m} {a} {b}"),
        written("  {m}   {a} {b} \r\n").rstrip(),
        "\ufeff# made by a script\n" + written("{m}\t{a}\t{b}"),
        written("{a} {b} {m}", ("nontarget", "target")),
        written("{a}|{b}|{m}", ("imp", "tgt")),
        ",0,1,2\n" + written("{i},{m},{a},{b}"),
        written("{a},{b}"),
        "probe,reference\n" + written("{b},{a}"),
        "img1,img2\n" + written("{a},{b}"),
        "enrol test target\n" + written("{a} {b} {m}"),
        "enrol test target\n" + written("{a} {b} {m}", ("False", "True")),
        "My pairs;;\n;;\nOne;Other;Same person?\n" + written("{a};{b};{m};", ("no", "Yes")),
        ",x,y,label,score\n" + written("{i},{a},{b},{m},0.{i}", ("0.0", "1.0")),
        "a,b,same sex,is_same,note\n" + written('"{a}","{b}",1,{m},"x, y"', ("-1", "1")),
        "a,b,mated\n" + written("{a},{b},{m}").replace("\n", "\na,b,mated\n", 1),
    ],
)
def test_forms(read, text):
    trials = read(text)
    assert pairs_of(trials) == sorted(PAIRS)
    assert (trials.n_mated, trials.n_non_mated, trials.folds) == (3, 2, None)


SPELLINGS = [
    lambda name: name,
    lambda name: name.removesuffix(".wav"),
    lambda name: name.replace(".wav", ".NPY"),
    lambda name: name.partition("/")[2],
    lambda name: f"/data/vox 1/{name}",
    lambda name: "D:\\émb\\" + name.replace("/", "\\"),
    lambda name: f"./{name}",
]


@given(st.sampled_from(SPELLINGS), st.sampled_from(SPELLINGS), st.integers(40, 200))
def test_names_match_without_extensions_and_leading_folders(read, ours, theirs, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coded_lines, "_BLOCK", block)
        text = written("{m}\t{a}\t{b}", names=[theirs(name) for name in VOICES])
        assert pairs_of(read(text, [ours(name) for name in VOICES])) == sorted(PAIRS)


def test_numbers_as_names(read):
    numbers = ["0", "1", "2", "3"]
    assert pairs_of(read(written("{m} {a} {b}", names=numbers), numbers)) == sorted(PAIRS)
    assert pairs_of(read(written("{a} {b}", names=numbers), numbers)) == sorted(PAIRS)


LFW = "Ann\t1\t4\nAnn\t4\tBo\t12\nBo\t12\t1\nBo\t1\tAnn\t1\n"


@pytest.mark.parametrize(
    ("text", "folds"),
    [
        ("2\t1\n" + LFW, {(0, 1): 0, (1, 3): 0, (3, 2): 1, (2, 0): 1}),
        (("2\t1\n" + LFW).replace("\t", " "), {(0, 1): 0, (1, 3): 0, (3, 2): 1, (2, 0): 1}),
        ("2\n" + LFW, None),
        ("name,imagenum1,imagenum2,\n" + LFW.replace("\t", ","), None),
    ],
)
def test_lfw_pairs(read, text, folds):
    trials = read(text, FACES)
    assert pairs_of(trials) == [(0, 1), (1, 3), (2, 0), (3, 2)]
    assert folds == folds_of(trials)


def test_a_column_of_folds(read):
    text = "fold,a,b\n" + "".join(f"{i % 2},{VOICES[i]},{VOICES[0]}\n" for i in (1, 2, 3))
    assert folds_of(read(text)) == {(1, 0): 0, (2, 0): 1, (3, 0): 0}


GOOD = written("{m} {a} {b}")


@pytest.mark.parametrize(
    ("text", "samples", "message"),
    [
        ("\n \n", VOICES, "it is empty"),
        (
            "1 x y\n" + GOOD,
            VOICES,
            "1 of 6 trials name a sample that synthetic lacks.*'x' in line 1",
        ),
        ("x y\n" + written("{a} {b}"), VOICES, "1 of 6 trials.*'x' in line 1"),
        ("utt1 utt2 target\n" + written("{a} {b} {m}", ("nontarget", "target")), VOICES, "1 of 6"),
        ("a,b,fold\nx,y,7\n" + written("{a},{b},{i}"), VOICES, "1 of 6 trials.*'x' in line 2"),
        (GOOD, list("wxyz"), "5 of 5 trials.*named like 'w'"),
        (GOOD + f"\n0 {VOICES[2]} {VOICES[3]}", VOICES, "1 of 6 trials contradict.*Line 7"),
        (GOOD + "1 00001 00002", VOICES, "1 of 6 trials.*ambiguous.*fits 'id1/a/00001.wav' and"),
        ("1 p/x q/x\n1 p/y p/x", ["x", "y", "z", "w"], "'p/x' and 'q/x' both fit the sample 'x'"),
        ("1 a.lee a.kim", ["a.lee", "a.roe", "b", "c"], "lacks, such as 'a.kim'"),
        (GOOD + f"1 {VOICES[0]}", VOICES, "line 6 has nothing in column 3"),
        (f"1 {VOICES[0]}\n" + GOOD, VOICES, "line 1 has nothing in column 3"),
        (GOOD + f"2 {VOICES[0]} {VOICES[1]}", VOICES, "line 6 has '2' where"),
        (GOOD + "1 a b c\n" + GOOD, VOICES, "line 6 has more than 3 cells"),
        (written("{m} {a} {b} 0.{i}"), VOICES, "Further columns need a header"),
        (written('{m},"{a},{b}'), VOICES, "quotation mark"),
        ("3\t1\n" + LFW, FACES, "announces 6 pairs, but 4 follow"),
        ("2\t1\n" + LFW.replace("Bo\t12\t1", "Bo\t12"), FACES, "line 4 is neither"),
        ("2\t1\n" + LFW.replace("4", "5"), FACES, "2 of 4 trials.*'Ann_0005' in line 2"),
        ("2\t1\n" + LFW.replace("1", "x", 1), FACES, "line 2 is neither"),
        ("1," * 100, VOICES, "over the limit"),
    ],
)
def test_refusals(read, text, samples, message):
    with pytest.raises(InputError, match=message):
        read(text, samples)


CELLS = st.text("ab é\t", max_size=20)


@given(st.lists(st.lists(CELLS, max_size=5), min_size=1, max_size=40), st.sampled_from(", "))
def test_coded_cells_are_those_of_split(rows, delimiter):
    known, lines, found = CellCodes(), [delimiter.join(row) for row in rows], []
    for block in (lines[i : i + 7] for i in range(0, len(lines), 7)):
        codes, widths = known.add("\n".join(block), delimiter)
        found += np.split(codes, widths.cumsum()[:-1])
    texts = known.texts().to_pylist()
    assert len(set(texts)) == len(texts)
    for line, codes in zip(lines, found, strict=True):
        kept = line.rstrip(", \t")
        cells = kept.split(delimiter.strip() or None) if kept else []
        assert [texts[code] for code in codes] == [cell.strip() for cell in cells]
