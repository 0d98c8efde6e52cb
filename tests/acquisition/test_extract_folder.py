"""`extract FOLDER MODEL.py`: layouts, bad files, bad models and resuming."""

import os
import re
import shlex
import wave
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from own_models import PIXELS, flat, left_out, stored, write_images
from PIL import Image

EXTRACT = "bio cancelable extract faces model.py -o out.npz"
NAMES = [f"s{subject}/{i}.png" for subject in (1, 2, 10) for i in (1, 2, 3, 10)]


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    monkeypatch.syspath_prepend(tmp_path / "restored-after-the-test")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    Path("model.py").write_text(PIXELS)


@pytest.fixture
def faces():
    return write_images("faces", NAMES)


def with_embed(body):
    Path("model.py").write_text(PIXELS.replace("return [one(path) for path in paths]", body))


def test_a_messy_folder_goes_to_a_report_by_the_commands_that_are_offered(bob, faces):
    faces |= write_images("faces", ["s2/session 2/1.PNG"], seed=1)
    write_images("faces", ["s1/._1.png", ".cache/s1/1.png", "__MACOSX/s1/1.png", "cover.png"])
    Path("faces/s1/notes.txt").write_text("blurred")
    bob("bio cancelable benchmark faces -o results", fails="cancelable extract faces MODEL -o")
    output = bob(EXTRACT)
    assert "13 files of 3 subjects" in output
    assert "1 other file(s) ignored" in output
    assert stored() == flat(faces)
    assert list(stored())[:5] == NAMES[:5]
    assert stored("subjects") == {name: name.partition("/")[0] for name in faces}
    assert left_out() == {"cover.png": "in no subject's folder"}
    assert not list(Path().glob(".*"))
    bob(
        "bio",
        *shlex.split(output.partition("Next: ")[2]),
        *["-s", "biohash", "--no-attacks", "--zero-point", "0"],
    )
    assert Path("results/report.html").exists()


@pytest.mark.parametrize(
    ("names", "options", "subjects", "persons"),
    [
        ("orl/a/1.png orl/b/1.png", "", "a b", "a b"),
        ("a/day1/1.png b/2021-03-04/1.png", "", "a b", "a b"),
        ("a/xyz/1.png a/uvw/1.png b/rst/1.png", "--subjects 1", "a a b", "a a b"),
        ("test/a/1.png train/b/1.png", "--subjects 2", "a b", "a b"),
        ("a/L/1.png a/R/1.png b/L/1.png", "--subjects 1,2", "a/L a/R b/L", "a a b"),
        ("a/1.png a/1.wav b/1.png", "--extension PNG", "a b", "a b"),
        ("a/1.scan b/1.scan", "--extension .scan", "a b", "a b"),
        (os.fsdecode(b"Zo\xe9/1.png b/1.png"), "", r"Zo\xe9 b", r"Zo\xe9 b"),
    ],
)
def test_layouts(bob, names, options, subjects, persons):
    write_images("faces", names.split())
    Path("model.py").write_text(PIXELS.replace("print(path", "print(ascii(path)"))
    bob(f"{EXTRACT} {options}")
    assert list(stored("subjects").values()) == subjects.split()
    assert list(stored("persons").values()) == persons.split()


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        ("a/L/1.png a/R/1.png b/L/1.png", "", "--subjects 1 for a, or --subjects 2 for L, or"),
        ("men/a/1.png women/b/1.png", "", "Several folders in men/a/1.png could be"),
        ("a/1.png more/b/1.png more/c/1.png", "", "Several folders"),
        ("session1/a/1.png session2/a/1.png", "", "does not look like a subject"),
        ("test/a_1.png train/b_1.png", "", "does not look like a subject"),
        ("a_1.png b_1.png", "", "Lay the files out as SUBJECT/SAMPLE.png"),
        ("a_1.png b_1.png rejects/c_1.png", "", "Most files of faces"),
        ("a/1.png b/1.png", "--subjects 2", "1, not 2"),
        ("a/1.png a/1.wav", "", "--extension .png or --extension .wav"),
        ("a/1.npy", "", "straight to `cancelable benchmark`"),
        ("1/1.png 1.0/1.png", "", "spell one subject"),
    ],
)
def test_an_ambiguous_layout_is_refused(bob, names, options, message):
    write_images("faces", names.split())
    bob(f"{EXTRACT} {options}", fails=message)


