"""Reading and writing tensors, without running code from a file."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from .._runtime.files import atomic
from .._runtime.outputs import Kind, starts_with
from ..errors import InputError

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

type Tensors = dict[str, torch.Tensor]

_NOTES = "bob.bio.cancelable/1"

WEIGHTS = Kind(
    "a weights file",
    starts_with(rb'.{8}\{"__metadata__":\{"' + _NOTES.encode()),
    precious=True,  # Training takes hours, and stored templates are useless without the network.
)


def write(path: Path, tensors: Tensors, notes: dict[str, Any]) -> None:
    """Write a safetensors file with notes in its header. Its owner alone can read it."""
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic(path, private=True) as scratch:
        scratch.write_bytes(save(tensors, {_NOTES: json.dumps(notes)}))


def read(path: Path) -> tuple[Tensors, dict[str, Any]]:
    """The tensors and notes of a file from :func:`write`."""
    try:
        with safe_open(path, "pt") as file:
            notes = dict(json.loads((file.metadata() or {})[_NOTES]))
        return load_file(path), notes
    except SafetensorError, OSError, KeyError, ValueError, TypeError:
        raise InputError(f"{path} is not a whole file from `cancelable train`.") from None


def read_foreign(path: Path) -> Tensors:
    """Someone else's state dict, as ``.safetensors`` or as a PyTorch file of tensors alone."""
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception:  # torch.load raises whatever its parser meets.
        raise InputError(
            f"{path} is neither a .safetensors file nor a PyTorch file of tensors alone."
        ) from None


def fill(model: torch.nn.Module, tensors: Tensors, complaint: str) -> None:
    """Set every weight of the model, so that none keeps its random start."""
    try:
        model.load_state_dict(tensors)
    except RuntimeError:
        raise InputError(f"{complaint}: its tensors have other names or shapes.") from None
