"""Small folders and models for the tests of `extract FOLDER MODEL`."""

import csv
from pathlib import Path

import numpy as np
from PIL import Image

PIXELS = """
import numpy as np
from PIL import Image

def one(path):
    with open("seen.txt", "a") as seen:
        print(path, file=seen)
    return np.asarray(Image.open(path).convert("RGB")).ravel()

def embed(paths):
    return [one(path) for path in paths]
"""


def write_images(folder, names, seed=0):
    """Random pictures of 4 rows and 5 columns, in PNG whatever their names."""
    pictures = np.random.default_rng(seed).integers(0, 256, (len(names), 4, 5, 3), np.uint8)
    for name, pixels in zip(names, pictures, strict=True):
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(Path(folder, name), "PNG")
    return dict(zip(names, pictures, strict=True))


def write_graph(shape, kind="FLOAT", outputs=(("Flatten", "flat"),)):
    """model.onnx, whose outputs are operators applied to its input."""
    import onnx
    from onnx import helper

    number = getattr(onnx.TensorProto, kind)
    graph = helper.make_graph(
        [helper.make_node(operator, ["x"], [name]) for operator, name in outputs],
        "tiny",
        [helper.make_tensor_value_info("x", number, shape)],
        [helper.make_tensor_value_info(name, number, None) for _, name in outputs],
    )
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), "model.onnx")


def stored(array="embeddings"):
    with np.load("out.npz") as file:
        return dict(zip(file["samples"].tolist(), file[array].tolist(), strict=True))


def flat(pictures):
    return {name: pixels.ravel().tolist() for name, pixels in pictures.items()}


def left_out():
    return dict(list(csv.reader(Path("out.npz.left-out.csv").read_text().splitlines()))[1:])
