"""Workers that cannot import what they are sent, and schemes that Bob would skip."""

import logging
import sys
from pathlib import Path

import dask
import numpy as np
import pytest
from distributed import Client
from distributed.protocol import pickle

from bob.bio.cancelable import Key
from bob.bio.cancelable._runtime import dask_tasks
from bob.bio.cancelable.errors import InputError

SECRET = b"0123456789abcdefghijklmnopqrstuv"  # Printable, so that it shows in any repr.
PLAIN = """
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from bob.bio.base.algorithm import Distance
from bob.bio.base.pipelines import PipelineSimple
from bob.pipelines import wrap
from bob.bio.cancelable.database import EmbeddingDatabase
from bob.bio.cancelable.embeddings import Embeddings

database = EmbeddingDatabase(Embeddings.create("toy", [[1, 0], [2, 1], [0, 1]], list("aab")))
pipeline = PipelineSimple(make_pipeline(wrap(["sample"], FunctionTransformer(list))), Distance())
"""


@pytest.fixture(scope="module")
def client():
    with Client(host="127.0.0.1", n_workers=1, dashboard_address=None, silence_logs=False) as own:
        yield own


def worker_log(client):
    def start():
        logging.getLogger("distributed").addHandler(logging.FileHandler(path))

    path = Path("worker.log").absolute()
    client.run(start)
    return path


def test_a_scheme_that_only_the_command_can_import(bob, examples, client, monkeypatch):
    log = worker_log(client)
    Key(SECRET).save("my.key")
    Path("my_scheme.py").rename("private_scheme.py")
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(sys, "test_client", client, raising=False)
    Path("config.py").write_text(
        "import private_scheme\nscheme, key_file = private_scheme.TernaryHash, 'my.key'\n"
    )
    Path("client.py").write_text("import sys\ndask_client = sys.test_client\n")
    monkeypatch.setattr(client, "shutdown", lambda: None)
    said = bob(
        "bio pipeline simple my_database.py config.py own-scheme -l client.py",
        fails="No module named 'private_scheme'",
    )
    assert "memory" not in said
    assert "private_scheme" in log.read_text() and SECRET.decode() not in log.read_text()


def test_what_dask_cannot_load_or_compute_is_not_logged(bob, client):
    log = worker_log(client)
    embedding = dask_tasks.constant("embedding", np.array([0.123456]))
    with pytest.raises(TypeError):
        dask_tasks.execute([dask_tasks.task(open)(embedding)], client, print)
    with pytest.raises(ModuleNotFoundError):
        client.run(lambda: pickle.loads(b"S'" + SECRET + b"'\ncabsent\nScheme\n."))
    text = log.read_text()
    assert "Compute Failed" in text and "No module named 'absent'" in text
    assert "Failed to deserialize" in text
    assert "0.123456" not in text and SECRET.decode() not in text


def test_workers_without_this_package_get_no_task(client, monkeypatch):
    monkeypatch.setattr(dask_tasks, "__name__", "absent.dask_tasks")
    with pytest.raises(InputError, match="No module named 'absent'"):
        dask_tasks.execute([dask_tasks.constant("key", SECRET)], client, pytest.fail)


@pytest.mark.parametrize(
    "config",
    [
        "exec(open('my_scheme.py').read())",
        "from bob.bio.cancelable import BioHash, Key\nclass Own(BioHash): pass\n"
        "mine = Own(Key.from_seed(0))\ndel Own",
    ],
)
def test_a_scheme_without_own_scheme_stops_the_run(bob, examples, config):
    Path("plain.py").write_text(PLAIN)
    Path("config.py").write_text(config)
    for files in ("plain.py config.py", "config.py plain.py"):
        bob(f"bio pipeline simple {files} -o out", fails="own-scheme")
    assert not Path("out").exists()


def test_a_scheme_that_is_applied_or_absent_does_not(bob, examples):
    Path("plain.py").write_text(PLAIN)
    Path("by_hand.py").write_text(
        "from bob.bio.cancelable import Key\n"
        "from bob.bio.cancelable.pipeline import Protector, TemplateComparison\n"
        "scheme = TernaryHash(Key.from_seed(0))\n"
        "steps = make_pipeline(Protector(scheme, 'normal'))\n"
        "pipeline = PipelineSimple(steps, TemplateComparison(scheme))\n"
    )
    for number, files in enumerate(["", "my_scheme.py own-scheme", "my_scheme.py by_hand.py"]):
        bob(f"bio pipeline simple plain.py {files} --no-dask -o out{number}")
    plain, by_word, by_hand = (Path(f"out{n}/scores-dev.csv").read_text() for n in range(3))
    scores = [[line.split(",")[-1] for line in text.split()] for text in (plain, by_word, by_hand)]
    assert scores[0] != scores[1]
    assert list(map(float, scores[1][1:])) == pytest.approx(list(map(float, scores[2][1:])))


def test_a_worker_keeps_embeddings_off_its_disk():
    def spilled(dask_worker):
        return dask_worker.data.cumulative_metrics.get(("disk-write", "count"), 0)

    local = {"host": "127.0.0.1", "n_workers": 1, "dashboard_address": None}
    little = {"distributed.worker.memory.target": 1e-6, "distributed.worker.memory.spill": 1e-6}
    with dask.config.set(little), Client(**local, set_as_default=False) as own:
        own.submit(np.ones, 10**6).result()
        before = own.run(spilled)
        rows = dask_tasks.constant("embeddings", np.zeros(10**6))
        dask_tasks.execute([dask_tasks.task(np.negative)(rows)], own, lambda *_: None)
        assert all(before.values()) and own.run(spilled) == before
