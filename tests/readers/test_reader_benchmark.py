"""Real embeddings give the same benchmark figures however they were saved."""

import numpy as np
import pandas as pd
from click.testing import CliRunner
from reader_writers import WRITERS, save_as

from bob.bio.cancelable import report
from bob.bio.cancelable.script.main import cancelable


def test_every_format_gives_the_same_results(shared, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "write_report", lambda *_: "")  # Drawing is most of the time.
    with np.load(shared / "embeddings" / "lfw-arcface128.npz") as file:
        columns = [file[name][:360] for name in ("embeddings", "subjects", "samples")]
    found = {}
    for way in WRITERS:
        path, options = save_as(way, tmp_path / way, *columns)
        arguments = [f"--{name}={value}" for name, value in options.items()]
        arguments += ["-s", "biohash", "--no-attacks", "-o", str(tmp_path / way / "out")]
        run = CliRunner().invoke(cancelable, ["benchmark", str(path), *arguments])
        assert run.exit_code == 0, run.output
        assert "360 samples, 128 features, 60 subjects, 900 mated and 1,770 non-mated" in run.output
        found[way] = (tmp_path / way / "out" / "results.csv").read_bytes()
    assert [way for way in found if found[way] != found["npz"]] == []
    assert pd.read_csv(tmp_path / "npz" / "out" / "results.csv").value.count() > 20
