"""Files that invite a wrong guess give the clean file's templates, or say how to get them."""

import gzip
import json
import struct
import tarfile
import unicodedata
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
import scipy.io
from pyarrow import feather

from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.readers import read_embeddings, read_scores

RNG = np.random.default_rng(0)
WHO, NTH = np.divmod(np.arange(48), 4)
X = (RNG.normal(size=(12, 32))[WHO] + 0.6 * RNG.normal(size=(48, 32))).astype("f4")
SUBJECTS = np.array([f"p{i:02d}" for i in WHO])
SAMPLES = np.array([f"{s}-{n}" for s, n in zip(SUBJECTS, NTH, strict=True)])
PATHS = [f"faces/{s}/{n}.jpg" for s, n in zip(SUBJECTS, SAMPLES, strict=True)]
SHUFFLED = RNG.permutation(48)
SIDES = np.array(["left", "right"])[WHO % 2]


def table(**columns):
    return pd.concat([pd.DataFrame(columns), pd.DataFrame(X).add_prefix("f")], axis=1)


def templates(bob, *arguments):
    output = bob("bio cancelable protect -s biohash -k k.key -o out.npz", *arguments)
    with np.load("out.npz") as file:
        found = file["subjects"].tolist(), file["templates"].tobytes()
    Path("out.npz").unlink()
    return found, output


@pytest.fixture
def reads(bob):
    """Check that a file gives the clean one's templates, if need be after the given refusal."""
    bob("bio cancelable keygen k.key")
    np.savez("clean.npz", embeddings=X, subjects=SUBJECTS)
    clean, _ = templates(bob, "clean.npz")

    def check(file, *options, after=None):
        if after:
            bob("bio cancelable protect -s biohash -k k.key -o out.npz", file, fails=after)
        found, output = templates(bob, file, *options)
        assert found == clean
        return output

    return check


@pytest.mark.parametrize(
    ("title", "ours", "theirs"),
    [("file", SAMPLES, SAMPLES), ("clip", SAMPLES, SAMPLES), ("path", PATHS, SAMPLES),
     ("id", np.arange(48), np.arange(48))],
)  # fmt: skip
def test_files_that_name_their_samples_are_joined_by_name(bob, reads, title, ours, theirs):
    table(**{title: ours}).to_csv("a.csv")
    listed = pd.DataFrame({title: theirs, "subject": SUBJECTS, "sex": SIDES}).iloc[SHUFFLED]
    listed.to_csv("l.csv", index=False)
    output = reads("a.csv", "--labels", "l.csv")
    assert "embeddings 'f0' to 'f31'; subjects 'subject'" in output
    assert f"joined by '{title}'" in output
    assert read_embeddings("a.csv", labels="l.csv").columns["sex"].tolist() == SIDES.tolist()
    listed.iloc[[0, *range(47)]].to_csv("l.csv", index=False)
    bob("bio cancelable benchmark a.csv --labels l.csv -o out", fails="lacks 1 of the samples")


def test_names_that_cannot_be_read_are_not_passed_over(bob):
    np.savez("a.npz", X=X, files=SAMPLES.astype(object))
    pd.DataFrame({"file": SAMPLES, "subject": SUBJECTS}).iloc[SHUFFLED].to_csv("l.csv")
    bob("bio cancelable benchmark a.npz --labels l.csv -o out", fails="'files' holds pickled")


def test_an_index_is_no_subject(reads):
    table(pid=SUBJECTS).set_index(NTH).to_csv("a.csv")
    reads("a.csv", "--subjects", "pid", after="--subjects (such as 'pid')")


@pytest.mark.parametrize("titles", [("subject_no", "class"), ("who", "label"), ("key", "client")])
def test_a_vague_title_does_not_beat_another_column(reads, titles):
    table(**dict(zip(titles, (SUBJECTS, SIDES), strict=True))).to_csv("a.csv", index=False)
    reads("a.csv", "--subjects", titles[0], after=f"'{titles[1]}', '{titles[0]}'; name one")


