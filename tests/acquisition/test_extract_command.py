"""`extract` with a stand-in extractor that needs no extra."""

import csv
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from own_models import PIXELS, write_images
from PIL import Image

from bob.bio.cancelable.embeddings import Embeddings

BOB = Path(sys.executable).with_name("bob")
KEYS = [f"001/left/{finger}_{i}" for finger in ("index", "middle", "ring") for i in range(1, 7)]
EXTRACT = "bio cancelable extract sdumla rows.py --directory copy --allow-incomplete -o out.npz"
DATABASE_MODULE = "bob.bio.cancelable.config.sdumla"

EXTRACTOR = """
import os
from sklearn.preprocessing import FunctionTransformer
from bob.bio.base.algorithm import Distance
from bob.bio.base.pipelines import PipelineSimple
from bob.pipelines import wrap

def first_rows(images):
    for image in images:
        with open(os.environ["SEEN"], "a+") as seen:
            seen.seek(0)
            if os.environ.get("DIE_AFTER") == str(len(seen.readlines())):
                os.kill(os.getpid(), 9)
            print(image[0, 0], file=seen)
    return [image[0] for image in images]

pipeline = PipelineSimple(wrap(["sample"], FunctionTransformer(first_rows)), Distance())
"""

FOREIGN_DATABASE = """
import numpy as np
from bob.pipelines import Sample, SampleSet

def one(value, subject):
    sample = Sample(np.full((2, 3), value), key=f"={value}" if value == 0 else str(value))
    return SampleSet([sample], subject_id=subject)

class Foreign:
    def groups(self):
        return ["dev", "eval"]

    def references(self, group):
        return [one(1, "a")] if group == "dev" else [one(3, "b")]

    def probes(self, group):
        return [one(1, "a"), one(2, "a")] if group == "dev" else [one(0, "b"), one(4, "b")]

database = Foreign()
"""


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    """Three fingers in SDUMLA's layout; image i has the grey level i + 1."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEEN", str(tmp_path / "seen.txt"))
    Path("rows.py").write_text(EXTRACTOR)
    Path("copy/001/left").mkdir(parents=True)
    for level, key in enumerate(KEYS, 1):
        Image.new("L", (3, 2), level).save(f"copy/{key}.bmp")


def levels(path="out.npz"):
    stored = np.load(path)
    return dict(zip(stored["samples"], stored["embeddings"][:, 0], strict=True))


def left_out():
    return dict(list(csv.reader(Path("out.npz.left-out.csv").read_text().splitlines()))[1:])


def test_unreadable_samples_are_listed_and_counted(bob):
    image = Path(f"copy/{KEYS[7]}.bmp")
    image.write_bytes(image.read_bytes()[:-5])
    output = bob(EXTRACT)
    assert "Wrote 17 embeddings of 3 subjects" in output
    assert "Failed: 1 samples" in output
    assert levels() == {key: level for level, key in enumerate(KEYS, 1) if level != 8}
    assert left_out()[KEYS[7]].startswith("could not be loaded")
    assert not list(Path().glob(".*"))


def test_a_killed_run_resumes_and_sees_a_changed_file(bob, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("DIE_AFTER", "18")
        killed = subprocess.run([BOB, *EXTRACT.split(), "--batch-size", "2"], capture_output=True)
    assert killed.returncode == -signal.SIGKILL
    assert b"is incomplete" in killed.stderr
    assert not Path("out.npz").exists()
    finished = set(map(int, Path("seen.txt").read_text().split()[8:]))
    assert len(finished) == 10
    changed = max(finished)
    finished.remove(changed)
    Image.new("L", (3, 2), 99).save(f"copy/{KEYS[changed - 1]}.bmp")
    Path("seen.txt").unlink()
    bob(EXTRACT)
    expected = [99 if level == changed else level for level in range(1, 19)]
    assert levels() == dict(zip(KEYS, expected, strict=True))
    # The first four are always extracted again, to check that the extractor is unchanged.
    seen = list(map(int, Path("seen.txt").read_text().split()))
    assert seen[:4] == [1, 2, 1, 2]  # In a batch, and alone.
    assert sorted(seen[4:]) == sorted(set(expected) - finished)


@pytest.mark.parametrize("client", ["threads", "client.py"])
def test_dask_clients_give_the_same_file(bob, client):
    Path("client.py").write_text(
        "from dask.distributed import Client\n"
        "dask_client = Client(n_workers=2, host='127.0.0.1', dashboard_address=None)"
    )
    bob(f"{EXTRACT} --batch-size 3 -l {client}")
    assert list(levels().items()) == list(zip(KEYS, range(1, 19), strict=True))


def test_any_bob_database_is_extracted(bob):
    Path("foreign.py").write_text(FOREIGN_DATABASE)
    bob("bio cancelable extract foreign.py rows.py -o out.npz")
    stored = np.load("out.npz")
    assert levels() == {"1": 1, "2": 2, "3": 3, "4": 4}
    assert (stored["subjects"].tolist(), stored["source"]) == (list("aabb"), "")
    assert stored["columns/group"].tolist() == ["dev", "dev", "eval", "eval"]
    assert left_out() == {"'=0": "its embedding is all zeros"}


def test_the_recorded_groups_split_the_benchmark(bob):
    Path("groups.py").write_text(
        "from bob.bio.cancelable.database import SubjectFolders\n"
        "class Halves(SubjectFolders):\n"
        "    def groups(self): return ['dev', 'eval']\n"
        "    def _evaluated(self, group):\n"
        "        return [s for s in super()._evaluated(group) if s.key.startswith(group)]\n"
        "database = Halves('halves', subjects=2)"
    )
    folders = ["dev/a", "dev/b", "eval/c", "eval/d"]
    write_images("halves", [f"{folder}/{i}.png" for folder in folders for i in range(3)])
    Path("model.py").write_text(PIXELS)
    bob("bio cancelable extract groups.py model.py -o out.npz")
    assert np.load("out.npz")["columns/group"].tolist() == ["dev"] * 6 + ["eval"] * 6
    options = "-s biohash --no-attacks --split group --zero-point 0"
    bob(f"bio cancelable benchmark out.npz {options} -o results")
    assert "fnmr_at_dev_eer" in Path("results/results.csv").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("--allow-incomplete", "", "is incomplete"),
        ("sdumla", "no-such-set", "Cannot load the database no-such-set"),
        ("sdumla", DATABASE_MODULE, "--directory does not apply"),
        ("rows.py", "no-such-net", "Cannot load the pipeline no-such-net"),
        ("rows.py", "rows.py --weights rows.py", "--weights does not apply"),
        ("rows.py", "rows.py -g eval", "no samples in the group eval"),
        ("rows.py", "images.py", "Name an extractor"),
        ("out.npz", "out.csv", "must end in .npz"),
    ],
)
def test_a_mistake_gets_one_message_and_spares_the_earlier_file(bob, old, new, message):
    Path("images.py").write_text(EXTRACTOR.replace("image[0] for", "image for"))
    Embeddings.create("earlier", [[7, 7]], ["a"]).save("out.npz")
    bob(EXTRACT.replace(old, new), fails=message)
    assert levels() == {"a_0": 7}
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("cancelable train vein -o w", "vein"),
        ("cancelable train iris -o w", "iris"),
        ("cancelable extract sdumla voice-ecapa -o out.npz", "voice"),
        ("cancelable extract sdumla iris-densenet -o out.npz", "iris"),
        ("pipeline simple copy.py vein-densenet biohash", "vein"),
        ("pipeline simple copy.py vein-densenet --memory", "vein"),
    ],
)
def test_a_missing_extra_names_its_install_step(bob, monkeypatch, command, extra):
    Path("copy.py").write_text(
        "from bob.bio.cancelable.database import SdumlaDatabase\n"
        "database = SdumlaDatabase('copy', allow_incomplete=True)"
    )
    monkeypatch.setitem(sys.modules, "timm", None)
    monkeypatch.setitem(sys.modules, "speechbrain", None)
    bob(f"bio {command}", fails=f"pip install 'bob.bio.cancelable[{extra}]'")


def test_bobs_own_command_gives_one_message(bob):
    bob("bio pipeline simple sdumla rows.py", fails="No folder is set for sdumla")
    bob("bio pipeline simple allow-incomplete", fails="must come after a database")


def test_words_and_example_files_load_nothing_heavy():
    words = "cancelable-mobio-face face-arcface cancelable-mobio-voice voice-ecapa sdumla "
    words += "vein-densenet casia-thousand iris-densenet allow-incomplete enrol-probe"
    files = [str(path) for path in (Path(__file__).parents[2] / "config").glob("paper_*.py")]
    code = (
        "import sys\nfrom clapper.config import load\n"
        f"load({words.split() + files}, entry_point_group='bob.bio.config')\n"
        "print({'torch', 'cv2', 'bob.bio.face', 'bob.bio.spear'} & set(sys.modules))"
    )
    assert len(files) == 4
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
