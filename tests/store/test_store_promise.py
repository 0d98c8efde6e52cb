"""Nobody gets into another's account by way of an enrolment, and nobody is taken for another."""

import logging
import os
import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from signal import SIGINT

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from bob.bio.cancelable import Key, Store
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.errors import InputError, WriteError
from bob.bio.cancelable.protocol import halves, turns
from bob.bio.cancelable.readers import read_embeddings
from bob.bio.cancelable.store import DEFAULT_SCHEME, Refused, file

KEY = Key.from_seed(0)
ENROL = "bio cancelable enrol users.db"


def people(count, each, seed, mean=0.0):
    """Synthetic embeddings of shape (persons, samples, 64), which share a mean if asked."""
    rng = np.random.default_rng(seed)
    return mean + rng.normal(size=(count, 1, 64)) + rng.normal(0, 0.4, (count, each, 64))


def labelled(X, prefix="u"):
    names = np.repeat([f"{prefix}{i}" for i in range(len(X))], X.shape[1])
    return Embeddings.create(prefix, X.reshape(-1, 64), names)


USERS, OTHERS, ALIKE = people(60, 6, 0), labelled(people(150, 2, 1), "o"), people(40, 1, 2, 2.5)
NAMES = [f"u{i}" for i in range(60)]


@pytest.fixture(autouse=True)
def inputs(bob):
    KEY.save("k")
    OTHERS.save("others.npz")


@pytest.fixture(params=["subject", "shared"])
def store(request, inputs):
    with Store.create("users.db", KEY, OTHERS, keys=request.param) as made:
        made.enrol(USERS[:40, 0], NAMES[:40], KEY)
        yield made


def refused(store, X, names, message, **options):
    """The refusal, which must leave the file as it was."""
    before = Path("users.db").read_bytes()
    with pytest.raises(InputError, match=message) as caught:
        store.enrol(X, names, KEY, **options)
    assert Path("users.db").read_bytes() == before
    return caught.value


def accepts(store, x, name):
    return store.verify(x[None], [name], KEY).accepted.item()


@pytest.mark.parametrize("count", [6, 40])
def test_newcomers_who_open_each_others_accounts(bob, store, count):
    X = np.vstack([ALIKE[:count, 0], USERS[40:, 0]])
    refused(store, X, [f"n{i}" for i in range(len(X))], "another model")
    labelled(X[:, None], "n").save("new.npz")
    bob(f"{ENROL} new.npz -k k", fails="another model")
    assert len(store) == 40


def test_two_such_newcomers_among_honest_ones_are_left_out_and_listed(bob, store):
    labelled(np.vstack([ALIKE[:2], USERS[40:, :1]]), "n").save("new.npz")
    said = bob(f"{ENROL} new.npz -k k")
    assert "'n1_0' of 'n1' would open the account of 'n0'" in said and "Enrolled 20 of 22" in said
    assert len(store) == 60 and not {"n0", "n1"} & {*store.subjects()}


def test_such_newcomers_one_at_a_time_between_honest_ones(store):
    store.enrol(ALIKE[0], ["n0"], KEY)
    for i in range(1, 10):
        store.enrol(USERS[40 + i, :1], [NAMES[40 + i]], KEY)
        refused(store, ALIKE[i], [f"n{i}"], f"'n{i}' would open the account of 'n0'")


def test_a_scheme_that_decides_is_tried_too():
    with Store.create("users.db", KEY, OTHERS, "fuzzy-commitment:length=256", 0.01) as store:
        refused(store, people(9, 1, 3, 6)[:, 0], range(9), "Tried as impostors")
        store.enrol(USERS[:, 0], NAMES, KEY)
        refused(store, USERS[1:, 1], NAMES[:-1], "do not match")


def test_a_refused_first_enrolment_leaves_no_store(bob):
    labelled(ALIKE).save("new.npz")
    bob(f"{ENROL} new.npz -k k --background others.npz", fails="another model")
    assert not list(Path().glob("users.db*"))


