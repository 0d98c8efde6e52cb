"""What the package assumes of the system, and of other packages."""

import ast
import ntpath
import re
import subprocess
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import packages_distributions
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pandas._libs.parsers import STR_NA_VALUES
from PIL import Image, ImageFile

from bob.bio.cancelable.database import search
from bob.bio.cancelable.database.images import read_image
from bob.bio.cancelable.scoring import Scored, score_files

ROOT = Path(__file__).parents[2]

# The libraries load first, for on Windows they would be other builds.
AS_ON_WINDOWS = """
import os, signal, sys
import concurrent.futures.thread, multiprocessing, secrets
import joblib, numba, pandas, scipy.linalg, sklearn.base
for name in "register_at_fork fork getuid geteuid fchmod killpg sched_getaffinity mkfifo".split():
    delattr(os, name)
del signal.SIGKILL
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp"]))
from bob.bio.cancelable import BioHash, Key
import bob.bio.cancelable.template_files, bob.bio.cancelable.script.main
Key.generate().save("my.key")
print(BioHash(Key.load("my.key")).transform([[1, 2, 3, 4]]).shape)
"""


def imported_modules():
    for source in (ROOT / "bob").rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_every_imported_package_is_declared():
    def plain(name):
        return re.sub(r"[-_.]", "-", re.match(r"[\w.-]+", name)[0].lower())

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [v for k, v in project["optional-dependencies"].items() if k not in ("dev", "test")]
    declared = {plain(line) for lines in (project["dependencies"], *extras) for line in lines}
    providers = packages_distributions() | {"cv2": ["opencv-python-headless"]}
    outside = {name.partition(".")[0] for name in imported_modules()} - sys.stdlib_module_names
    assert not {m for m in outside if not declared & set(map(plain, providers.get(m, [m])))}


def test_no_private_or_testing_module_is_imported():
    outside = [name for name in imported_modules() if not name.startswith("bob.bio.cancelable")]
    assert not [name for name in outside if re.search(r"\._|^unittest", name)]


def test_the_core_works_without_what_windows_lacks(tmp_path):
    said = subprocess.check_output([sys.executable, "-c", AS_ON_WINDOWS], cwd=tmp_path, text=True)
    assert said == "(1, 4)\n"


def test_files_are_found_under_windows_paths(tmp_path, monkeypatch):
    tree = [(r"C:\data\001\left", [], ["Index_1.BMP"])]
    windows = SimpleNamespace(sep="\\", path=ntpath, walk=lambda *_, **__: tree)
    monkeypatch.setattr(search, "os", windows)
    found = search.find_files(tmp_path, ["001/left/index_1"], [".bmp"], depth=3)
    assert found == {"001/left/index_1": Path(r"C:\data\001\left\Index_1.BMP")}


def test_no_label_in_a_score_file_reads_as_missing(tmp_path):
    names = np.array([*STR_NA_VALUES, "NAN", "Nadia"])
    labels, rows = score_files.columns(names, names), np.arange(len(names))
    blocks = [Scored(rows, rows, rows / 2)]
    score_files.write_scores(tmp_path / "s.csv", labels, labels, blocks)
    read = pd.read_csv(tmp_path / "s.csv").probe_subject_id
    assert read.tolist() == [f"'{name}" for name in names[:-2]] + ["NAN", "Nadia"]


def test_images_are_decoded_side_by_side_and_never_filled_in(tmp_path, monkeypatch):
    pixels = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    whole, cut = tmp_path / "whole.png", tmp_path / "cut.png"
    Image.fromarray(pixels).save(whole)
    cut.write_bytes(whole.read_bytes()[:2000])
    both, open_image = threading.Barrier(2, timeout=60), Image.open
    monkeypatch.setattr(Image, "open", lambda path: (both.wait(), open_image(path))[1])
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)  # As Bob sets it.
    with ThreadPoolExecutor(2) as pool:
        good, bad = (pool.submit(read_image, path) for path in (whole, cut))
    assert np.array_equal(good.result(), pixels)
    with pytest.raises(OSError, match="truncated"):
        bad.result()
    assert ImageFile.LOAD_TRUNCATED_IMAGES
