"""A user's image model in an ONNX file."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from .._runtime.compute import in_threads
from .._runtime.files import PathLike
from ..acquisition.embedding import BadExtractor, moved, reading
from ..acquisition.media import open_image
from ..errors import MAX_FEATURES, InputError, describe
from .extras import require
from .onnx_scaling import expected_white
from .own_model import FileModel
from .presets import PRESETS, Preset

MAX_SIDE = 4096

_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_OTHERWISE = "Run any other model from a Python file with embed(paths)."
_FATAL_ONLY = 4
_ROUNDING = 1e-4


class OnnxModel(FileModel):
    """An ONNX model of images. Each is stretched whole to the model's size, bilinearly.

    Parameters
    ----------
    path
        The ``.onnx`` file.
    preset
        The name of the scaling and channel order that the model was trained with.
    input_shape
        One image's shape as the model takes it, such as ``(3, 112, 112)``, if it leaves that open.
    output_name
        The output that holds the embedding, if several could.
    bit_depth
        How many bits of 16-bit pictures the camera uses.
    align
        False says that the pictures are aligned crops, although they look like photographs.
    """

    def __init__(
        self,
        path: PathLike,
        preset: str | None = None,
        input_shape: Sequence[int] | None = None,
        output_name: str | None = None,
        bit_depth: int | None = None,
        align: bool | None = None,
    ) -> None:
        super().__init__(path)
        self.preset = preset
        self.input_shape = input_shape
        self.output_name = output_name
        self.bit_depth = bit_depth
        self.align = align

    def transform(self, X: Iterable[str]) -> np.ndarray:
        """The embeddings of the files, of shape (samples, features)."""
        return self._model().embed(list(X), self._open)

    def identity(self) -> list[Any]:
        graph = self._model()
        return [self._file, graph.preset[:3], graph.shape, graph.output]

    def _open(self, file: str) -> Image.Image:
        with reading():
            image = open_image(file, self.bit_depth)
        graph = self._model()
        if graph.preset.for_faces and self.align is not False and _is_photograph(image, graph.size):
            raise BadExtractor(
                f"{file} is {image.width} x {image.height}, like a whole photograph, and --preset "
                f"{self.preset} is for faces that are aligned and cropped. Crop them as the model "
                "expects; or, if they are such crops, give --no-align."
            )
        return image

    def _load(self) -> _Graph:
        session = _open_session(self._file)
        try:
            if self.align:
                raise InputError("nothing here aligns faces; give it aligned crops.")
            graph = _Graph(session, self.preset, self.input_shape, self.output_name)
            white = expected_white(self._file, graph.input)
            if white not in (None, graph.preset.white):
                raise InputError(
                    f"it scales pixels from 0 to {white} by itself, so --preset {self.preset} "
                    f"would scale them wrongly. Give --preset rgb-0-{white}, or bgr-0-{white} if "
                    "it was trained on BGR."
                )
            return graph
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None


class _Graph:
    """A session, with what goes in and what comes out settled."""

    def __init__(
        self, session: Any, preset: str | None, shape: Sequence[int] | None, output: str | None
    ) -> None:
        inputs = session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _TYPES:
            takes = " and ".join(f"{i.type} of shape {i.shape}" for i in inputs)
            raise InputError(f"it takes {takes}, not one batch of images. {_OTHERWISE}")
        self.session, self.input, self.dtype = session, inputs[0].name, _TYPES[inputs[0].type]
        self.batch, *declared = (n if isinstance(n, int) and n > 0 else 0 for n in inputs[0].shape)
        self.shape = _settled(declared, shape)
        self.channels_first = self.shape[0] in (1, 3)
        self.channels, height, width = np.roll(self.shape, 0 if self.channels_first else 1).tolist()
        self.size = width, height
        self.preset = self._preset(preset)
        self.output = self._output(output)
        self._keep_rows_apart()

    def embed(self, files: list[str], read: Callable[[str], Image.Image]) -> np.ndarray:
        step = self.batch or len(files)
        images = np.zeros((math.ceil(len(files) / step) * step, *self.shape), self.dtype)
        planes = images if self.channels_first else images.transpose(0, 3, 1, 2)
        in_threads(lambda i: self._fill(planes[i], read(files[i])), range(len(files)))
        rows = [self._run(images[start : start + step]) for start in range(0, len(images), step)]
        return np.concatenate(rows)[: len(files)]

    def _fill(self, planes: np.ndarray, image: Image.Image) -> None:
        image = image.convert("L") if self.channels == 1 else image
        pixels = np.atleast_3d(np.asarray(image.resize(self.size, Image.Resampling.BILINEAR)))
        planes[:] = self.preset.scale(pixels.transpose(2, 0, 1))

    def _run(self, images: np.ndarray) -> np.ndarray:
        (output,) = self.session.run([self.output], {self.input: images})
        if len(images) > 1 and output.shape[0] != len(images):
            raise BadExtractor(
                f"The model gives shape {output.shape} for {len(images)} images, not a row for "
                "each. Give --batch-size 1."
            )
        return output.reshape(len(images), -1)

    def _keep_rows_apart(self) -> None:
        """Run one image at a time if an embedding depends on the others in its batch."""
        if self.batch == 1:
            return
        rng, count = np.random.default_rng(0), self.batch or 2
        images = np.zeros((count + 1, *self.shape), self.dtype)
        planes = images if self.channels_first else images.transpose(0, 3, 1, 2)
        for own, top in zip(planes, np.resize([128, 64, 256], count + 1), strict=True):
            coarse = Image.fromarray(rng.integers(top, size=(8, 8, 3), dtype=np.uint8))
            self._fill(own, coarse)
        batches = images[:-1], np.delete(images, 1, axis=0)
        one, other = (self.session.run([self.output], {self.input: b})[0] for b in batches)
        if len(one) == count and not moved(one[0], other[0], _ROUNDING):
            return
        alone = None if self.batch else [self._run(image[None]) for image in images[:2]]
        if alone is None or not moved(alone[0], alone[1], _ROUNDING):
            raise InputError(
                "it mixes the images of a batch, and cannot embed one by itself. Export it in "
                "evaluation mode, with no step that averages over the batch."
            )
        self.batch = 1

    def _preset(self, name: str | None) -> Preset:
        if name not in PRESETS:
            raise InputError(
                "a model does not say how its pixels were scaled, and a wrong guess would give "
                f"wrong figures. Give --preset with one of {', '.join(PRESETS)}."
            )
        preset = PRESETS[name]
        if self.channels == 1 and not preset.suits_grey:
            raise InputError(f"it takes grey images, and --preset {name} is for colours.")
        if self.dtype is np.uint8 and not preset.keeps_bytes:
            raise InputError("it takes bytes, so --preset must be rgb-0-255 or bgr-0-255.")
        return preset

    def _output(self, name: str | None) -> str:
        """Found by running the model, for many declare no shapes, or wrong ones."""
        images = np.ones((self.batch or 1, *self.shape), self.dtype)
        try:
            values = self.session.run(None, {self.input: images})
        except Exception as error:  # onnxruntime's errors have no base of their own.
            raise InputError(f"it fails on shape {self.shape}: {describe(error)}") from None
        outputs = dict(zip((o.name for o in self.session.get_outputs()), values, strict=True))
        vectors = [key for key, value in outputs.items() if _is_embedding(value, len(images))]
        if name in vectors or (name is None and len(vectors) == 1):
            return name or vectors[0]
        if vectors:
            raise InputError(f"name its embedding with --output-name {' or '.join(vectors)}.")
        shapes = ", ".join(f"{key} {getattr(value, 'shape', '')}" for key, value in outputs.items())
        raise InputError(
            f"none of its outputs ({shapes}) is a vector of up to {MAX_FEATURES:,} numbers for "
            f"each image. {_OTHERWISE}"
        )


def _is_photograph(image: Image.Image, size: tuple[int, int]) -> bool:
    """Whether it is far larger than the model's crops, or of clearly another shape."""
    scale = max(image.size) / max(size)
    stretch = image.width / image.height / (size[0] / size[1])
    return scale > 4 or stretch > 1.25 or (scale > 2 and stretch < 0.8)