def test_twins_need_their_option(bob, store):
    labelled(USERS[39:40, 1:2], "twin").save("twin.npz")
    bob(f"{ENROL} twin.npz -k k", fails="--allow-lookalikes")
    bob(f"{ENROL} twin.npz -k k --allow-lookalikes")
    assert accepts(store, USERS[39, 2], "twin0")
    refused(store, ALIKE[:, 0], range(40), "Tried as impostors", allow_lookalikes=True)


@pytest.mark.parametrize("count", [1, 20])
def test_strangers_do_not_join_an_account(bob, store, count):
    error = refused(store, USERS[40 : 40 + count, 0], NAMES[:count], "do not match.*'u0'")
    assert isinstance(error, Refused) and sorted(error.rows) == [*range(count)]
    labelled(USERS[40 : 40 + count, :1]).save("strangers.npz")
    said = bob(f"{ENROL} strangers.npz -k k", fails="--allow-mismatched")
    assert all(f"'u{i}_0' does not match 'u{i}'" in said for i in range(count))
    assert not accepts(store, USERS[40, 1], "u0")
    bob(f"{ENROL} strangers.npz -k k --allow-mismatched")
    assert accepts(store, USERS[40, 1], "u0")


def test_one_stranger_among_honest_samples_is_left_out_and_listed(bob, store):
    X = np.vstack([USERS[:39, 1], USERS[50, :1]])
    assert store.enrol(X, NAMES[:40], KEY) == {39: "does not match 'u39'"}
    labelled(X[:, None]).save("more.npz")
    said = bob(f"{ENROL} more.npz -k k")
    assert "'u39_0' does not match 'u39'" in said and "Enrolled 39 of 40" in said
    assert not accepts(store, USERS[50, 1], "u39") and accepts(store, USERS[39, 1], "u39")


@pytest.mark.parametrize("owners", ["ab", "aabb", "abab", "aaabbb", "abcdef"])
def test_a_subject_of_several_people(store, owners):
    X = [USERS[40 + "abcdef".index(owner), i] for i, owner in enumerate(owners)]
    refused(store, X, ["new"] * len(X), "do not match")


@pytest.mark.parametrize("place", range(4))
def test_a_stranger_among_a_new_subjects_samples(store, place):
    X = np.insert(USERS[40, :3], place, USERS[41, 0], axis=0)
    assert list(store.enrol(X, ["new"] * 4, KEY)) == [place]
    assert accepts(store, USERS[40, 5], "new") and not accepts(store, USERS[41, 1], "new")


@pytest.mark.parametrize(
    ("columns", "header"),
    [
        ({"username": NAMES[:20], "client_id": np.arange(20) % 2}, True),
        ({"speaker": np.arange(20) % 5, "user_id": NAMES[:20]}, True),
        ({"who": NAMES[:20], "unit": ["sales", "legal"] * 10}, False),
        ({"who": NAMES[:20], "unit": ["a", "b", "c", "d"] * 5}, False),
    ],
)
def test_a_column_of_departments_is_not_taken_for_the_subjects(bob, columns, header):
    table = pd.DataFrame(columns).join(pd.DataFrame(USERS[:20, 0]).add_prefix("f"))
    table.to_csv("staff.csv", index=False, header=header)
    bob(f"{ENROL} staff.csv -k k --background others.npz", fails="--subjects")
    assert not Path("users.db").exists()


@pytest.mark.parametrize("names", [("1.1", "1.10"), ("1", "1.0"), ("2,5", "2.5"), ("07", "7")])
def test_a_name_in_text_is_text(bob, names):
    for row, name in enumerate(names):
        features = pd.DataFrame(USERS[row, :1]).add_prefix("f")
        features.assign(subject=name).to_csv(f"{row}.csv", index=False)
        bob(f"{ENROL} {row}.csv -k k --background others.npz")
    assert Store("users.db").subjects() == sorted(names)
    bob(f"bio cancelable revoke users.db {names[1]}")
    for row, accepted in enumerate(["1 of 1", "0 of 1"]):
        assert accepted in bob(f"bio cancelable verify users.db {row}.csv -k k -o d.csv")


