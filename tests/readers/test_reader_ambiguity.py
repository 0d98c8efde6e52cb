"""What is evident is read, and what is not is refused with the option that settles it."""

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
from reader_writers import frame

from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.readers import read_embeddings

X = np.random.default_rng(1).normal(size=(6, 16)).astype(np.float32)
SUBJECTS = list("112233")
NUMBERS = np.array(SUBJECTS, dtype=int)


def assert_read(path, vectors=X, **options):
    data = read_embeddings(path, **options)
    assert np.array_equal(data.vectors, vectors)
    assert data.subjects.tolist() == SUBJECTS


def assert_settled_by(path, message, vectors=X, **options):
    with pytest.raises(InputError, match=message):
        read_embeddings(path)
    assert_read(path, vectors, **options)


def features():
    return pd.DataFrame(X).add_prefix("f")


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("header", [True, False])
def test_a_numeric_label_without_a_name_is_no_feature(tmp_path, first, header):
    table = np.column_stack([NUMBERS, X] if first else [X, NUMBERS])
    pd.DataFrame(table).to_csv(tmp_path / "a.csv", header=header)
    read = read_embeddings(tmp_path / "a.csv", labelled=False)
    assert np.array_equal(read.vectors, X)
    assert [float(subject) for subject in read.subjects] == NUMBERS.tolist()


def test_features_that_are_always_zero_stay(tmp_path):
    dead = np.column_stack([np.zeros(6), X, np.zeros(6)])
    np.savetxt(tmp_path / "a.txt", np.column_stack([NUMBERS, dead]), ["%d"] + ["%14.9g"] * 18)
    assert_read(tmp_path / "a.txt", dead)


def test_quantised_features_need_the_label_named(tmp_path):
    whole = np.round(X * 40)
    np.savetxt(tmp_path / "a.csv", np.column_stack([NUMBERS, whole]), "%d", ",")
    assert_settled_by(tmp_path / "a.csv", "--subjects", whole, subjects="1")


def test_a_header_that_numpy_wrote_as_a_comment(tmp_path):
    header = ",".join(["label", *features()])
    table = np.column_stack([NUMBERS, X])
    np.savetxt(tmp_path / "a.csv", table, ["%d"] + ["%.9g"] * 16, ",", header=header)
    assert_read(tmp_path / "a.csv")


def test_files_joined_end_to_end(tmp_path):
    table = features().assign(label=SUBJECTS)
    (tmp_path / "a.csv").write_text(table[:3].to_csv() + table[3:].to_csv())
    assert_read(tmp_path / "a.csv")


def test_a_row_id_is_not_the_subject(tmp_path):
    features().assign(id=range(10, 16), label=NUMBERS).to_csv(tmp_path / "a.csv")
    assert_read(tmp_path / "a.csv")


def test_two_likely_subject_columns(tmp_path):
    features().assign(id=SUBJECTS, label=list("mmffmm")).to_csv(tmp_path / "a.csv")
    assert_settled_by(tmp_path / "a.csv", "'label', 'id'.*--subjects", subjects="ID")


def test_an_unusual_subject_column(tmp_path):
    features().assign(who=NUMBERS).to_parquet(tmp_path / "a.parquet")
    assert_settled_by(tmp_path / "a.parquet", "--subjects.*'who'", subjects="who")


@pytest.mark.parametrize("choice", ["f*", "f0:f15"])
def test_a_real_valued_column_beside_the_features(tmp_path, choice):
    features().assign(subject=SUBJECTS, quality=0.9).to_csv(tmp_path / "a.csv")
    assert_settled_by(tmp_path / "a.csv", "'quality'.*--embeddings 'f0:f15'", embeddings=choice)


def test_a_feature_that_lost_its_name_is_not_taken_for_an_index(tmp_path):
    features().assign(subject=SUBJECTS).rename(columns={"f7": ""}).to_csv(tmp_path / "a.csv")
    assert_settled_by(tmp_path / "a.csv", "column 9.*'f0:f15'", embeddings="f0:f15")


def test_features_with_names_of_their_own(tmp_path):
    table = pd.DataFrame(X, columns=list("klmnopqrstuvwxyz")).assign(subject=SUBJECTS)
    table.to_csv(tmp_path / "a.csv")
    assert_read(tmp_path / "a.csv")
    table.assign(age=30).to_csv(tmp_path / "a.csv")
    assert_settled_by(tmp_path / "a.csv", "'age'.*'k:z'", embeddings="k:z")


