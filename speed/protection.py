"""Protecting embeddings through the API."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import count, pairwise, product

import numpy as np
import torch

from bob.bio.cancelable import Key
from bob.bio.cancelable.schemes import PAPER_SCHEMES, Scheme
from tests.reference import binarise, bloom, usual

from .timing import Row, best, once

FEATURES = (128, 500, 512, 1920)
_KEY = Key.generate()
_LABELS = count()


def fresh_keys() -> Iterator[Row]:
    """A fresh key for each row, beside plain NumPy, or torch where that is quicker."""
    for cls, d in product(PAPER_SCHEMES, FEATURES):
        X = _rows(20_000, d)
        peer = best(lambda: usual(cls.name, X[:1], next(_LABELS)))  # noqa: B023
        if cls.name.startswith("iom"):
            peer = min(peer, best(partial(_in_torch, cls.name, torch.from_numpy(X[0]))))
        for n in (1, 100, 20_000):
            yield f"{cls.name} {n} x {d}", best(partial(_fresh, cls(_KEY), X[:n])), n * peer


def one_key() -> Iterator[Row]:
    """A key that was used before, beside the bare float32 products, or else plain NumPy."""
    for cls, d in product(PAPER_SCHEMES, FEATURES):
        scheme, X = cls(_KEY), _rows(20_000, d)
        sizes = {"biohash": [d, d], "mlp-hash": [d, 2 * d, 2 * d, 2 * d, d], "iom-grp": [d, 16 * d]}
        matrices = [_rows(*shape) / d**0.5 for shape in pairwise(sizes.get(cls.name, []))]
        for n in (1, 100, 20_000):
            for _ in range(2):
                scheme.transform(X[:1])
            bare = partial(reduce, np.matmul, matrices, X[:n])
            peer = bare if matrices else partial(_gathers(cls.name, d), X[:n])
            yield f"{cls.name} {n} x {d}", best(partial(scheme.transform, X[:n])), best(peer)


def growth() -> Iterator[Row]:
    """A mean tenth of 100,000 rows of 512 features, beside all of them in one call."""
    X = _rows(100_000, 512)
    biohash = PAPER_SCHEMES[0](_KEY)
    for case, run in (("one key", biohash.transform), ("fresh keys", partial(_fresh, biohash))):
        # Both sides last equally long, so that neither is likelier to find a quiet moment.
        rounds = [[once(partial(run, part)) for part in (*np.split(X, 10), X)] for _ in range(4)]
        tenth, whole = min(np.mean(r[:-1]) for r in rounds), min(r[-1] for r in rounds)
        yield f"biohash, {case}", float(tenth), whole


def _rows(n: int, d: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((n, d), np.float32)


def _fresh(scheme: Scheme, X: np.ndarray) -> None:
    scheme.transform(X, [next(_LABELS) for _ in X])


def _in_torch(name: str, x: torch.Tensor) -> torch.Tensor:
    d = len(x)
    if name == "iom-grp":
        return (torch.randn(d, 16, d) @ x).argmax(dim=1)
    return x[torch.rand(2, d, d).topk(16).indices].prod(dim=0).argmax(dim=1)


def _gathers(name: str, d: int) -> Callable[[np.ndarray], np.ndarray]:
    """Plain NumPy for the schemes that need no product, with the key already drawn."""
    rng = np.random.default_rng(0)
    order, weights = rng.permutation(d), _rows(1, d)
    masks, (a, b) = rng.integers(0, 16, d // 16), rng.integers(0, d, (2, d, 16))
    return {
        "bloom-filter": lambda X: bloom(X, order, masks),
        "iom-urp": lambda X: (X[:, a] * X[:, b]).argmax(axis=2),
        "rand-hash": lambda X: binarise(X[:, order] * weights),
    }[name]
