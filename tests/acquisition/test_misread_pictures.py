"""Pictures and models that would give wrong embeddings are read rightly, or refused."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from own_models import PIXELS, stored, write_images
from PIL import Image

from bob.bio.cancelable.database import SubjectFolders
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.extractor import OnnxModel, PythonModel, open_image
from bob.bio.cancelable.readers import read_embeddings

EXTRACT = "bio cancelable extract faces model.onnx -o out.npz"
NAMES = [f"{subject}/{i}.png" for subject in "ab" for i in range(3)]
PATHS = [f"faces/{name}" for name in NAMES]


def write_model(body, batch="N", shape="3,4,5", **constants):
    values = " ".join(f"{k} = Constant <value = float {{{v}}}> ()" for k, v in constants.items())
    graph = f"g (float[{batch},{shape}] x) => (float[{batch},M] y) {{ {values} {body} }}"
    onnx.save(
        onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> {graph}'), "model.onnx"
    )


@pytest.fixture(autouse=True)
def faces(bob):
    write_model("y = Flatten (x)")
    return write_images("faces", NAMES)


MIXING = "f = Flatten (x) m = ReduceMean <axes = [0]> (f) n = Mul (m, share) y = Sub (f, n)"


@pytest.mark.parametrize("share", [0.5, 0.01])
def test_a_graph_that_mixes_rows_gets_one_image_at_a_time(bob, faces, share):
    write_model(MIXING, share=share)
    expected = [(1 - share) * faces[name].transpose(2, 0, 1).ravel() / 255 for name in NAMES]
    bob(f"{EXTRACT} --preset rgb-0-1")
    assert np.allclose([stored()[name] for name in NAMES], expected, atol=1e-6)
    assert np.allclose(OnnxModel("model.onnx", "rgb-0-1").transform(PATHS), expected, atol=1e-6)


@pytest.mark.parametrize(("batch", "share"), [("N", 1.0), (4, 0.5)])
def test_or_is_refused_if_it_cannot_take_one(bob, batch, share):
    write_model(MIXING, batch, share=share)
    bob(f"{EXTRACT} --preset insightface", fails="mixes the images of a batch")
    assert not Path("out.npz").exists()


def test_a_function_that_mixes_rows_a_little_gets_one_at_a_time(faces):
    mixing = "rows = np.array([one(p) for p in paths]); return rows + 0.1 * rows.max(axis=0)"
    Path("model.py").write_text(PIXELS.replace("return [one(path) for path in paths]", mixing))
    found = PythonModel("model.py").transform(PATHS)
    assert np.allclose(found, [1.1 * faces[name].ravel() for name in NAMES])


def test_a_bob_pipeline_that_mixes_rows_is_refused(bob):
    Path("mixing.py").write_text(
        "import numpy as np\nfrom sklearn.preprocessing import FunctionTransformer\n"
        "from bob.pipelines import wrap\n"
        "mix = lambda X: (np.array(list(X)) - np.mean(list(X), axis=0) / 2).reshape(len(X), -1)\n"
        "pipeline = wrap(['sample'], FunctionTransformer(mix))\n"
    )
    bob("bio cancelable extract faces mixing.py -o out.npz", fails="--batch-size 1")
    bob("bio cancelable extract faces mixing.py -o out.npz --batch-size 1")


@pytest.mark.parametrize(
    ("body", "constants", "fits"),
    [
        ("c = Sub (x, a) d = Mul (c, b)", {"a": 127.5, "b": 0.0078125}, "rgb-0-255"),
        ("i = Identity (x) c = Div (i, a) d = Add (b, c)", {"a": 127.5, "b": -1.0}, "rgb-0-255"),
        ("d = Div (x, a)", {"a": 255.0}, "rgb-0-255"),
        ("c = Sub (x, a) d = Div (c, b)", {"a": 0.45, "b": 0.225}, "rgb-0-1"),
    ],
)
def test_pixels_are_not_scaled_twice(bob, body, constants, fits):
    write_model(f"{body} y = Flatten (d)", **constants)
    for preset in sorted({"insightface", "imagenet", "rgb-0-1", "rgb-0-255"} - {fits}):
        bob(f"{EXTRACT} --preset {preset}", fails=f"Give --preset {fits}")
    with pytest.raises(InputError, match=fits):
        OnnxModel("model.onnx", "adaface").transform(PATHS)
    bob(f"{EXTRACT} --preset {fits}")


@pytest.mark.parametrize(("bits", "suffix"), [(10, ".png"), (12, ".tif"), (14, ".png")])
def test_pictures_that_leave_their_top_bits_empty(bob, faces, bits, suffix):
    for name, pixels in faces.items():
        Image.fromarray(pixels[..., 0]).save(Path("faces", name))
        (path := Path("deep", name).with_suffix(suffix)).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels[..., 0].astype(np.uint16) << bits - 8).save(path)
    bob(f"{EXTRACT} --preset insightface")
    expected, deep = list(stored().values()), EXTRACT.replace("faces", "deep")
    for wrong in ("", f"--bit-depth {bits - 1}"):
        bob(f"{deep} --preset insightface {wrong}", fails="--bit-depth")
    bob(f"{deep} --preset insightface --bit-depth {bits}")
    assert list(stored().values()) == expected
    with pytest.raises(InputError, match="bit_depth"):
        open_image(path)
    assert np.array_equal(
        SubjectFolders("deep", bit_depth=bits).all_samples()[-1].data, pixels[..., 0]
    )
    assert np.asarray(open_image(path, 16)).max() < 65


@pytest.mark.parametrize("size", [(640, 480), (480, 640), (160, 120), (1000, 1000)])
def test_a_photograph_is_not_squeezed_into_a_face(bob, size):
    write_model(
        "p = AveragePool <kernel_shape = [14, 14], strides = [14, 14]> (x) y = Flatten (p)",
        shape="3,112,112",
    )
    for path, crop in zip(
        PATHS, [(92, 112), (96, 112), (178, 218), (250, 250), (112, 112), (64, 64)], strict=True
    ):
        Image.open(path).resize(crop).save(path)
    bob(f"{EXTRACT} --preset insightface")
    before = Path("out.npz").read_bytes()
    Image.open(PATHS[4]).resize(size).save(PATHS[4])
    bob(f"{EXTRACT} --preset insightface", fails="like a whole photograph")
    assert Path("out.npz").read_bytes() == before and not list(Path().glob(".*.parts"))
    with pytest.raises(InputError, match="aligned"):
        OnnxModel("model.onnx", "facenet").transform(PATHS)
    bob(f"{EXTRACT} --preset insightface --no-align")
    bob(f"{EXTRACT} --preset imagenet")


def test_the_summary_shows_what_else_the_names_hold(bob):
    assert "also hold" not in bob(f"{EXTRACT} --preset imagenet")
    names = [f"{p}/left/{f}_{n}.png" for p in "12" for f in ("ring", "index") for n in range(2)]
    write_images("fingers", names)
    said = bob(f"{EXTRACT.replace('faces', 'fingers')} --preset imagenet --subjects 1,2")
    assert "also hold 'index', 'ring'" in said


def test_the_model_is_recorded_by_its_content_and_preset(bob):
    def recorded(options="--preset imagenet", model="model.onnx"):
        bob(f"{EXTRACT.replace('model.onnx', model)} {options}")
        return read_embeddings("out.npz", zero_point=0).model

    first = recorded()
    Path("copy.onnx").write_bytes(Path("model.onnx").read_bytes())
    assert first == recorded("--preset imagenet --batch-size 2", "copy.onnx")
    found = {first, recorded("--preset adaface")}
    write_model("f = Flatten (x) y = Neg (f)")
    found.add(recorded())
    for text in (PIXELS, PIXELS.replace('"RGB"', '"L"')):
        Path("model.py").write_text(text)
        found.add(recorded("", "model.py"))
    assert len(found) == 5 and "" not in found