def test_two_matrices(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"dev/X": -X, "dev/y": NUMBERS[::-1], "eval/X": X, "eval/y": NUMBERS})
    assert_settled_by(tmp_path / "a.h5", "'dev/X', 'eval/X'.*--embeddings", embeddings="/eval/X")


def test_a_list_of_class_names_is_not_the_labels(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, y=NUMBERS, subjects=["ann", "bo", "cy"])
    assert_read(tmp_path / "a.npz")


def test_a_square_matlab_matrix(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"fea": X[:, :6].T, "gnd": NUMBERS.astype(float)})
    assert_settled_by(tmp_path / "a.mat", "--layout columns", X[:, :6], layout="columns")


def test_another_encoding(tmp_path):
    features().assign(subject=SUBJECTS, site="Zürich").to_csv(tmp_path / "a.csv", encoding="cp1252")
    assert_settled_by(tmp_path / "a.csv", "--encoding cp1252", encoding="cp1252")


def test_a_deeper_folder(tmp_path):
    for i, (x, subject) in enumerate(zip(X, SUBJECTS, strict=True)):
        (tmp_path / subject / f"session{i + 9}").mkdir(parents=True)
        np.save(tmp_path / subject / f"session{i + 9}" / "x.npy", x)
    assert_settled_by(tmp_path, "--subjects 1", subjects="1")


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("l.txt", "1\n1\n2\n2\n3\n3", {}),
        ("l.txt", "\ufeffSubject\r\n1\r\n1\r\n\r\n2 \r\n2\r\n3\r\n3\r\n\r\n", {}),
        ("l.txt", "who\n1\n1\n2\n2\n3\n3", {"header": True}),
        ("utt2spk", "a 1\nb 1\nc 2\nd 2\ne 3\nf 3", {"subjects": "2"}),
        ("l.csv", "a;1\nb;1\nc;2\nd;2\ne;3\nf;3", {}),
        ("l.csv", pd.Series(SUBJECTS).to_csv(), {}),
        ("l.csv", "label\n1\n1\n2\n2\n3\n3", {}),
    ],
)
def test_label_lists(tmp_path, name, text, options):
    np.save(tmp_path / "a.npy", X)
    (tmp_path / name).write_bytes(text.encode())
    assert_settled_by(tmp_path / "a.npy", "--labels", labels=tmp_path / name, **options)


def test_a_label_list_for_a_table(tmp_path):
    np.savetxt(tmp_path / "a.csv", X, delimiter=",")
    np.save(tmp_path / "l.npy", NUMBERS)
    assert_settled_by(tmp_path / "a.csv", "--labels", labels=tmp_path / "l.npy")


@pytest.mark.parametrize(
    ("text", "message"),
    [("1\n1\n2\n2\n3", "5 labels for 6"), ("subject\n1\n1\n2\n2\n3", "5 labels for 6"),
     ("1\n1\n2\n2\n3\n3\n3", "7 labels for 6.*--header")],
)  # fmt: skip
def test_a_label_list_of_the_wrong_length(tmp_path, text, message):
    np.save(tmp_path / "a.npy", X)
    (tmp_path / "l.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_embeddings(tmp_path / "a.npy", labels=tmp_path / "l.txt")


@pytest.mark.parametrize("vectors", [X, X[0]])
def test_without_labels_each_row_is_its_own_subject(tmp_path, vectors):
    np.save(tmp_path / "a.npy", vectors)
    data = read_embeddings(tmp_path / "a.npy", labelled=False)
    assert np.array_equal(data.vectors, np.atleast_2d(vectors))
    assert data.subjects.tolist() == [str(i) for i in range(len(data))]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("", "empty or not"), ("#N/A", "empty or not"), ("1.234,5", "empty or not"),
     ("inf", "empty or not"), ("1,234", "has a comma")],
)  # fmt: skip
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("column", ["f0", "f7", "f15"])
def test_a_bad_cell_is_named_by_its_place_alone(tmp_path, cell, message, header, column):
    table = frame(X, SUBJECTS, list("abcdef")).astype(object)
    table.loc[3, column] = cell
    table.to_csv(tmp_path / "a.csv", index=False, header=header)
    with pytest.raises(InputError, match=f"line {4 + header}, column .*{message}") as refusal:
        read_embeddings(tmp_path / "a.csv")
    assert not any(f"{abs(x):.4f}"[:5] in str(refusal.value) for x in X.ravel())