def test_bad_files_are_left_out_and_their_batch_is_kept(bob, faces):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    for name in ("cut.jpg", "cut.png", "cut.bmp"):
        Image.fromarray(noise).save(path := Path("faces/s1", name))
        path.write_bytes(path.read_bytes()[:-400])
    Path("faces/s1/text.jpg").write_text("not found")
    Path("faces/s1/empty.jpg").touch()
    Path("faces/s1/gone.jpg").symlink_to("nowhere")
    with_embed("return [None if p.endswith('s2/2.png') else one(p) for p in paths]")
    bob(EXTRACT)
    del faces["s2/2.png"]
    assert stored() == flat(faces)
    reasons = left_out()
    assert reasons.pop("s1/text.jpg").startswith("model.py, line 8, raised UnidentifiedImageError")
    assert reasons.pop("s2/2.png") == "embed returned None"
    assert [reason[:19] for reason in reasons.values()] == ["could not be loaded"] * 5
    assert "cut" not in Path("seen.txt").read_text()


def test_recordings_and_one_that_is_cut_short(bob):
    for level, name in enumerate(["a/1.wav", "a/2.WAV", "b/1.wav"], 1):
        Path("faces", name).parent.mkdir(parents=True, exist_ok=True)
        with wave.open(f"faces/{name}", "w") as file:
            file.setparams((1, 1, 8000, 0, "NONE", ""))
            file.writeframes(bytes([level]) * 800)
    os.truncate("faces/a/1.wav", 400)
    with_embed("return [list(__import__('wave').open(p).readframes(2)) for p in paths]")
    bob(EXTRACT)
    assert stored() == {"a/2.WAV": [2, 2], "b/1.wav": [3, 3]}
    assert "truncated" in left_out()["a/1.wav"]


@pytest.mark.parametrize(
    "body",
    [
        "return (one(path) for path in sorted(paths))",
        "return np.array([one(path) for path in paths]).squeeze()",
        "return np.array([one(path) for path in paths])[:, None]",
        "return __import__('pandas').DataFrame([one(path) for path in paths])",
    ],
)
def test_rows_may_come_in_many_forms(bob, faces, body):
    with_embed(body)
    bob(f"{EXTRACT} --batch-size 11")
    assert stored() == flat(faces)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [one(p) for p in paths if 's2/2' not in p]", "rows for"),
        ("return np.array([one(p) for p in paths]).T", "returned 60 rows for 4 paths"),
        ("return {p: one(p) for p in paths}", "returned a dict"),
        ("return [one(p).reshape(6, 10) for p in paths]", "a row of shape (6, 10)"),
        ("return paths", "a row that is a str"),
        ("return [one(p) for p in paths][::-1]", "in the order of the paths"),
        ("X = np.array([one(p) for p in paths]); return X - X.mean(0) + 1", "call eval()"),
        ("[one(p) for p in paths]", "returned None"),
        ("return open('weights.bin')", "every sample: model.py, line 11, raised FileNotFound"),
        ("import no_such_library", "raised ModuleNotFoundError"),
        ("pass\nraise SystemExit", "exits when it is run"),
        ("pass\nembed = 3", "must define a function embed(paths)"),
    ],
)
def test_a_broken_model_gets_one_message_and_leaves_nothing(bob, faces, body, message):
    with_embed(body)
    bob(EXTRACT, fails=message)
    assert {path.name for path in Path().iterdir()} <= {"faces", "model.py", "seen.txt"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model.py faces", "FOLDER, which comes before MODEL, must be"),
        ("facez model.py", "no such file, folder or resource. FOLDER"),
        ("faces.zip model.py", "Unpack an archive first"),
        ("faces weights.pth", "Load weights.pth in such a .py file"),
        ("faces no-such-net", "MODEL must be an .onnx image model"),
        ("faces nothing.py", "a .py file with a function embed(paths)"),
        ("faces absent.onnx", "There is no file absent.onnx"),
        ("faces model.py --preset imagenet", "--preset is for ONNX files"),
        ("faces model.py --weights weights.pth", "--weights does not apply"),
        ("faces model.py --contact-sheet eyes.html", "segments none"),
        ("sdumla model.py --extension png", "--extension does not apply"),
    ],
)
def test_a_wrong_argument_says_what_it_must_be(bob, faces, words, message):
    for name in ("faces.zip", "weights.pth", "nothing.py"):
        Path(name).touch()
    bob(f"bio cancelable extract {words} -o out.npz", fails=message)


STOPPING = """
import os
import helper
WEIGHT = float(open("weight.txt").read())

def embed(paths):
    if os.path.exists("stop") and len(open("seen.txt").readlines()) > 8:
        raise MemoryError("stopped")
    return [WEIGHT * helper.gain(path) * one(path) for path in paths]
"""


