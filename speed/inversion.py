"""Inversion, beside the solver of Paik et al. (BMVC 2023) written in torch.

The solver starts from the back-projection, and descends on the inequalities that its guess
violates. Both sides start from the key and the templates. What either does once for a population is
not timed: choosing the solver's step size, and learning our prior.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product

import numpy as np
import torch

from bob.bio.cancelable import BioHash, IoMGRP, Key
from bob.bio.cancelable.attacks import Adversary, Leak
from bob.bio.cancelable.schemes import Scheme
from bob.bio.cancelable.schemes.inputs import unit_rows
from bob.bio.cancelable.synthetic import RECIPES, generate

from .timing import Row, best

_SIZES = [(128, 1), (128, 100), (512, 1), (512, 100), (512, 500), (1920, 100)]
_OTHERS = 1000
_RATES = (0.1, 0.3, 0.6)
_MAX_STEPS = 100
_NEAR = 0.005
_TUNING_ROWS = 8


def measure() -> list[Row]:
    """Inversion to the same cosine, beside the published solver in torch.

    The solver stops by its own rule, when nothing is violated. In the "early" rows it is stopped as
    soon as it is near its last cosine, which takes the true embeddings.
    """
    cases = product((BioHash, IoMGRP), _SIZES)
    return [row for kind, size in cases for row in _rows(kind(Key.from_seed(0)), *size)]


def _rows(scheme: Scheme, d: int, rows: int) -> Iterator[Row]:
    recipe = RECIPES["synthetic-face"]._replace(sizes=[1] * (rows + _OTHERS), features=d)
    data = generate("synthetic", recipe)
    X, adversary = unit_rows(data.vectors[:rows]), Adversary(scheme, data.take(slice(rows, None)))
    templates = scheme.transform(X)
    for label, (rate, steps) in _tuned(scheme, X[:_TUNING_ROWS]).items():
        peer = partial(_solved, scheme, templates, d, rate, steps)
        target = _cosine(peer(), X)
        ours = _quickest(partial(adversary.invert, [Leak(templates)]), X, target)
        cosines = f"cosine {_cosine(ours(), X):.3f} against {target:.3f}"
        yield f"{scheme.name}, {rows} of {d}{label}: {cosines}", best(ours), best(peer)


def _cosine(guesses: np.ndarray, X: np.ndarray) -> float:
    return float((guesses * X).sum(axis=1).mean())


def _quickest(invert: Callable[..., np.ndarray], X: np.ndarray, target: float) -> Callable:
    attacks = [partial(invert, "back_projection")]
    attacks += [partial(invert, "posterior", rounds) for rounds in range(1, _MAX_STEPS)]
    return next(attack for attack in attacks if _cosine(attack(), X) >= target - 1e-5)


def _tuned(scheme: Scheme, X: np.ndarray) -> dict[str, tuple[float, int]]:
    """For each way to stop, the step size that needs the fewest steps, and a limit on them."""
    start = partial(descent, scheme, scheme.transform(X), X.shape[1])
    curves = {rate: [_cosine(x, X) for x in islice(start(rate), _MAX_STEPS)] for rate in _RATES}
    quickest = min(curves, key=lambda rate: len(curves[rate]))
    near = curves[quickest][-1] - _NEAR
    steps, rate = min(
        (step, rate) for rate in curves for step, value in enumerate(curves[rate]) if value >= near
    )
    return {"": (quickest, _MAX_STEPS)} | ({", early": (rate, steps)} if steps else {})


def _solved(scheme: Scheme, templates: np.ndarray, d: int, rate: float, steps: int) -> np.ndarray:
    *_, last = islice(descent(scheme, templates, d, rate), steps + 1)
    return last


def descent(scheme: Scheme, templates: np.ndarray, d: int, rate: float) -> Iterator[np.ndarray]:
    """The solver's guess at each step, until it violates nothing."""
    parameters, symbols = scheme.parameters(d), torch.from_numpy(templates)
    if isinstance(scheme, BioHash):
        matrix, pull = torch.from_numpy(parameters[0].matrix), _pull_of_bits
        start = 2 * symbols.float() - 1
    else:
        matrix, pull = torch.from_numpy(parameters.matrix), _pull_of_indices
        start = torch.nn.functional.one_hot(symbols.long(), scheme.projections).flatten(1).float()
        start -= start.mean()
    x = start @ matrix.T
    scale = rate / x.norm(dim=1, keepdim=True)
    while True:
        x = torch.nn.functional.normalize(x)
        yield x.numpy()
        weights = pull(x @ matrix, symbols)
        if not weights.any():
            return
        x = x + scale * (weights @ matrix.T)


def _pull_of_bits(values: torch.Tensor, bits: torch.Tensor) -> torch.Tensor:
    """Minus the gradient of the violations' sum, at the projections."""
    return bits.float() - (values > values.mean(dim=1, keepdim=True)).float()


def _pull_of_indices(values: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    """The same, where the stored index must beat every other choice."""
    values, winners = values.view(*indices.shape, -1), indices.long()[..., None]
    violated = (values > values.gather(2, winners)).float()
    return (-violated).scatter_(2, winners, violated.sum(dim=2, keepdim=True)).flatten(1)
