"""The ways in which people save embeddings, each written with the library that they would use."""

import h5py
import numpy as np
import pandas as pd
import scipy.io

WRITERS = {}


def writer(suffix):
    """Register a function of (path, X, subjects, samples) that returns the options it needs."""

    def register(function):
        WRITERS[function.__name__] = suffix, function
        return function

    return register


def save_as(way, folder, X, subjects, samples):
    suffix, function = WRITERS[way]
    folder.mkdir(exist_ok=True)
    path = folder / f"faces{suffix}"
    return path, function(path, X, subjects, samples) or {}


def frame(X, subjects, samples, prefix="f"):
    labels = pd.DataFrame({"subject": subjects, "sample": samples})
    return labels.join(pd.DataFrame(X).add_prefix(prefix))


@writer(".npz")
def npz(path, X, subjects, samples):
    np.savez(path, embeddings=X, subjects=subjects, samples=samples)


@writer(".npz")
def npz_other_names_and_types(path, X, subjects, samples):
    batches = np.asfortranarray(X[:, None, :].astype(">f8"))
    labels = np.char.encode(subjects)[:, None]
    np.savez_compressed(path, Features=batches, LABELS=labels, file_names=samples, mean=X[0])


@writer(".npz")
def npz_without_names(path, X, subjects, samples):
    np.savez(path, X, subjects, samples)


@writer(".npy")
def npy_with_label_list(path, X, subjects, samples):
    np.save(path, X)
    pd.DataFrame({"Subject ID": subjects, "sample": samples}).to_csv(path.with_name("l.csv"))
    return {"labels": path.with_name("l.csv")}


@writer(".csv")
def csv(path, X, subjects, samples):
    frame(X, subjects, samples).to_csv(path, index=False)


@writer(".csv")
def csv_with_pandas_index(path, X, subjects, samples):
    frame(X, subjects, samples, prefix="").to_csv(path)


@writer(".csv")
def csv_with_metadata(path, X, subjects, samples):
    extra = {"site": "a, b", "session": np.arange(len(X)) % 3, "Unnamed: 0": np.arange(len(X))}
    frame(X, subjects, samples).assign(**extra).to_csv(path)


@writer(".csv")
def csv_with_columns_in_alphabetical_order(path, X, subjects, samples):
    frame(X, subjects, samples).sort_index(axis=1).to_csv(path)


@writer(".csv")
def csv_without_header(path, X, subjects, samples):
    frame(X, subjects, samples).to_csv(path, header=False)


@writer(".csv")
def csv_from_a_european_spreadsheet(path, X, subjects, samples):
    lines = frame(X, subjects, samples).to_csv(index=False, sep=";", decimal=",").splitlines()
    empty = ";" * (X.shape[1] + 1)
    lines = ["Embeddings, second try" + empty, empty, *lines[:3], empty, "", *lines[3:], empty]
    path.write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")


@writer(".csv")
def csv_with_quoted_decimal_commas(path, X, subjects, samples):
    frame(X, subjects, samples).to_csv(path, index=False, decimal=",")


@writer(".csv")
def csv_with_a_vector_in_each_cell(path, X, subjects, samples):
    pd.DataFrame({"label": subjects, "path": samples, "embedding": X.tolist()}).to_csv(path)


@writer(".tsv")
def tsv(path, X, subjects, samples):
    frame(X, subjects, samples).to_csv(path, index=False, sep="\t")


@writer(".txt")
def unicode_text_from_a_spreadsheet(path, X, subjects, samples):
    frame(X, subjects, samples).to_csv(path, index=False, sep="\t", encoding="utf-16")
    return {"encoding": "utf-16"}


@writer(".txt")
def table_from_r(path, X, subjects, samples):
    frame(X, subjects, samples, "V").to_csv(path, sep=" ", index_label=False, quoting=1)


@writer(".parquet")
def parquet(path, X, subjects, samples):
    table = frame(X, subjects, samples).astype({"subject": "category"})
    table.set_index(pd.Index(np.arange(len(X)) * 1.5, name="time")).to_parquet(path)


@writer(".parquet")
def parquet_with_a_list_column(path, X, subjects, samples):
    table = pd.DataFrame({"speaker_id": subjects, "key": samples, "vector": list(X)})
    table.assign(quality=0.5).set_index("speaker_id").to_parquet(path, row_group_size=7)


@writer(".h5")
def hdf5(path, X, subjects, samples):
    with h5py.File(path, "w") as file:
        file.create_dataset("test/Embeddings", data=X, compression="gzip")
        file["test/subjects"] = subjects.tolist()
        file["test/samples"] = np.char.encode(samples)


@writer(".mat")
def matlab(path, X, subjects, samples):
    variables = {"X": X.astype(float), "labels": subjects.astype(object), "files": samples}
    scipy.io.savemat(path, variables, do_compression=True)


@writer(".mat")
def matlab_4_with_samples_in_columns(path, X, subjects, samples):
    scipy.io.savemat(path, {"X": X.T, "labels": subjects, "files": samples}, format="4")


@writer(".mat")
def matlab_7_3(path, X, subjects, samples):
    def put(name, values, kind):
        file[name] = np.transpose(values)
        file[name].attrs["MATLAB_class"] = np.bytes_(kind)
        return file[name].ref

    def units(texts):
        width = max(map(len, texts))
        return np.array([np.frombuffer(t.ljust(width).encode("utf-16-le"), "<u2") for t in texts])

    with h5py.File(path, "w", userblock_size=512) as file:
        put("X", X, "single")
        put("files", units(samples), "char")
        cells = [[put(f"#refs#/{i}", units([s]), "char")] for i, s in enumerate(subjects)]
        put("labels", np.array(cells, dtype=h5py.ref_dtype), "cell")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@writer("")
def folder_of_npy(path, X, subjects, samples):
    for x, subject, sample in zip(X, subjects, samples, strict=True):
        (path / subject).mkdir(parents=True, exist_ok=True)
        np.save(path / subject / f"{sample}.npy", x)
    (path / subject / "._junk.npy").write_bytes(b"resource fork")
    (path / "notes.txt").write_text("notes")


@writer("")
def folder_of_bob_checkpoints(path, X, subjects, samples):
    import bob.io.base

    for x, subject, sample in zip(X, subjects, samples, strict=True):
        target = path / "extractor" / subject / f"{sample}.h5"
        target.parent.mkdir(parents=True, exist_ok=True)
        bob.io.base.save(x[None], str(target))
