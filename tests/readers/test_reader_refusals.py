"""Damaged, unsafe and oversized files get one message, and nothing large is allocated."""

import io
import tracemalloc
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from reader_writers import save_as

from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.readers import options, read_embeddings

X = np.random.default_rng(2).normal(size=(4, 16)).astype(np.float32)
SUBJECTS, SAMPLES = np.array(list("aabb")), np.array(list("wxyz"))


def assert_refused(path, message, **settings):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_embeddings(path, **settings)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def npy_header(shape, descr="<f4"):
    file = io.BytesIO()
    header = {"shape": shape, "descr": descr, "fortran_order": False}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


OVERSIZED = [((10**7, 512), "5,120,000,000 values"), ((10**5, 8193), "8,193 features")]


@pytest.mark.parametrize(("shape", "message"), OVERSIZED)
def test_declared_sizes_of_numpy_files(tmp_path, shape, message):
    (tmp_path / "a.npy").write_bytes(npy_header(shape))
    assert_refused(tmp_path / "a.npy", message, labelled=False)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("embeddings.npy", npy_header(shape))
    assert_refused(tmp_path / "a.npz", message)


@pytest.mark.parametrize(("shape", "message"), OVERSIZED)
@pytest.mark.parametrize("name", ["a.h5", "a.mat"])
def test_declared_sizes_of_hdf5_files(tmp_path, name, shape, message):
    with h5py.File(tmp_path / name, "w") as file:
        file.create_dataset("embeddings", shape, "f4", chunks=True)
    assert_refused(tmp_path / name, message)


def test_declared_size_of_an_old_matlab_file(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"X": X})
    honest, huge = (np.array(shape, "<i4").tobytes() for shape in (X.shape, (10**7, 512)))
    (tmp_path / "a.mat").write_bytes((tmp_path / "a.mat").read_bytes().replace(honest, huge))
    assert_refused(tmp_path / "a.mat", "5,120,000,000 values")


def test_declared_size_of_labels(tmp_path):
    np.savez(tmp_path / "a.npz", embeddings=X)
    with zipfile.ZipFile(tmp_path / "a.npz", "a") as archive:
        archive.writestr("subjects.npy", npy_header((4,), "<U500000000"))
    assert_refused(tmp_path / "a.npz", "2,000,000,000 values")


@pytest.mark.parametrize("way", ["parquet", "parquet_with_a_list_column", "folder_of_npy", "csv"])
def test_the_limits_hold_for_tables_and_folders(tmp_path, monkeypatch, way):
    wide, _ = save_as(way, tmp_path / "wide", np.full((4, 8193), 0.5), SUBJECTS, SAMPLES)
    with pytest.raises(InputError, match="8,193 features is over the limit of 8,192"):
        read_embeddings(wide)
    monkeypatch.setattr(options, "MAX_ARRAY_VALUES", 60)
    assert_refused(save_as(way, tmp_path, X, SUBJECTS, SAMPLES)[0], "over the limit of 60")


@pytest.mark.parametrize("way", ["parquet", "parquet_with_a_list_column"])
def test_declared_width_of_a_parquet_file(tmp_path, monkeypatch, way):
    path, _ = save_as(way, tmp_path, np.full((4, 8500), 0.5), SUBJECTS, SAMPLES)
    monkeypatch.delattr("pyarrow.parquet.ParquetFile.read")
    assert_refused(path, "over the limit of 8,192")


def test_an_endless_line_is_not_read(tmp_path):
    (tmp_path / "a.csv").write_text("0.5," * 10**7)
    assert_refused(tmp_path / "a.csv", "a line is longer")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    traps = np.array([Trap(tmp_path / "sprung")] * 4)
    np.savez(tmp_path / "a.npz", embeddings=X, subjects=traps)
    assert_refused(tmp_path / "a.npz", "'subjects' holds pickled.*dtype=str")
    np.save(tmp_path / "a.npy", traps)
    assert_refused(tmp_path / "a.npy", "not a plain matrix")
    pd.to_pickle(traps, tmp_path / "a.pkl")
    assert_refused(tmp_path / "a.pkl", "pickles are never loaded")
    np.savez(tmp_path / "b.npz", embeddings=X, subjects=SUBJECTS, settings=traps)
    assert len(read_embeddings(tmp_path / "b.npz")) == 4
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("way", ["npz", "parquet", "hdf5", "matlab", "matlab_7_3", "csv"])
@pytest.mark.parametrize("share", [0, 0.1, 0.6])
def test_a_file_cut_short(tmp_path, way, share):
    path, _ = save_as(way, tmp_path, X, SUBJECTS, SAMPLES)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert_refused(path, f"{path.name}: ")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"embeddings": X, "subjects": SUBJECTS[:3]}, r"shape \(3,\), but 4 embeddings"),
        ({"embeddings": X, "labels": np.eye(4)}, r"'labels' has shape \(4, 4\)"),
        ({"embeddings": X.reshape(4, 4, 4), "subjects": SUBJECTS}, r"shape \(4, 4, 4\)"),
        ({"embeddings": X[:0], "subjects": SUBJECTS[:0]}, r"shape \(0, 16\)"),
        ({"embeddings": X + 1j, "subjects": SUBJECTS}, "real numbers"),
        ({"embeddings": X, "subjects": [1, 1, np.nan, 2]}, "row 2 .* has no subject"),
        ({"subjects": SUBJECTS}, "no matrix"),
    ],
)
def test_wrong_arrays(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    assert_refused(tmp_path / "a.npz", message)


def test_a_matlab_struct(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"s": {"X": X, "labels": SUBJECTS}})
    assert_refused(tmp_path / "a.mat", "-struct")


def test_a_sparse_matlab_matrix(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"X": scipy.sparse.csc_array(X > 0), "y": SUBJECTS})
    assert_refused(tmp_path / "a.mat", "sparse")


def test_a_table_that_pandas_saved_as_hdf5(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["table/block0_values"] = X
        file["table"].attrs["pandas_type"] = "frame"
    assert_refused(tmp_path / "a.h5", "to_parquet", labelled=False)


def test_paths_that_hold_nothing(tmp_path):
    assert_refused(tmp_path / "a.npz", "no such file")
    assert_refused(tmp_path, "no SUBJECT/SAMPLE.npy")


def test_one_odd_file_in_a_folder(tmp_path):
    path, _ = save_as("folder_of_npy", tmp_path, X, SUBJECTS, SAMPLES)
    np.save(path / "b" / "z.npy", X[0, :5])
    assert_refused(path, "b/z.npy has 5 features, but a/w.npy 16")
    (path / "b" / "z.npy").write_text("")
    assert_refused(path, "b/z.npy: damaged")