@pytest.mark.parametrize("classes", [SIDES, WHO % 7])
def test_classes_do_not_beat_the_folders(reads, classes):
    table(path=PATHS, label=classes).to_csv("a.csv", index=False)
    reads("a.csv", "--subject-folder", "-1", after="--subject-folder")


@pytest.mark.parametrize(("name", "save"), [("a.csv", "to_csv"), ("a.parquet", "to_parquet")])
def test_a_list_column_beside_numbered_features(reads, name, save):
    marks = RNG.integers(200, size=(48, 136)).tolist()
    getattr(table(subject=SUBJECTS, landmarks=marks), save)(name)
    reads(name, "--embeddings", "f0:f31", after="'landmarks', 'f0:f31'")


@pytest.mark.parametrize("limits", [(20, 90), (0, 1), (0.9, 1)])
@pytest.mark.parametrize(("place", "features"), [(1, "3:34"), (33, "2:33")])
def test_a_quality_score_without_a_header(reads, limits, place, features):
    rows = table(subject=SUBJECTS)
    rows.insert(place, "quality", np.random.default_rng(1).uniform(*limits, 48))
    rows.to_csv("a.csv", index=False, header=False)
    reads("a.csv", "--embeddings", features, after=f"--embeddings '{features}'")


def kaldi(name, entry):
    """An archive, its .scp and a shuffled utt2spk that lists one utterance more."""
    archive, lines = b"", []
    for key, x in zip(SAMPLES, X, strict=True):
        archive += f"{key} ".encode()
        lines.append(f"{key} exp/{name}:{len(archive)}\n")
        archive += entry(x)
    Path(name).write_bytes(archive)
    Path("x.scp").write_text("".join(lines))
    Path("utt2spk").write_text("".join(f"{SAMPLES[i]} {SUBJECTS[i]}\n" for i in SHUFFLED) + "z z\n")


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("x.ark", lambda x: b"\0BFV \4" + struct.pack("<i", 32) + x.tobytes()),
        ("x.ark", lambda x: b"\0BDM " + struct.pack("<bibi32d", 4, 1, 4, 32, *x)),
        ("x.ark", lambda x: f" [\n  {' '.join(map(str, x))} ]\n".encode()),
        ("x.txt", lambda x: f" [ {' '.join(map(str, x))} ]\n".encode()),
        ("x.txt", lambda x: f"{x.tolist()}\n".encode()),
    ],
)
def test_kaldi(reads, name, entry):
    kaldi(name, entry)
    reads(name, "--labels", "utt2spk", after="--labels")
    reads("x.scp", "--labels", "utt2spk")


@pytest.mark.parametrize("line", ["a touch ran |", "a | touch ran", "a touch ran |:12"])
def test_a_command_in_an_scp_never_runs(bob, line):
    Path("x.scp").write_text(line)
    bob("bio cancelable benchmark x.scp -o out", fails="A command is never run")
    assert not Path("ran").exists()


def test_utt2spk_for_a_matrix_without_names(bob, reads):
    np.save("x.npy", X)
    pd.DataFrame([SAMPLES, SUBJECTS]).T.to_csv("utt2spk", sep=" ", header=False, index=False)
    bob("bio cancelable benchmark x.npy --labels utt2spk -o out", fails="--subjects 2")
    reads("x.npy", "--labels", "utt2spk", "--subjects", "2")
    Path("files.txt").write_text("\n".join(PATHS))
    bob("bio cancelable benchmark x.npy --labels files.txt -o out", fails="--subject-folder")
    reads("x.npy", "--labels", "files.txt", "--subject-folder", "2")


def save_hdf5(name, arrays):
    with h5py.File(name, "w") as file:
        file.update(arrays)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npz", lambda name, arrays: np.savez(name, **arrays)),
        ("a.safetensors", lambda name, arrays: safetensors.numpy.save_file(arrays, name)),
        ("a.h5", save_hdf5),
        ("a.json", lambda name, a: Path(name).write_text(json.dumps(a, default=np.ndarray.tolist))),
    ],
)
def test_dictionaries(reads, name, save):
    save(name, dict(zip(PATHS, X, strict=True)))
    reads(name, "--subject-folder", "-1", after="--subject-folder")
    save(name, {s: X[s == SUBJECTS] for s in SUBJECTS})
    reads(name)


