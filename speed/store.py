"""A store of users, beside faiss."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import faiss
import numpy as np

from bob.bio.cancelable import BioHash, Key, Store
from bob.bio.cancelable.synthetic import Recipe, generate

from .timing import Row, best, once

_KEY = Key.generate()
_USERS, _BATCH = 1_000_000, 50_000


def search() -> Iterator[Row]:
    """The top 10 of a million 512-bit templates, beside `IndexBinaryFlat`; both protect probes."""
    with tempfile.TemporaryDirectory() as folder:
        store = _new(Path(folder, "s.db"), 128, "biohash:length=512", "shared")
        scheme, index = BioHash(_KEY, 512), faiss.IndexBinaryFlat(512)
        for start in range(0, _USERS, _BATCH):
            X = _rows(_BATCH, 128, start)
            store.enrol(X, np.arange(start, start + _BATCH), _KEY)
            index.add(np.packbits(scheme.transform(X), axis=1))

        def peer(probes: np.ndarray) -> np.ndarray:
            return index.search(np.packbits(scheme.transform(probes), axis=1), 10)[1]

        first = once(partial(store.search, X[:1], _KEY))
        yield "the first search, which reads the file", first, best(partial(peer, X[:1]))
        for n in (1, 100):
            assert (store.search(X[:n], _KEY).subjects[:, 0].astype(int) == peer(X[:n])[:, 0]).all()
            ours = best(partial(store.search, X[:n], _KEY))
            yield f"{n} probe(s)", ours, best(partial(peer, X[:n]))
        ours = best(partial(store.verify, X[:1], [start], _KEY))
        yield "one verification, against 1 ms", ours, 1e-3


def subjects() -> Iterator[Row]:
    """A key for each subject: verification against 1 ms, and search against a shared key."""
    for d in (128, 512):
        with tempfile.TemporaryDirectory() as folder:
            X, stores = _rows(1000, d, 0), []
            for keys in ("subject", "shared"):
                stores.append(_new(Path(folder, keys), d, "biohash:length=2048", keys))
                stores[-1].enrol(X, np.arange(1000), _KEY)
            yield f"verify, {d} features", best(partial(stores[0].verify, X[:1], [0], _KEY)), 1e-3
            for n in (1, 100):
                own, shared = (best(partial(store.search, X[:n], _KEY)) for store in stores)
                yield f"search 1,000 subjects for {n} probe(s), {d} features", own, shared


def enrolment() -> Iterator[Row]:
    """Enrolling ten times the users, against eleven times the time for the few."""
    for keys, few in (("subject", 2000), ("shared", 20_000)):
        small, large = (min(_enrolling(keys, n) for _ in range(3)) for n in (few, 10 * few))
        yield f"{10 * few:,} users, --keys {keys}", large, 11 * small


def _enrolling(keys: str, n: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        store = _new(Path(folder, "s.db"), 128, "biohash:length=512", keys)
        return once(partial(store.enrol, _rows(n, 128, 0), np.arange(n), _KEY))


def _new(path: Path, d: int, scheme: str, keys: str) -> Store:
    background = generate("synthetic", Recipe([2] * 100, d, 40, 0.8))
    return Store.create(path, _KEY, background, scheme, keys=keys)


def _rows(n: int, d: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal((n, d), np.float32)
