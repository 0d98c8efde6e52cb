"""Bits and quantised embeddings, and lists that would give wrong scores."""

import os
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.readers import read_embeddings
from bob.bio.cancelable.readers.trials import read_trials
from bob.bio.cancelable.synthetic import population

DATA = population().take(slice(120))
BITS = DATA.vectors > 0
BYTES = np.rint(DATA.vectors / np.abs(DATA.vectors).max() * 127).astype(int)
BENCHMARK = "bio cancelable benchmark -s biohash --scenario stolen --no-attacks"


def figures(bob, file, options=""):
    bob(f"{BENCHMARK} {file} {options} -o out")
    return pd.read_csv("out/results.csv").value


@pytest.mark.parametrize(
    ("stored", "meant", "options", "keywords"),
    [
        (BITS, 2 * BITS - 1, "--zero-point 0.5", {"zero_point": 0.5}),
        (BITS.astype("f4"), 2 * BITS - 1, "--zero-point 0.5", {"zero_point": 0.5}),
        (np.packbits(BITS, axis=1), 2 * BITS - 1, "--packed", {"packed": True}),
        ((BYTES + 128).astype("u1"), BYTES, "--zero-point 128", {"zero_point": 128}),
        ((BYTES + 2**15).astype("u2"), BYTES, "--zero-point 32768", {"zero_point": 2**15}),
    ],
)
def test_a_zero_that_lies_elsewhere(bob, stored, meant, options, keywords):
    np.savez("meant.npz", embeddings=meant, subjects=DATA.subjects)
    np.savez("x.npz", embeddings=stored, subjects=DATA.subjects)
    pd.DataFrame(stored + 0).add_prefix("f").assign(subject=DATA.subjects).to_csv("x.csv")
    for file in ("x.npz", "x.csv"):
        bob(f"{BENCHMARK} {file}", fails=options.split()[0])
        with pytest.raises(InputError, match="--zero-point"):
            read_embeddings(file)
        read = read_embeddings(file, **keywords).vectors
        assert np.array_equal(read / np.abs(read).max(), np.float32(meant / np.abs(meant).max()))
        assert np.array_equal(read_embeddings(file, zero_point=0).vectors, stored)
    assert figures(bob, "x.npz", options).equals(figures(bob, "meant.npz"))


def test_what_is_not_quantised(bob):
    np.savez("relu.npz", embeddings=np.maximum(DATA.vectors, 0), subjects=DATA.subjects)
    assert len(read_embeddings("relu.npz")) == 120
    bob(f"{BENCHMARK} relu.npz --packed", fails="whole numbers from 0 to 255")
    bob(f"{BENCHMARK} relu.npz --zero-point nan", fails="finite")


@pytest.mark.parametrize("line", ["1 s00001_2 s00001_2", "1 a/s00001_2.wav s00001_2"])
def test_a_sample_is_not_tried_against_itself(bob, line):
    DATA.save("x.npz")
    Path("t.txt").write_text(f"1 s00000_0 s00000_1\n0 s00000_0 s00001_1\n{line}\n")
    bob(f"{BENCHMARK} x.npz --trials t.txt", fails="with itself, such as 's00001_2' in line 3")
    with pytest.raises(InputError, match="with itself"):
        read_trials("t.txt", DATA)


def archive(path, value, kind=b"FV "):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(b"a \0B" + kind + struct.pack("<bI2f", 4, 2, value, 1))


@pytest.mark.parametrize(
    ("named", "other"),
    [("x.ark", "exp/x.ark"), ("v/x.ark", "exp/v/x.ark"), ("v/x.ark", "exp/x.ark")],
)
def test_two_archives_of_one_name(bob, named, other):
    archive(other, 0.5)
    Path("exp/x.scp").write_text(f"a {named}:2\n")
    assert read_embeddings("exp/x.scp", labelled=False).vectors[0, 0] == 0.5
    archive(named, 0.25)
    with pytest.raises(InputError) as caught:
        read_embeddings("exp/x.scp", labelled=False)
    assert f"{Path(named).absolute()} or {Path(other).absolute()}" in str(caught.value)
    Path("exp/x.scp").write_text(f"a {Path(named).absolute()}:2\n")
    assert read_embeddings("exp/x.scp", labelled=False).vectors[0, 0] == 0.25


def test_kaldis_ranges_and_compressed_matrices_are_named(bob):
    archive("x.ark", 0.5, b"CM2")
    bob(f"{BENCHMARK} x.ark", fails="compressed matrix")
    Path("x.scp").write_text("a x.ark:2[0:1]\n")
    bob(f"{BENCHMARK} x.scp", fails="asks for a range")


def test_file_names_that_are_not_utf_8(bob):
    name = os.fsdecode(b"caf\xe9")
    DATA.save(f"{name}.npz")
    assert "caf\\xe9: 120 samples" in bob(f"{BENCHMARK} {name}.npz -o {name} --write-scores")
    bob(f"bio cancelable report {name}")
    bob(f"bio cancelable keygen {name}.key")
    bob(f"bio cancelable protect {name}.npz -s biohash -k {name}.key -o {name}-t.npz")
    bob(f"bio cancelable compare {name}-t.npz {name}.npz -k {name}.key -o {name}.csv")
    store = f"{name}.db {name}.npz -k {name}.key"
    bob(f"bio cancelable enrol {store} --background synthetic-background")
    bob(f"bio cancelable verify {store} -o {name}-d.csv")
