"""The examples of the manual, of the docstrings and of --help, run as they are printed."""

import doctest
import importlib
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bob.bio.cancelable.benchmark import Options, run_benchmark
from bob.bio.cancelable.script.main import COMMANDS
from bob.bio.cancelable.synthetic import population

ROOT = Path(__file__).parents[1]
PAGES = ["README.rst", *sorted(f"doc/{page.name}" for page in ROOT.glob("doc/*.rst"))]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("bob/**/*.py"))
    if ">>>" in path.read_text()
]
BLOCK = re.compile(r"^\.\. code-block:: (sh|python)\n\n((?:   .*\n|\n)+)", re.MULTILINE)
# These need a licensed data set; tests/extractor and tests/database run them on small trees.
LICENSED = {"doc/paper.rst", "doc/extractors.rst", "inspect", "extract", "train"}


def run_lines(bob, text):
    for line in text.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "bob":
            bob("", *words)
        elif program == "cancelable":
            bob("bio cancelable", *words)
        elif program == "python":
            subprocess.run([sys.executable, *words], check=True)


@pytest.fixture
def users_files(bob, examples, tmp_path, monkeypatch):
    """What the pages suppose that their reader has."""
    monkeypatch.syspath_prepend(tmp_path)
    data = population().take(slice(420))
    data.save("faces.npz")
    few = data.take(slice(18))
    np.save("faces.npy", few.vectors)
    Path("subjects.txt").write_text("\n".join(few.subjects))
    pd.DataFrame(few.vectors).add_prefix("f").assign(who=few.subjects).to_csv("faces.csv")
    for name, scores in {"mated": np.arange(30, 90), "non-mated": np.arange(60)}.items():
        np.savetxt(f"{name}.txt", scores)
    return data


@pytest.mark.parametrize("page", [page for page in PAGES if page not in LICENSED])
def test_page(bob, users_files, page):
    if page == "doc/report.rst":
        for folder in ("results", "first", "second"):
            run_benchmark(users_files, [], Options(attacks=False)).save(folder)
        bob("bio pipeline simple my_database.py biohash per-sample-keys -o .")
        bob("bio cancelable keygen k")
        bob("bio cancelable protect faces.npz -s biohash -k k -o templates.npz")
    assert not doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8").failed
    for language, block in BLOCK.findall((ROOT / page).read_text()):
        if language == "python":
            exec(textwrap.dedent(block), {})
        else:
            run_lines(bob, block)


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    outcome = doctest.testmod(importlib.import_module(name))
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("command", COMMANDS)
def test_help_ends_with_an_example_that_runs(bob, command):
    example = re.split(r"Examples?:", bob(f"bio cancelable {command} --help"))[1]
    assert f"  cancelable {command}" in example
    if command not in LICENSED:
        run_lines(bob, example)