def test_a_dictionary_without_order_needs_a_list_with_names(bob, reads):
    safetensors.numpy.save_file(
        {str(n): x for n, x in zip(SHUFFLED, X, strict=True)}, "a.safetensors"
    )
    Path("l.txt").write_text("\n".join(SUBJECTS))
    bob("bio cancelable benchmark a.safetensors --labels l.txt -o out", fails="must name samples")
    Path("l.txt").write_text(
        "".join(f"{n} {s}\n" for n, s in enumerate(SUBJECTS[SHUFFLED.argsort()]))
    )
    data = read_embeddings("a.safetensors", labels="l.txt")
    assert dict(zip(data.vectors[:, 0], data.subjects, strict=True)) == dict(
        zip(X[:, 0], SUBJECTS, strict=True)
    )


def test_splits_are_no_subjects(bob):
    np.savez("a.npz", train=X[:24], test=X[24:])
    bob("bio cancelable benchmark a.npz -o out", fails="any of 'train', 'test'")


@pytest.mark.parametrize(
    "form", [{"orient": "records"}, {"orient": "records", "lines": True}, {}, {"orient": "split"}]
)
def test_json_records(reads, form):
    rows = {"identity": PATHS, "embedding": X.tolist(), "facial_area": [{"x": 1}] * 48}
    pd.DataFrame(rows).to_json("a.json", double_precision=15, **form)
    reads("a.json", "--subject-folder", "2", after="--subject-folder")


@pytest.mark.parametrize(("name", "save"), [("a.csv", "to_csv"), ("a.parquet", "to_parquet")])
def test_batches_of_one(bob, reads, name, save):
    getattr(pd.DataFrame({"subject": SUBJECTS, "embedding": X[:, None].tolist()}), save)(name)
    reads(name)
    two = X.reshape(48, 2, 16).tolist()
    getattr(pd.DataFrame({"subject": SUBJECTS, "embedding": two}), save)(name)
    bob("bio cancelable benchmark -o out", name, fails="column 'embedding'")


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zip", ".tar.gz"])
def test_compressed_tables(reads, suffix):
    table(subject=SUBJECTS).to_csv(f"faces.csv{suffix}")
    assert "faces: 48 samples" in reads(f"faces.csv{suffix}")


def test_parquet_parts_and_tensors(reads):
    table(subject=SUBJECTS).to_parquet("parts", partition_cols=["subject"])
    Path("parts/_SUCCESS").touch()
    reads("parts")
    tensors = pa.table({"subject": SUBJECTS, "e": pa.FixedShapeTensorArray.from_numpy_ndarray(X)})
    pq.write_table(tensors, "a.parquet")
    feather.write_feather(tensors, "a.arrow")
    reads("a.parquet")
    reads("a.arrow")


def test_label_lists_in_other_formats(reads):
    np.savez("a.npz", X=X, files=SAMPLES)
    scipy.io.savemat("l.mat", {"labels": SUBJECTS.astype(object)})
    Path("l.json").write_text(json.dumps({SAMPLES[i]: SUBJECTS[i] for i in SHUFFLED}))
    Path("l.txt.gz").write_bytes(gzip.compress("\n".join(SUBJECTS).encode()))
    for name in ("l.mat", "l.json", "l.txt.gz"):
        reads("a.npz", "--labels", name)


