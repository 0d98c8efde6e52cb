"""The paper's mutual information: Gaussian, between principal components."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh

from ..errors import MAX_FEATURES, InputError
from .estimate import Estimate, NotAvailable

COMPONENTS = 100

_SAMPLES_PER_COMPONENT = 1.5
_RANK_TOLERANCE = 1e-11  # Of the largest variance; float32 rounding lies below it.
_CERTAIN = 1e-9  # Of 1 - rho^2.
_FLOOR_DRAWS = 10
_ROWS_AT_ONCE = 2048


class Reduced(NamedTuple):
    """Embeddings as orthonormal principal components, and how many of the rows differ."""

    components: np.ndarray
    distinct_rows: int


def mutual_information(
    embeddings: ArrayLike,
    templates: ArrayLike,
    subjects: ArrayLike | None = None,
    components: int = COMPONENTS,
) -> Estimate:
    """MI in nats between L2-normalised embeddings and their templates, with its floor.

    Each side is reduced to ``components`` principal components, or to its rank, and taken as
    Gaussian. The floor pairs each subject's templates with another subject's embeddings; without
    ``subjects``, each row is a subject. Raises ``NotAvailable`` when there are too few samples,
    or when the templates give part of the embedding exactly, so that MI is unbounded.
    """
    reduced = reduce_embeddings(np.asarray(embeddings), components)
    return mutual_information_of(reduced, np.asarray(templates), subjects, components)


def reduce_embeddings(embeddings: np.ndarray, components: int = COMPONENTS) -> Reduced:
    """The embeddings' half of the work, which all schemes share."""
    _check("embeddings", embeddings)
    lengths = np.sqrt(np.einsum("ij,ij->i", embeddings, embeddings, dtype=float, casting="unsafe"))
    if not lengths.all():
        raise InputError(f"Row {lengths.argmin()} of embeddings is all zeros.")
    distinct = len({hash(row.tobytes()) for row in embeddings})
    width, blocks = _principal_components(embeddings, 1 / lengths, components)
    U = np.empty((len(embeddings), width))
    for rows, block in blocks:
        U[rows] = block
    return Reduced(U, distinct)


def mutual_information_of(
    reduced: Reduced,
    templates: np.ndarray,
    subjects: ArrayLike | None = None,
    components: int = COMPONENTS,
) -> Estimate:
    """:func:`mutual_information` from embeddings that are already reduced."""
    U = reduced.components
    _check("templates", templates)
    owners = np.arange(len(U)) if subjects is None else np.asarray(subjects)
    if len(templates) != len(U) or owners.shape != (len(U),):
        raise InputError("embeddings, templates and subjects must have the same number of rows.")
    width, blocks = _principal_components(templates, np.ones(len(U)), components)
    needed = int(np.ceil(_SAMPLES_PER_COMPONENT * (U.shape[1] + width)))
    if reduced.distinct_rows < max(needed, 2):
        raise NotAvailable(
            f"too few samples: {U.shape[1]} + {width} components need {max(needed, 2)} "
            f"different samples, and there are {reduced.distinct_rows}"
        )
    pairings = [np.arange(len(U)), *_mismatches(owners)]
    correlations = np.zeros((len(pairings), U.shape[1], width))
    for rows, V in blocks:
        for total, partners in zip(correlations, pairings, strict=True):
            met = U[partners[rows]]
            met[partners[rows] < 0] = 0
            total += met.T @ V
    value, *floors = map(_information, correlations)
    if np.isinf(value):
        raise NotAvailable("unbounded: the templates give part of the embedding exactly")
    if not floors or np.isinf(floors).any():
        return Estimate(value, note="too few subjects for a floor")
    return Estimate(value, floor=float(np.mean(floors)))


def _check(name: str, rows: np.ndarray) -> None:
    if rows.ndim != 2 or not rows.size or rows.dtype.kind not in "biuf":
        raise InputError(f"{name} must be numbers of shape (rows, features).")
    if rows.dtype.kind == "f" and not (finite := np.isfinite(rows).all(axis=1)).all():
        raise InputError(f"Row {finite.argmin()} of {name} holds NaN or infinity.")
    if min(rows.shape) > MAX_FEATURES:
        raise NotAvailable(f"too large: {name} have over {MAX_FEATURES:,} rows and columns")


def _principal_components(
    rows: np.ndarray, scales: np.ndarray, count: int
) -> tuple[int, Iterable[tuple[slice, np.ndarray]]]:
    """Orthonormal columns that span the leading components of the scaled, centred rows.

    Gives their number, and their values for a few of the rows at a time.
    """
    n, d = rows.shape
    places = [slice(i, i + _ROWS_AT_ONCE) for i in range(0, n, _ROWS_AT_ONCE)]

    def blocks(mean: np.ndarray | float) -> Iterator[np.ndarray]:
        for own in places:
            block = rows[own] * scales[own, None]
            block -= mean
            yield block

    mean = np.sum([block.sum(axis=0) for block in blocks(0)], axis=0) / n
    if n < d:
        centred = np.vstack(list(blocks(mean)))
        columns = _leading(centred @ centred.T, count, n * (mean @ mean))[1]
        return columns.shape[1], [(slice(n), columns)]
    scatter = np.zeros((d, d))
    for block in blocks(mean):
        scatter += block.T @ block
    variances, axes = _leading(scatter, count, n * (mean @ mean))
    axes = axes / np.sqrt(variances)
    return len(variances), zip(places, (block @ axes for block in blocks(mean)), strict=True)


def _leading(scatter: np.ndarray, count: int, offset: float) -> tuple[np.ndarray, np.ndarray]:
    size = len(scatter)
    values, vectors = eigh(scatter, subset_by_index=(max(size - count, 0), size - 1))
    real = values > _RANK_TOLERANCE * max(values[-1], 1e-3 * offset)
    return values[real], vectors[:, real]


def _information(correlations: np.ndarray) -> float:
    unexplained = 1 - np.linalg.svd(correlations, compute_uv=False) ** 2
    if (unexplained < _CERTAIN).any():
        return np.inf
    return float(abs(np.log(unexplained).sum()) / 2)


def _mismatches(subjects: np.ndarray) -> Iterator[np.ndarray]:
    """Pairings in which each subject, as a whole, meets another of about its size.

    Each gives for every template the row of the embedding that it meets, or -1.
    """
    _, first, inverse, sizes = np.unique(
        subjects, return_index=True, return_inverse=True, return_counts=True
    )
    if len(sizes) < 2:
        return
    by_subject = np.argsort(inverse, kind="stable")
    starts = np.cumsum(sizes) - sizes
    rank = np.empty(len(subjects), int)
    rank[by_subject] = np.arange(len(subjects)) - np.repeat(starts, sizes)
    rng = np.random.default_rng(0)
    for _ in range(_FLOOR_DRAWS):
        order = rng.permutation(np.argsort(first))
        order = order[np.argsort(sizes[order], kind="stable")]
        partner = np.empty_like(order)
        partner[order] = np.roll(order, 1)
        others = partner[inverse]
        rows = np.flatnonzero(rank < sizes[others])
        partners = np.full(len(subjects), -1, np.int32)
        partners[by_subject[starts[others[rows]] + rank[rows]]] = rows
        yield partners