def test_a_store_keeps_to_one_model(bob):
    for name, data, model in [
        ("others", OTHERS, ""),
        ("a", labelled(USERS[:9, :1], "a"), "first"),
        ("b", labelled(USERS[9:10, :1], "b"), "second"),
    ]:
        replace(data, model=model).save(f"{name}.npz")
    bob(f"{ENROL} a.npz -k k --background others.npz")
    for command in (
        "enrol users.db b.npz",
        "verify users.db b.npz -o d",
        "search users.db b.npz -o c",
    ):
        bob(f"bio cancelable {command} -k k", fails="give --model first")
    with Store("users.db") as store:
        refused(store, read_embeddings("b.npz"), ["b0"], "of the model 'second'")
    bob(f"{ENROL} b.npz -k k --model first")
    replace(OTHERS, model="third").save("others.npz")
    bob("bio cancelable enrol new.db a.npz -k k --background others.npz", fails="'third'")


def test_a_synthetic_background_promises_nothing_for_other_data(bob):
    np.savez("one.npz", embeddings=np.arange(-64.5, 63)[None], subjects=["ann"])
    bob(f"{ENROL} one.npz -k k --background synthetic-background", fails="synthetic background")
    assert not Path("users.db").exists()


def test_only_the_stores_own_background_may_be_given_again(bob):
    labelled(USERS[:5]).save("users.npz")
    OTHERS.take(slice(280)).save("fewer.npz")
    for _ in range(2):
        bob(f"{ENROL} users.npz -k k --background others.npz")
    bob(f"{ENROL} users.npz -k k --background fewer.npz", fails="Leave out --background")


@pytest.mark.parametrize(
    ("scheme", "persons"), [(DEFAULT_SCHEME, 150), (DEFAULT_SCHEME, 26), ("iom-grp", 150)]
)
def test_the_mean_is_no_better_a_probe_than_an_impostor(scheme, persons):
    others, users = people(persons, 2, 4, mean=2), people(500, 1, 5, mean=2)[:, 0]
    with Store.create("users.db", KEY, labelled(others, "o"), scheme, 0.01, "shared") as store:
        store.enrol(users, range(500), KEY)
        means = np.tile(others.mean(axis=(0, 1)), (500, 1))
        assert store.verify(means, range(500), KEY).accepted.mean() <= 0.03


def test_a_damaged_index_costs_nobody_else_their_account(store):
    with closing(sqlite3.connect("users.db")) as sql:
        (row,) = sql.execute("SELECT id FROM subjects WHERE name = 'u27'").fetchone()
    content, link = Path("users.db").read_bytes(), b"\x03\x13\x01u27" + bytes([row])
    assert content.count(link) == 1
    for place in (-1, -2):  # In the row that it leads to, and in the name.
        flipped = bytearray(link)
        flipped[place] ^= 1
        Path("bad.db").write_bytes(damaged := content.replace(link, flipped))
        with Store("bad.db") as bad:
            with pytest.raises(InputError, match="damaged"):
                bad.revoke("u27")
            if place == -1:
                with pytest.raises(InputError, match="damaged"):
                    bad.verify(USERS[27, :1], ["u27"], KEY)
        assert Path("bad.db").read_bytes() == damaged


def test_waiting_for_a_lock_is_said_and_ends(store, monkeypatch, caplog):
    monkeypatch.setattr(file, "_PATIENCE", 1.5)
    with closing(sqlite3.connect("users.db")) as other, caplog.at_level(logging.WARNING):
        other.execute("BEGIN IMMEDIATE")
        assert accepts(store, USERS[0, 1], "u0")
        with pytest.raises(WriteError, match="Another process has held"):
            store.revoke("u0")
    assert caplog.text.count("waiting") == 1 and len(store) == 40


