"""Extracting a folder, beside a plain loop over the same model."""

import contextlib
import io
import os
import runpy
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from bob.bio.cancelable.script.extract import extract as command

from .timing import Row

_BATCH = 16
_ROUNDS = 5
_IMAGES = {112: 1600, 224: 400}
"""By their side: enough that starting, which hashes the model, hardly counts."""

_SHARED = """
import numpy as np
from PIL import Image

def prepare(path):
    image = Image.open(path).convert("RGB").resize(({side}, {side}), Image.BILINEAR)
    return np.asarray(image, np.float32).transpose(2, 0, 1) / 127.5 - 1

def embed(paths):
    return run(np.stack([prepare(path) for path in paths]))
"""
_TORCH = """
import timm, torch
model = timm.create_model("resnet18", num_classes=0).eval()
model.load_state_dict(torch.load("model.pt"))
run = torch.inference_mode()(lambda images: model(torch.from_numpy(images)).numpy())
"""
_ONNX = """
import os, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
session = onnxruntime.InferenceSession("model.onnx", options, ["CPUExecutionProvider"])
run = lambda images: session.run(None, dict(images=images))[0]
"""


def extract() -> Iterator[Row]:
    """`extract` with an untrained ResNet-18, beside a plain loop; both load the model."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    for side, images in _IMAGES.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            paths = _write_images(images)
            _write_models(side)
            for model, loop in ("plain.py",) * 2, ("model.onnx --preset insightface", "graph.py"):
                rounds = [
                    (_seconds(_ours, model), _seconds(_loop, loop, paths)) for _ in range(_ROUNDS)
                ]
                ours, plain = np.load("ours.npz")["embeddings"], np.load("plain.npy")
                assert np.allclose(ours, plain, atol=1e-4 * np.abs(plain).max())
                yield f"{images} images at {side}, {model.split()[0]}", *np.min(rounds, axis=0)


def _seconds(function: Callable[..., None], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def _ours(model: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        command(["faces", *model.split(), "-o", "ours.npz"], standalone_mode=False)


def _loop(model: str, paths: list[str]) -> None:
    embed = runpy.run_path(model)["embed"]
    batches = [embed(paths[start : start + _BATCH]) for start in range(0, len(paths), _BATCH)]
    np.save("plain.npy", np.concatenate(batches))


def _write_images(count: int) -> list[str]:
    """Synthetic JPEGs of LFW's size."""
    rng = np.random.default_rng(0)
    paths = [f"faces/{number // 10}/{number % 10}.jpg" for number in range(count)]
    for path in paths:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (25, 25, 3), np.uint8)).resize((250, 250)).save(path)
    return paths


def _write_models(side: int) -> None:
    import timm
    import torch

    model = timm.create_model("resnet18", num_classes=0).eval()
    torch.save(model.state_dict(), "model.pt")
    example, shapes = (torch.zeros(2, 3, side, side),), ({0: "batch"},)
    torch.onnx.export(
        model, example, "model.onnx", input_names=["images"], dynamic_shapes=shapes, verbose=False
    )
    for name, runner in ("plain.py", _TORCH), ("graph.py", _ONNX):
        Path(name).write_text(runner + _SHARED.format(side=side))
