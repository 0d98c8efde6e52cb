"""Scoring bit templates, beside faiss."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import faiss
import numpy as np

from bob.bio.cancelable import BioHash, Key
from bob.bio.cancelable.metrics.recognition import ErrorRates
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.scoring import tally
from bob.bio.cancelable.synthetic import Recipe, generate

from .protection import FEATURES
from .timing import Row, best

_SCHEME = BioHash(Key.generate())
_FAISS_ROWS = 128


def compare() -> Iterator[Row]:
    """`compare`, beside faiss `hammings`; both pack their bits."""
    for d, (m, n) in product(
        FEATURES, [(1, 1), (100, 100), (1, 20_000), (10, 20_000), (2000, 20_000)]
    ):
        bits = np.random.default_rng(0).integers(0, 2, (m + n, d), np.uint8)
        a, b = bits[:m], bits[m:]
        assert np.allclose(_SCHEME.compare(a[:9], b), 1 - _packed_hammings(a[:9], b) / d)
        ours, peer = (best(partial(f, a, b)) for f in (_SCHEME.compare, _packed_hammings))
        yield f"{m} x {n} of {d} bits", ours, peer


def eer() -> Iterator[Row]:
    """Templates to EER over all pairs, beside faiss and `bincount` on the upper triangle."""
    for d, n in product(FEATURES, (100, 2000, 20_000)):
        data = generate("", Recipe([10] * (n // 10), d, 40, 1.0))
        arguments = _SCHEME.transform(data.vectors), np.arange(n) // 10
        assert np.array_equal(_our_eer(*arguments)[1], _faiss_eer(*arguments)[1])
        ours, peer = (best(partial(f, *arguments)) for f in (_our_eer, _faiss_eer))
        yield f"{n} of {d} bits", ours, peer


def _pack(bits: np.ndarray) -> np.ndarray:
    octets = np.packbits(bits, axis=1)
    missing = -octets.shape[1] % 8  # faiss takes whole 64-bit words.
    return np.pad(octets, [(0, 0), (0, missing)]) if missing else octets


def _hammings(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    out = np.empty((len(a), len(b)), np.int32)
    pointer = faiss.swig_ptr
    faiss.hammings(pointer(a), pointer(b), len(a), len(b), a.shape[1], pointer(out))
    return out


def _packed_hammings(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _hammings(_pack(a), _pack(b))


def _our_eer(bits: np.ndarray, subjects: np.ndarray) -> tuple[float, np.ndarray]:
    pairs = Pairs(subjects, kind="all")
    found = tally(_SCHEME.comparator, bits, bits, pairs, groups=1)
    return ErrorRates(found.counts).eer(), found.non_mated[0, ::-1] // 2


def _faiss_eer(bits: np.ndarray, subjects: np.ndarray) -> tuple[float, np.ndarray]:
    """The EER and the non-mated counts, for subjects of under `_FAISS_ROWS` rows, in order."""
    codes, levels = _pack(bits), bits.shape[1] + 1
    everyone, mated = np.zeros((2, levels), int)
    for top in range(0, len(codes), _FAISS_ROWS):
        distances = _hammings(codes[top : top + _FAISS_ROWS], codes[top:])
        everyone += np.bincount(distances.ravel(), minlength=levels)
        everyone -= np.bincount(distances[np.tril_indices(len(distances))], minlength=levels)
        near = subjects[top : top + 2 * _FAISS_ROWS]
        same = np.triu(near[: len(distances), None] == near, 1)
        mated += np.bincount(distances[:, : len(near)][same], minlength=levels)
    fmr = np.cumsum(everyone - mated) / (everyone - mated).sum()
    fnmr = 1 - np.cumsum(mated) / mated.sum()
    closest = np.argmin(abs(fmr - fnmr))
    return (fmr[closest] + fnmr[closest]) / 2, everyone - mated