def _open_session(path: PathLike) -> Any:
    require("onnx")
    # Or else onnxruntime reports its use to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    # onnxruntime ignores this variable, by which Dask and grids keep workers to their share.
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
    # Or else its idle threads would keep the cores from those that read the next images.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    available = onnxruntime.get_available_providers()
    providers = [p for p in ("CUDAExecutionProvider", "CPUExecutionProvider") if p in available]
    try:
        return onnxruntime.InferenceSession(os.fspath(path), options, providers)
    except Exception as error:
        raise InputError(f"{path} is no ONNX model that can be run: {describe(error)}") from None


def _settled(declared: list[int], given: Sequence[int] | None) -> tuple[int, ...]:
    """The shape of one image. The model declares 0 for what it leaves open."""
    shape = tuple(declared if given is None else given)
    takes = f"it takes images of shape {','.join(str(n or '?') for n in declared)}"
    if len(shape) != 3 or not all(
        0 < n <= MAX_SIDE and fixed in (0, n) for fixed, n in zip(declared, shape, strict=True)
    ):
        usual = (224, 224, 3) if declared[2] in (1, 3) else (3, 224, 224)
        example = ",".join(str(fixed or n) for fixed, n in zip(declared, usual, strict=True))
        raise InputError(
            f"{takes}. Give the shape that it was trained on, in that order and with sides of up "
            f"to {MAX_SIDE:,}, as in --input-shape {example}."
        )
    if (shape[0] in (1, 3)) == (shape[2] in (1, 3)):
        raise InputError(
            f"{takes}, and 1 or 3 channels must come either first or last. {_OTHERWISE}"
        )
    return shape


def _is_embedding(output: Any, images: int) -> bool:
    if not isinstance(output, np.ndarray) or output.dtype.kind not in "fiub":
        return False
    features = output.size // images
    sides = [n for n in output.shape if n > 1]
    return 1 < features <= MAX_FEATURES and sides == [n for n in (images, features) if n > 1]
