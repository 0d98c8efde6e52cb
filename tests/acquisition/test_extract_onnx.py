"""`extract FOLDER MODEL.onnx`, with graphs that give back their input."""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from own_models import flat, left_out, stored, write_graph, write_images
from PIL import Image

pytestmark = pytest.mark.skipif(
    not (find_spec("onnx") and find_spec("onnxruntime")), reason="needs the onnx extra"
)

EXTRACT = "bio cancelable extract faces model.onnx -o out.npz"


@pytest.fixture
def faces(bob):
    return write_images("faces", [f"{subject}/{i}.png" for subject in "ab" for i in range(4)])


@pytest.mark.parametrize(
    ("preset", "scale"),
    [
        ("insightface", lambda x: x / 127.5 - 1),
        ("adaface", lambda x: x[..., ::-1] / 127.5 - 1),
        ("facenet", lambda x: (x - 127.5) / 128),
        ("imagenet", lambda x: (x / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]),
        ("rgb-0-1", lambda x: x / 255),
        ("bgr-0-1", lambda x: x[..., ::-1] / 255),
        ("bgr-0-255", lambda x: x[..., ::-1]),
    ],
)
def test_presets(bob, faces, preset, scale):
    write_graph(["n", 3, 4, 5])
    bob(f"{EXTRACT} --preset {preset}")
    for name, vector in stored().items():
        assert np.allclose(vector, scale(faces.pop(name)).transpose(2, 0, 1).ravel(), atol=1e-5)
    assert not faces


@pytest.mark.parametrize(
    ("shape", "kind", "options"),
    [
        (["n", 4, 5, 3], "FLOAT", ""),
        ([1, 4, 5, 3], "UINT8", ""),
        ([3, 4, 5, 3], "FLOAT16", "-l threads"),
        ([None, "h", "w", "c"], "DOUBLE", "--input-shape 4,5,3"),
    ],
)
def test_channels_last_and_fixed_batches_with_a_bad_file(bob, faces, shape, kind, options):
    write_graph(shape, kind)
    Path("faces/a/cut.png").write_bytes(Path("faces/a/0.png").read_bytes()[:-40])
    bob(f"{EXTRACT} --preset rgb-0-255 {options}")
    assert stored() == flat(faces)
    assert left_out()["a/cut.png"].startswith("could not be loaded")


def test_images_get_the_models_size_and_channels(bob, faces):
    write_graph(["n", 1, 6, 8], outputs=[("Flatten", "flat"), ("Identity", "map")])
    bob(f"{EXTRACT} --preset rgb-0-255")
    grey = {name: Image.fromarray(pixels).convert("L") for name, pixels in faces.items()}
    sized = {name: np.array(image.resize((8, 6), Image.BILINEAR)) for name, image in grey.items()}
    assert stored() == flat(sized)


def test_two_vectors_need_a_name(bob, faces):
    write_graph(["n", 3, 4, 5], outputs=[("Flatten", "flat"), ("GlobalMaxPool", "peak")])
    bob(f"{EXTRACT} --preset rgb-0-255", fails="--output-name flat or peak")
    bob(f"{EXTRACT} --preset rgb-0-255 --output-name peak")
    assert stored() == flat({name: pixels.max((0, 1)) for name, pixels in faces.items()})


@pytest.mark.parametrize(
    ("shape", "kind", "options", "message"),
    [
        (["n", 3, 4, 5], "FLOAT", "", "Give --preset with one of insightface,"),
        (["n", 3, 4, 5], "FLOAT", "--preset arc", "Give --preset with one of"),
        (["n", 3, "h", "w"], "FLOAT", "--preset imagenet", "--input-shape 3,224,224"),
        (["n", "h", "w", 3], "FLOAT", "--preset imagenet", "--input-shape 224,224,3"),
        (["n", 3, 4, 5], "FLOAT", "--preset imagenet --input-shape 3,5,4", "shape 3,4,5"),
        (["n", 3, 4, 5], "FLOAT", "--input-shape 112", "three numbers"),
        (["n", 4, 4, 5], "FLOAT", "--preset imagenet", "1 or 3 channels"),
        (["n", 1, 4, 5], "FLOAT", "--preset imagenet", "grey images"),
        (["n", 3, 4, 5], "UINT8", "--preset imagenet", "takes bytes"),
        (["n", "time", 80], "FLOAT", "--preset imagenet", "Python file with embed(paths)"),
        (["n", 3, 64, 64], "FLOAT", "--preset imagenet", "none of its outputs (flat (1, 12288))"),
    ],
)
def test_nothing_is_guessed(bob, faces, shape, kind, options, message):
    write_graph(shape, kind)
    bob(f"{EXTRACT} {options}", fails=message)


def test_a_damaged_model_and_a_missing_extra(bob, faces, monkeypatch):
    Path("model.onnx").write_text("version 1 of a pointer to a large file")
    bob(f"{EXTRACT} --preset imagenet", fails="is no ONNX model")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    bob(f"{EXTRACT} --preset imagenet", fails="pip install 'bob.bio.cancelable[onnx]'")
