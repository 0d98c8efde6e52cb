"""The range of pixels that an ONNX graph scales by itself, as those from MXNet do."""

import os
from typing import Any

import numpy as np

from .._runtime.files import PathLike

_PASSING = ("Identity", "Cast", "Transpose")


def expected_white(path: PathLike, input_name: str) -> int | None:
    """255 or 1, if the graph begins by centring or rescaling pixels that reach up to that."""
    import onnx

    graph = onnx.load(os.fspath(path), format="protobuf", load_external_data=False).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    name, gain, offset = input_name, 1.0, 0.0
    for node in graph.node:  # They are in the order in which they run.
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = node.attribute[0].t
        if name not in node.input:
            continue
        if node.op_type not in _PASSING:
            others = [_mean(constants.get(given)) for given in node.input if given != name]
            step = None if None in others else _affine(node, node.input[0] == name, others)
            if step is None:
                break
            gain, offset = step[0] * gain, step[0] * offset + step[1]
        name = node.output[0]
    zero = -offset / gain if gain else 0.0
    if 64 <= zero <= 192 or (not offset and 0 < gain < 1 / 64):
        return 255
    return 1 if 0.25 <= zero <= 0.75 or gain > 64 else None


def _affine(node: Any, pixels_first: bool, others: list[Any]) -> tuple[float, float] | None:
    """What a node multiplies the pixels by, and then adds."""
    match node.op_type, others:
        case "Add", [value]:
            return 1, value
        case "Sub", [value] if pixels_first:
            return 1, -value
        case "Mul", [value]:
            return value, 0
        case "Div", [value] if pixels_first and value:
            return 1 / value, 0
        case "BatchNormalization", [_, _, mean, variance] if variance > 0:
            return variance**-0.5, -mean * variance**-0.5
    return None


def _mean(tensor: Any) -> float | None:
    from onnx import external_data_helper, numpy_helper

    if (
        tensor is None
        or external_data_helper.uses_external_data(tensor)
        or np.prod(tensor.dims) > 3
    ):
        return None
    return float(numpy_helper.to_array(tensor).mean())
