"""Trial lists beside batched NumPy, and identification beside faiss."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import faiss
import numpy as np

from bob.bio.cancelable import BioHash, Key
from bob.bio.cancelable._runtime.compute import in_threads, thread_count
from bob.bio.cancelable.comparators import Comparator, Cosine, Sides
from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.protocol.trials import Trials
from bob.bio.cancelable.readers.trials import read_trials
from bob.bio.cancelable.scoring import scored
from bob.bio.cancelable.scoring.gallery import Gallery
from bob.bio.cancelable.synthetic import Recipe, generate

from .timing import Row, best, command

_SCHEME = BioHash(Key.generate())
_SPEAKERS, _UTTERANCES, _TRIALS = 1250, 120, 3_500_000
_BATCH = 1024
_ONES = np.uint8([bin(number).count("1") for number in range(2**16)])

type Listed = tuple[np.ndarray, np.ndarray]


def trials() -> Iterator[Row]:
    """3.5 million trials over 150,000 samples of 512 features, beside batched NumPy."""
    data = _voices()
    bits = _SCHEME.transform(data.vectors)
    with TemporaryDirectory() as folder:
        path = Path(folder, "trials.txt")
        _write_list(path, data.samples.tolist())
        ours, theirs = read_trials(path, data), _plain_reading(path, data)
        reading = best(partial(read_trials, path, data)), best(partial(_plain_reading, path, data))
        yield "reading the list and matching its names", *reading
        for name, comparator, X, peer in [
            ("BioHash", _SCHEME.comparator, bits, _plain_bits),
            ("unprotected", Cosine(), data.vectors, _plain_cosines),
        ]:
            calls = partial(_our_scores, comparator, X, ours), partial(peer, X, theirs)
            assert np.allclose(*(np.sort(call()) for call in calls), atol=1e-5)
            seconds = best(calls[0]), best(calls[1])
            yield f"{name}, scoring", *seconds
            yield f"{name}, reading and scoring", seconds[0] + reading[0], seconds[1] + reading[1]
        data.save(Path(folder, "data.npz"))
        words = "cancelable benchmark data.npz -s biohash --scenario stolen --no-attacks"
        without, own = (
            command(f"{words} {more}", folder) for more in ("-o a", "-o b --trials trials.txt")
        )
        beyond = own[1] - data.vectors.nbytes / 1e9
        yield (
            f"the command, {beyond:.2f} GB beyond the data; beside the paper's pairs",
            own[0],
            without[0],
        )


def identification() -> Iterator[Row]:
    """10,000 probes in a gallery of 100,000 BioHash templates, beside faiss `IndexBinaryFlat`."""
    for d in (128, 512):
        data = generate("", Recipe([2] * 10_000 + [1] * 90_000, d, d / 8, 1.0))
        bits, pairs = _SCHEME.transform(data.vectors), Pairs(data.subjects)
        calls = partial(_our_best, bits, pairs), partial(_faiss_best, bits, pairs)
        assert np.allclose(calls[0](), calls[1]())
        yield f"{d} bits", best(calls[0]), best(calls[1])


def _voices() -> Embeddings:
    """Synthetic, with names like VoxCeleb's."""
    data = generate("", Recipe([_UTTERANCES] * _SPEAKERS, 512, 60, 1.0))
    videos = np.random.default_rng(0).integers(16**11, size=len(data) // 8)
    names = [f"id{s}/{videos[i // 8]:011x}/{i % 8:05}.wav" for i, s in enumerate(data.subjects)]
    return Embeddings.create("", data.vectors, data.subjects, names)


def _write_list(path: Path, names: list[str]) -> None:
    rng = np.random.default_rng(0)
    a, b = np.sort(rng.integers(len(names), size=_TRIALS)), rng.integers(len(names), size=_TRIALS)
    b[::2] = (a - a % _UTTERANCES + b % _UTTERANCES)[::2]
    b = np.where(a == b, b ^ 1, b)  # The speaker's next or previous recording.
    lines = zip(
        (a // _UTTERANCES == b // _UTTERANCES).tolist(), a.tolist(), b.tolist(), strict=True
    )
    with path.open("w") as file:
        file.writelines(f"{mated:d} {names[i]} {names[j]}\n" for mated, i, j in lines)


def _our_scores(comparator: Comparator, X: np.ndarray, listed: Trials) -> np.ndarray:
    def share(i: int) -> list[np.ndarray]:
        own = slice(i, None, n)
        blocks = [*listed.blocks(False, own), *listed.blocks(True, own)]
        return [block.scores for block in scored(Sides(comparator, X, X), blocks)]

    n = thread_count()
    return np.concatenate([scores for own in in_threads(share, range(n)) for scores in own])


def _plain_reading(path: Path, data: Embeddings) -> Listed:
    """It takes only exact names, and checks nothing."""
    row = {name: i for i, name in enumerate(data.samples.tolist())}.__getitem__
    sides: tuple[list[np.ndarray], list[np.ndarray]] = [], []
    with path.open() as file:
        while cells := "".join(file.readlines(2**18)).split():
            for k, side in enumerate(sides, 1):
                side.append(np.fromiter(map(row, cells[k::3]), np.int32))
    return np.concatenate(sides[0]), np.concatenate(sides[1])


def _batched(score: Callable[..., np.ndarray], X: np.ndarray, listed: Listed) -> np.ndarray:
    starts = range(0, len(listed[0]), _BATCH)
    return np.concatenate(
        [score(*(X.take(side[i : i + _BATCH], 0) for side in listed)) for i in starts]
    )


def _plain_bits(bits: np.ndarray, listed: Listed) -> np.ndarray:
    words = np.packbits(bits, axis=1).view(np.uint16)
    return (
        1
        - _batched(lambda a, b: _ONES.take(a ^ b).sum(1, np.uint16), words, listed) / bits.shape[1]
    )


def _plain_cosines(X: np.ndarray, listed: Listed) -> np.ndarray:
    unit = X / np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]
    return (1 + _batched(partial(np.einsum, "ij,ij->i"), unit, listed)) / 2


def _our_best(bits: np.ndarray, pairs: Pairs) -> np.ndarray:
    """Each probe's best score; also its rank and ties, and rank 1 with its interval."""
    gallery = Gallery(pairs)
    search = gallery.search()
    found = search.run(Sides(_SCHEME.comparator, bits[search.entries], bits[search.probes]))
    gallery.searches([found]).rank_1()
    return np.maximum(found.standings.own, found.standings.best_rival)


def _faiss_best(bits: np.ndarray, pairs: Pairs) -> np.ndarray:
    """The two nearest entries: the fewest from which the best rival follows."""
    codes, probes = np.packbits(bits, axis=1), np.setdiff1d(pairs.rows, pairs.rivals)
    index = faiss.IndexBinaryFlat(bits.shape[1])
    index.add(codes[pairs.rivals])
    return 1 - index.search(codes[probes], 2)[0][:, 0] / bits.shape[1]
