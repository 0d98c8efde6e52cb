"""Every format, saved in the usual ways, gives the same bits and the same labels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from reader_writers import WRITERS, frame, save_as

from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.readers import read_embeddings, read_templates


def assert_reads_back(way, folder, X, subjects, samples):
    path, options = save_as(way, folder, X, subjects, samples)
    data = read_embeddings(path, **options)
    assert data.name == "faces"
    assert data.vectors.tobytes() == X.tobytes()
    assert data.subjects.tolist() == subjects.tolist()
    assert data.samples.tolist() == samples.tolist()


@pytest.mark.parametrize("way", WRITERS)
@pytest.mark.parametrize(
    "names",
    [("07", "007", "7", "12"), ("1e3", "NA", "None", "nan"), ("<script>", "=1+1", "a_b&c%", "é 1")],
    ids=["numbers", "missing values", "markup"],
)
def test_values_and_labels_survive(way, names, tmp_path):
    if way.startswith("matlab_4") and not "".join(names).isascii():
        names = names[:-1]  # That format has no Unicode.
    if way.startswith("folder") and "007" in names:
        names = ("007", "07", "7", "12")  # A folder has no order but that of its names.
    subjects = np.repeat(names, 3)
    samples = np.array([f"image{i}" for i in range(len(subjects))])
    X = np.random.default_rng(0).normal(size=(len(subjects), 20)).astype(np.float32)
    assert_reads_back(way, tmp_path, X, subjects, samples)


@pytest.mark.parametrize("way", WRITERS)
def test_real_embeddings_survive(way, shared, tmp_path):
    with np.load(shared / "embeddings" / "lfw-arcface128.npz") as file:
        columns = [file[name][:120] for name in ("embeddings", "subjects", "samples")]
    assert_reads_back(way, tmp_path, *columns)


@settings(max_examples=40)
@given(
    X=arrays("f4", (4, 16), elements=st.floats(allow_nan=False, allow_infinity=False, width=32)),
    labels=st.lists(st.text("01aN ,;\t\"'|#[é", min_size=1).filter(lambda s: s == s.strip()),
                    min_size=4, max_size=4),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", ",,"]),
    index=st.booleans(),
)  # fmt: skip
def test_any_floats_and_labels_survive_text(tmp_path_factory, X, labels, marks, index):
    X[:, 3] = 0.5
    path = tmp_path_factory.mktemp("text") / "any.csv"
    frame(X, labels, list("abcd")).to_csv(path, sep=marks[0], decimal=marks[1], index=index)
    data = read_embeddings(path)
    assert data.vectors.tobytes() == X.tobytes()
    assert data.spelt.tolist() == labels


def test_the_packages_own_file_keeps_persons_and_source(tmp_path):
    saved = Embeddings.create("eyes", np.eye(4), list("LLRR"), None, list("pppp"), "casia-thousand")
    saved.save(tmp_path / "eyes.npz")
    read = read_embeddings(tmp_path / "eyes.npz")
    assert (read.digest(), read.source) == (saved.digest(), "casia-thousand")


@pytest.mark.parametrize("way", ["npz", "csv", "parquet", "hdf5", "matlab", "folder_of_npy"])
def test_templates_may_be_long_and_all_zeros(way, tmp_path):
    T = np.random.default_rng(0).integers(0, 2, (4, 8200), dtype=np.uint8)
    T[1] = 0
    path, _ = save_as(way, tmp_path, T, np.array(list("aabb")), np.array(list("wxyz")))
    templates, roles = read_templates(path)
    assert np.array_equal(templates.vectors, T)
    assert roles == {"subjects", "samples"}
