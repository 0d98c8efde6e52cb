"""Ctrl-C, sent as a terminal sends it, while a scheme is busy for ten minutes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

BOB = str(Path(sys.executable).with_name("bob"))

BUSY = """
import os, time, traceback
from pathlib import Path
from bob.bio.cancelable import Scheme

class Busy(Scheme):
    def draw(self, stream, n_features):
        return stream.normal((n_features, 16))

    def apply(self, parameters, X):
        in_task = any("dask_tasks" in frame.filename for frame in traceback.extract_stack())
        if in_task or os.environ["BUSY"] != "task":
            Path(f"busy-{os.getpid()}").touch()
            try:
                time.sleep(600)
            except KeyboardInterrupt:
                if os.environ["BUSY"] != "deaf":
                    raise
                time.sleep(600)
        return X @ parameters > 0
"""
CLIENT = """
from distributed import Client
dask_client = Client(host="127.0.0.1", n_workers=1, threads_per_worker=1, dashboard_address=None)
"""
BENCHMARK = "cancelable benchmark -s busy.py --no-attacks --scenario stolen -o out"
PIPELINE = "pipeline simple my_database.py busy.py own-scheme -o out"


@pytest.mark.parametrize(
    ("words", "busy"),
    [
        (BENCHMARK, "task"),
        (f"{BENCHMARK} -l single-threaded", "task"),
        (f"{BENCHMARK} -l client.py", "task"),
        (PIPELINE, "task"),
        (f"{PIPELINE} -l client.py", "task"),
        ("cancelable protect synthetic-small -s busy.py -k my.key -o out/t.npz", "deaf"),
    ],
)
def test_ctrl_c_stops_with_status_130(bob, examples, monkeypatch, words, busy):
    Path("busy.py").write_text(BUSY)
    Path("client.py").write_text(CLIENT)
    bob("bio cancelable keygen my.key")
    monkeypatch.setenv("BUSY", busy)
    command = [BOB, "bio", *words.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            while not list(Path().glob("busy-*")) and process.poll() is None:
                time.sleep(0.05)
            os.killpg(process.pid, signal.SIGINT)
            said = process.communicate(timeout=120)[1]  # Workers hold the pipe until they end.
        finally:
            process.kill()
    assert process.returncode == 130, said
    assert "Stopped." in said and "failed on" not in said and "Traceback" not in said
    assert {path.parent.name for path in Path("out").rglob("*.*")} <= {"parts"}
    assert not list(Path().rglob(".partial*"))