@pytest.mark.parametrize("change", ["nothing", "file", "weight", "helper"])
def test_a_stopped_run_resumes_and_is_never_stale(bob, faces, change):
    Path("model.py").write_text(PIXELS + STOPPING)
    Path("helper.py").write_text("def gain(path): return 1.0")
    Path("weight.txt").write_text("1")
    for name in ("stop", "seen.txt"):
        Path(name).touch()
    assert "wait in .out.npz.parts" in bob(f"{EXTRACT} --batch-size 2", fails="stopped")
    assert Path(".out.npz.parts").stat().st_mode & 0o077 == 0
    seen = re.findall(r"faces/(.*)", Path("seen.txt").read_text())
    finished = seen[-1]  # Not among the first few, which are always extracted again.
    for name in ("stop", "seen.txt"):
        Path(name).unlink()
    if change == "file":
        faces |= write_images("faces", [finished], seed=1)
    elif change == "weight":
        Path("weight.txt").write_text("2")
        faces = {name: 2.0 * pixels for name, pixels in faces.items()}
    elif change == "helper":
        Path("helper.py").write_text(f"def gain(path): return 1.0 + path.endswith({finished!r})")
        faces[finished] = 2.0 * faces[finished]
    bob(f"{EXTRACT} --batch-size 2")
    assert stored() == flat(faces)
    assert (finished in Path("seen.txt").read_text()) == (change != "nothing")
    assert not list(Path().glob(".*"))


def test_dask_workers_load_the_model_themselves(bob, faces):
    Path("client.py").write_text(
        "from dask.distributed import Client\n"
        "dask_client = Client(n_workers=1, host='127.0.0.1', dashboard_address=None)"
    )
    Path("model.py").write_text(f"{PIXELS}\nunpicklable = open(__file__)")
    bob(f"{EXTRACT} --batch-size 3 -l client.py")
    assert stored() == flat(faces)


def test_a_folder_named_like_a_database_is_the_folder(bob):
    faces = write_images("sdumla", NAMES)
    bob(EXTRACT.replace("faces", "sdumla"))
    assert stored() == flat(faces)


def test_the_folder_serves_bobs_own_pipelines(bob, faces):
    Path("mine.py").write_text(
        "from bob.bio.cancelable.database import SubjectFolders\n"
        "from bob.bio.cancelable.extractor import PythonModel, plain_pipeline\n"
        "database = SubjectFolders('faces')\n"
        "pipeline = plain_pipeline(PythonModel('model.py'))"
    )
    bob("bio pipeline simple mine.py --memory -o plain")
    scores = pd.read_csv("plain/scores-dev.csv")
    unit = {name: np.ravel(p) / np.linalg.norm(p) for name, p in faces.items()}
    pairs = zip(scores.probe_template_id, scores.bio_ref_template_id, strict=True)
    assert np.allclose(scores.score, [unit[a] @ unit[b] - 1 for a, b in pairs])
    assert len(scores) == 3 * 6 + 3
    bob("bio pipeline simple mine.py biohash stolen-token -o protected")
    assert len(pd.read_csv("protected/scores-dev.csv")) == len(scores)
    bob("bio cancelable extract faces mine.py -o out.npz")
    assert stored() == flat(faces)


def test_irises_get_their_contact_sheet(bob, monkeypatch):
    pytest.importorskip("cv2")
    pytest.importorskip("timm")
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "extractor")
    from synthetic_eyes import render

    for seed, name in enumerate(["a/1.png", "b/1.png", "b/shut.png"], 2):
        Path("eyes", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(render(seed, style="mmu-2", closed="shut" in name)[0]).save(f"eyes/{name}")
    Path("strip.py").write_text(
        "from sklearn.preprocessing import FunctionTransformer\n"
        "from bob.bio.cancelable.extractor import IrisUnwrapper, plain_pipeline\n"
        "rows = FunctionTransformer(lambda strips: [strip[9] for strip in strips])\n"
        "pipeline = plain_pipeline(IrisUnwrapper(), rows)"
    )
    output = bob("bio cancelable extract eyes strip.py -o out.npz --contact-sheet sheet.html")
    assert "2  accepted" in output
    assert list(left_out()) == ["b/shut.png"]
    assert "b/shut.png" in Path("sheet.html").read_text().partition("Dropped")[2]


def test_the_torch_example_equals_its_onnx_export(bob, faces, examples, monkeypatch):
    timm, torch = pytest.importorskip("timm"), pytest.importorskip("torch")
    pytest.importorskip("onnx")
    network = timm.create_model("test_resnet", num_classes=0).eval()
    monkeypatch.setattr(timm, "create_model", lambda *_, **__: network)  # No download.
    torch.onnx.export(network, (torch.zeros(1, 3, 224, 224),), "model.onnx")
    vectors = []
    for model in ("my_model.py", "model.onnx --preset imagenet"):
        bob(EXTRACT.replace("model.py", model))
        vectors.append(np.array([stored()[name] for name in NAMES]))
    assert np.abs(vectors[0] - vectors[1]).max() < 1e-3 * vectors[0].std(axis=0).mean()


def test_extracting_lists_no_pairs(bob, faces, monkeypatch):
    monkeypatch.delattr("bob.bio.cancelable.database.base._paired_probes")
    bob(EXTRACT)
    assert stored() == flat(faces)
