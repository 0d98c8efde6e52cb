"""What was acknowledged outlasts kills, full disks and other writers; what was revoked is gone."""

import os
import resource
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from bob.bio.cancelable import Key, Store
from bob.bio.cancelable.errors import InputError, WriteError
from bob.bio.cancelable.store.file import is_absent
from bob.bio.cancelable.synthetic import population

KEY = Key.from_seed(0)
X = np.random.default_rng(0).normal(size=(2000, 128))


@pytest.fixture
def path(tmp_path):
    background = population().take(slice(180))
    Store.create(tmp_path / "s.db", KEY, background, "biohash:length=512", 0.01, "shared").close()
    return tmp_path / "s.db"


def templates(path):
    with closing(sqlite3.connect(path)) as sql:
        return dict(sql.execute("SELECT name, templates FROM subjects"))


def test_no_byte_of_a_revoked_template_is_left(path):
    store, names = Store(path), np.random.default_rng(0).integers(300, size=2000)
    for start in range(0, 2000, 100):  # Rows grow and move between pages.
        store.enrol(X[start : start + 100], names[start : start + 100], KEY, allow_mismatched=True)
    before = templates(path)
    gone = sorted(before)[::7]
    store.revoke(*gone)
    content = b"".join(file.read_bytes() for file in path.parent.iterdir())
    pieces = [before[name][i : i + 16] for name in gone for i in range(0, len(before[name]), 16)]
    assert len(pieces) > 500 and not any(piece in content for piece in pieces)
    assert templates(path) == {name: before[name] for name in before.keys() - set(gone)}
    store.revoke(gone[0])


def keep_changing(path, turn, acknowledgements):
    store = Store(path)
    for step in range(10_000):
        names = [f"{turn}-{step}-{i}" for i in range(40)]
        store.enrol(X[:40], names, KEY, allow_lookalikes=True)
        os.write(acknowledgements, b"e")
        store.revoke(*names[:10])
        os.write(acknowledgements, b"r")


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_kill_at_any_time_loses_nothing_that_was_acknowledged(path):
    with Store(path) as store:
        store.enrol(X[:40], range(40), KEY)  # So that the kernels are loaded.
    for turn in range(25):
        reading, writing = os.pipe()
        with threadpool_limits(1):
            if not (child := os.fork()):
                try:
                    keep_changing(path, turn, writing)
                finally:
                    os._exit(1)
        os.close(writing)
        with open(reading, "rb") as pipe:
            done = pipe.read(1)
            time.sleep(0.002 * turn)
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            steps = len(done + pipe.read())
        with Store(path) as store:
            own = [name for name in store.subjects() if name.startswith(f"{turn}-")]
        assert steps and len(own) in {30 * (n // 2) + 40 * (n % 2) for n in (steps, steps + 1)}


def test_a_full_disk_loses_nothing(path):
    store = Store(path)
    store.enrol(X[:50], range(50), KEY)
    before, limits = templates(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 8192, limits[1]))
    try:
        with pytest.raises(WriteError, match=path.name):
            store.enrol(X, range(2000), KEY)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert templates(path) == before
    store.enrol(X, range(2000), KEY)
    assert len(store) == 2000


def test_two_writers_at_once(path):
    def write(side):
        with Store(path) as store:
            for row in range(side, 60, 2):
                store.enrol(
                    X[[row, row]],
                    [f"own-{row}", "both"],
                    KEY,
                    allow_mismatched=True,
                    allow_lookalikes=True,
                )

    reader = Store(path)
    assert reader.search(X[:1], KEY).subjects.shape == (1, 0)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, (0, 1)))
    assert len(reader) == 61 and len(templates(path)["both"]) == 60 * 64
    assert reader.search(X[59:60], KEY, 1).subjects.item() == "own-59"


@pytest.mark.parametrize("damage", ["cut", "header", "template", "settings", "page"])
def test_damage_is_named(path, damage):
    with Store(path) as store:
        store.enrol(X[:200], range(200), KEY)
    content, own = path.read_bytes(), templates(path)["7"]
    path.write_bytes(
        {
            "cut": content[: len(content) // 2],
            "header": bytes(50) + content[50:],
            "template": content.replace(own, bytes([own[0] ^ 1]) + own[1:]),
            "settings": content.replace(b'"threshold": 0.', b'"threshold": -.'),
            "page": content[:-4096] + b"\xff" * 4096,
        }[damage]
    )
    assert not is_absent(path)
    with pytest.raises(InputError, match="damaged"):
        Store(path).search(X[:1], KEY)
