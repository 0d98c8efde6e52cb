"""A fitted scheme's state as plain arrays, and a JSON tree that says where each belongs.

Restoring calls nothing that a file names. It only sets the attributes of scikit-learn estimators
and torch modules, of classes that those libraries or the scheme's own file define.
"""

import json
import sys
from collections import OrderedDict
from importlib import import_module
from types import FunctionType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from .._runtime.fingerprint import fingerprint
from ..errors import InputError
from ..schemes import Scheme

_TREE = "tree"
_NOT_LEARNED = ("n_features_in_", "_wants_key_ids")
_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, OrderedDict)}
_LIBRARIES = ("sklearn.", "torch.nn.")


def state_of(scheme: Scheme) -> dict[str, np.ndarray]:
    """The attributes in which a scheme differs from a new one with the same parameters."""
    new, given = vars(clone(scheme)), {*scheme.get_params(deep=False), *_NOT_LEARNED}
    encoder, tree = _Encoder(scheme), {}
    for name, value in sorted(vars(scheme).items()):
        # A network that __init__ makes starts from other weights each time, so it is kept.
        if name in given or (name in new and fingerprint(new[name]) == fingerprint(value)):
            continue
        try:
            tree[name] = encoder.node(value)
        except TypeError as error:
            raise InputError(
                f"{scheme.name} cannot be stored: its attribute {name} holds a {error}. Let fit() "
                "keep arrays, numbers, scikit-learn estimators or torch modules."
            ) from None
    return encoder.arrays | {_TREE: np.array(json.dumps(tree))}


def restore_state(scheme: Scheme, state: dict[str, np.ndarray]) -> Scheme:
    """Give the scheme the attributes of :func:`state_of`."""
    try:
        for name, node in json.loads(str(state.get(_TREE, "{}"))).items():
            scheme.__dict__[name] = _value(node, state, scheme)
    except (ImportError, KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(
            f"The stored state of {scheme.name} is damaged, or is not of this scheme."
        ) from error
    return scheme


class _Encoder:
    def __init__(self, scheme: Scheme) -> None:
        self._scheme = scheme
        self.arrays: dict[str, np.ndarray] = {}

    def node(self, value: Any) -> Any:
        kind, torch = type(value), sys.modules.get("torch")
        if value is None or kind in (bool, int, float, str):
            return value
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return ["scalar" if isinstance(value, np.generic) else "array", self._kept(value)]
        if torch is not None and isinstance(value, torch.Tensor):
            tag = "parameter" if isinstance(value, torch.nn.Parameter) else "tensor"
            return [tag, self._kept(value.detach().cpu().numpy())]
        if kind in _SEQUENCES.values():
            return [kind.__name__, [self.node(item) for item in value]]
        if kind in _MAPPINGS.values():
            return [kind.__name__, [[self.node(k), self.node(v)] for k, v in value.items()]]
        module = kind.__module__ if kind.__module__.startswith(_LIBRARIES) else ""
        if _model_class(module, kind.__name__, self._scheme) is None:
            raise TypeError(kind.__name__)
        return ["model", module, kind.__name__, self.node(vars(value))]

    def _kept(self, array: np.ndarray | np.generic) -> str:
        name = str(len(self.arrays))
        self.arrays[name] = np.asarray(array)
        return name


def _value(node: Any, arrays: dict[str, np.ndarray], scheme: Scheme) -> Any:
    if not isinstance(node, list):
        return node
    tag, *content = node
    if tag in _SEQUENCES:
        return _SEQUENCES[tag](_value(item, arrays, scheme) for item in content[0])
    if tag in _MAPPINGS:
        return _MAPPINGS[tag]([_value(x, arrays, scheme) for x in pair] for pair in content[0])
    if tag == "model":
        model = object.__new__(_model_class(content[0], content[1], scheme))
        vars(model).update(_value(content[2], arrays, scheme))
        return model
    array = arrays[content[0]]
    if tag in ("tensor", "parameter"):
        torch = import_module("torch")
        tensor = torch.from_numpy(array.copy())
        return tensor if tag == "tensor" else torch.nn.Parameter(tensor, requires_grad=False)
    return array[()] if tag == "scalar" else array


def _model_class(module: str, name: str, scheme: Scheme) -> Any:
    """An estimator's or a network's class, from a library's module or the scheme's file."""
    if module.startswith(_LIBRARIES) and "__" not in module:
        spaces = [vars(import_module(module))]
    else:
        methods = (value for cls in type(scheme).__mro__ for value in vars(cls).values())
        spaces = [method.__globals__ for method in methods if isinstance(method, FunctionType)]
    torch = sys.modules.get("torch")
    models = (BaseEstimator, *([torch.nn.Module] if torch else []))
    found = (space.get(name) for space in spaces)
    return next((cls for cls in found if isinstance(cls, type) and issubclass(cls, models)), None)