def test_ctrl_c_ends_the_wait():
    Store.create("users.db", KEY, OTHERS).close()
    line = [Path(sys.executable).with_name("cancelable"), "revoke", "users.db", "u0"]
    with closing(sqlite3.connect("users.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as waiting:
            assert "Another process holds" in waiting.stderr.readline()
            time.sleep(0.1)
            waiting.send_signal(SIGINT)
            assert waiting.wait(60) == 130


def test_a_full_disk_in_revoke_says_what_was_done(store):
    store.enrol(people(3000, 1, 6)[:, 0], range(3000), KEY)
    limits, scrub = resource.getrlimit(resource.RLIMIT_FSIZE), store._file.scrub

    def on_a_full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
        try:
            scrub()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    store._file.scrub = on_a_full_disk
    with pytest.raises(WriteError, match=r"are revoked.*same revoke again"):
        store.revoke("u3")
    with Store("users.db") as again:
        assert not accepts(again, USERS[3, 1], "u3")
        again.revoke("u3")
        assert len(again) == 3039


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_store_reopens_after_a_fork(store):
    inherited = store._file._sql
    with threadpool_limits(1):
        if not (child := os.fork()):
            try:
                store.revoke("u0")
                os._exit(int(store._file._sql is inherited))
            finally:
                os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert len(store) == 39 and not accepts(store, USERS[0, 1], "u0")


def test_plain_messages(bob, store):
    labelled(USERS[:2]).save("users.npz")
    for fmr in ("1e-320", "0", "nan", "inf"):
        words = f"enrol new.db users.npz -k k --background others.npz --fmr {fmr}"
        bob(f"bio cancelable {words}", fails="--fmr is a fraction")
    bob("bio cancelable revoke users.db", os.fsdecode(b"\xff"), fails="not text in UTF-8")
    store.close()
    with pytest.raises(InputError, match="is closed"):
        len(store)


@pytest.mark.parametrize("name", ["lfw-arcface128", "lfw-facenet512", "librispeech-campp192"])
def test_honest_people_are_enrolled(shared, name):
    data = read_embeddings(shared / "embeddings" / f"{name}.npz")
    half = halves(data.persons, 1) == 0
    users = data.take(~half)
    with Store.create("users.db", KEY, data.take(half)) as store:
        first, later = (users.take(rows) for rows in (turns(users.subjects) == 0, slice(None)))
        left_out = store.enrol(first, first.subjects, KEY)
        assert len(left_out) <= 4
        later = later.take(~np.isin(later.subjects, first.subjects[list(left_out)]))
        rejected = ~store.verify(later, later.subjects, KEY).accepted
        assert np.array_equal([*store.enrol(later, later.subjects, KEY)], np.flatnonzero(rejected))


def test_real_faces_of_another_model_and_the_mean_face(shared):
    arcface, dlib = (
        read_embeddings(shared / "embeddings" / f"{name}128.npz")
        for name in ("lfw-arcface", "orl-dlib")
    )
    first = dlib.take(turns(dlib.subjects) == 0)
    with Store.create("users.db", KEY, arcface) as store:
        refused(store, first, first.subjects, "another model")
        store.enrol(first.vectors[:1], first.subjects[:1], KEY)
        for row in range(1, 40):
            refused(store, first.vectors[[row]], first.subjects[[row]], "another model")
    half = halves(dlib.persons, 0) == 0
    users = dlib.take(~half)
    with Store.create("dlib.db", KEY, dlib.take(half), fmr=0.05) as store:
        store.enrol(users, users.subjects, KEY)
        means = np.tile(dlib.vectors[half].mean(axis=0), (20, 1))
        assert store.verify(means, store.subjects(), KEY).accepted.mean() <= 0.1