@pytest.mark.parametrize(
    ("plain", "spell"),
    [
        (WHO + 1.0, lambda label: f"{label:.1f}"),
        (WHO + 1.0, lambda label: f"{label:.18e}"),
        (np.char.add("Zoé ", SUBJECTS), lambda label: unicodedata.normalize("NFD", label)),
        (np.char.add("Ann ", SUBJECTS), lambda label: label.replace(" ", "\xa0") + " "),
    ],
)
def test_spellings_of_a_label_are_one_subject(bob, plain, spell):
    bob("bio cancelable keygen k.key")
    scipy.io.savemat("a.mat", {"X": X, "subject": plain})
    np.savez("b.npz", X=X, subject=[spell(label) for label in plain])
    table(subject=[spell(label) for label in plain]).to_csv("c.csv")
    bob("bio cancelable protect a.mat -s biohash -k k.key -o a.npz")
    for probes in ("b.npz", "c.csv"):
        bob(f"bio cancelable compare a.npz {probes} -k k.key -o {probes}.csv")
        scores = read_scores(f"{probes}.csv")
        assert len(scores.mated) == 48 * 4
        assert (scores.mated == scores.mated.max()).sum() >= 48


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["a", None], "no subject"), (["a", np.nan], "no subject"), (np.array([1, np.nan]), "no sub"),
     (pd.array(["a", None]), "no subject"), (["a", " "], "no subject"),
     (["1.000", "1.0"], "two names"), (["1", "1.000"], "two names")],
)  # fmt: skip
def test_missing_and_lookalike_labels(labels, message):
    with pytest.raises(InputError, match=message):
        Embeddings.create("a", X[:2], labels)


def test_the_background_has_options_of_its_own(bob):
    bob("bio cancelable keygen k.key")
    for name, rows in (("x", slice(24)), ("b", slice(24, 48))):
        np.save(f"{name}.npy", X[rows])
        Path(f"{name}.txt").write_text("\n".join(SUBJECTS[rows]))
    np.savez("b.npz", X=X[24:], subjects=SUBJECTS[24:])
    data = ["x.npy", "--labels", "x.txt", "-s", "biohash:centre=true", "--background"]
    labelled, _ = templates(bob, *data, "b.npz")
    assert templates(bob, *data, "b.npy", "--background-labels", "b.txt")[0] == labelled
    bob("bio cancelable protect -k k.key -o out.npz", *data, "b.npy", fails="--background-labels")


def test_other_columns_and_made_up_labels_survive_saving(tmp_path):
    columns = {"subject_id": SIDES, "file": NTH}
    Embeddings.create("a", X, None, columns=columns).take(SHUFFLED).save(tmp_path / "a.npz")
    read = read_embeddings(tmp_path / "a.npz")
    assert (read.labelled, read.named) == (False, False)
    assert read.columns.keys() == columns.keys()
    assert read.columns["subject_id"].tolist() == SIDES[SHUFFLED].tolist()


def test_a_folder_of_images_names_the_command_that_reads_it(bob):
    Path("faces/ann").mkdir(parents=True)
    Path("faces/ann/1.JPG").touch()
    bob("bio cancelable benchmark faces -o out", fails="extract faces MODEL -o FILE.npz")


def test_five_columns_of_scores_in_an_archive(bob):
    scores = RNG.normal(size=48 * 12)
    pairs = [(a, b) for a in range(12) for b in WHO]
    lines = [f"{a} model {b}.0 file {s}\n" for (a, b), s in zip(pairs, scores, strict=True)]
    Path("scores-dev").write_text("".join(lines))
    with tarfile.open("scores.tar.gz", "w:gz") as archive:
        archive.add("scores-dev")
    assert np.array_equal(read_scores("scores.tar.gz").mated, scores[[a == b for a, b in pairs]])
    output = bob("bio cancelable unlinkability scores.tar.gz")
    assert "scores '5', mated where '1' is '3'" in output
    assert "Mated scores: 48" in output


def test_irreversibility_says_which_columns_it_read(bob):
    np.savez("a.npz", X=X, subjects=SUBJECTS, files=SAMPLES)
    table(file=SAMPLES).to_csv("t.csv")
    output = bob("bio cancelable irreversibility a.npz t.csv --components 2")
    assert "Read a.npz: embeddings 'X'; subjects 'subjects', samples 'files'" in output
    assert "Read t.csv: embeddings 'f0' to 'f31'; samples 'file'" in output
