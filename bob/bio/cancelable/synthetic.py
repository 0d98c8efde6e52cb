"""Seeded synthetic populations, for trying the package without any biometric data."""

from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from .embeddings import Embeddings
from .errors import InputError
from .paper.published import SIZES


class Recipe(NamedTuple):
    """How to make a population."""

    sizes: list[int]  # Samples of each subject.
    features: int
    knee: float  # The variance of component k falls as 1 / (1 + (k / knee)^2).
    noise: float  # A typical sample's distance from its subject, relative to the subject's.
    paired: int = 0  # Persons who contribute two subjects, as a left and a right eye do.
    rectified: bool = False
    others: bool = False  # Other persons than the same recipe gives without this.


RECIPES = {
    "synthetic-small": Recipe([6] * 120, 128, 25, 0.75),
    "synthetic-background": Recipe([6] * 120, 128, 25, 0.75, others=True),
    "synthetic-face": Recipe([192] * 50 + [110] * 100, 512, 60, 0.69),
    "synthetic-voice": Recipe([192] * 50 + [110] * 100, 192, 25, 1.19),
    "synthetic-vein": Recipe([6] * SIZES["sdumla"].subjects, 1024, 40, 0.83),
    "synthetic-iris": Recipe(
        [6] * SIZES["casia-thousand"].subjects, 1920, 40, 1.13, paired=218, rectified=True
    ),
}
"""All but the first two have the sizes of the paper's data, and about its unprotected EERs."""

_QUALITY_SPREAD = 0.25
_COMMON_MEAN = 0.25


def population(name: str = "synthetic-small") -> Embeddings:
    """One of the populations in ``RECIPES``; always the same one for a name.

    >>> population().vectors.shape
    (720, 128)
    """
    if name not in RECIPES:
        raise InputError(f"There is no population {name!r}; choose from {', '.join(RECIPES)}.")
    return generate(name, RECIPES[name])


def generate(name: str, recipe: Recipe, seed: int = 0) -> Embeddings:
    """Gaussian subjects with a decaying spectrum, and samples of uneven quality around them."""
    rng = np.random.RandomState(seed)  # Its output is frozen, unlike that of newer generators.
    d, owners = recipe.features, np.repeat(np.arange(len(recipe.sizes)), recipe.sizes)
    deviations = (1 + (np.arange(d) / recipe.knee) ** 2) ** -0.5
    centres, common = rng.normal(size=(len(recipe.sizes), d)), _COMMON_MEAN * rng.normal(size=d)
    noise = recipe.noise * rng.lognormal(0, _QUALITY_SPREAD, (len(owners), 1))
    order, signs = rng.permutation(d), rng.choice([-1, 1], d)
    if recipe.others:
        rng = np.random.RandomState([seed, 1])
        centres = rng.normal(size=centres.shape)
    centres += common
    X = np.empty((len(owners), d), np.float32)
    for start in range(0, len(X), 2048):
        rows = slice(start, start + 2048)
        latent = centres[owners[rows]] + noise[rows] * rng.normal(size=X[rows].shape)
        # A cosine transform of shuffled components spreads each one over all features.
        X[rows] = dct((latent * deviations)[:, order], norm="ortho") * signs
    persons = np.where(owners < 2 * recipe.paired, owners // 2 * 2, owners)
    pattern = "b%05d" if recipe.others else "s%05d"
    subjects, people = (np.char.mod(pattern, labels) for labels in (owners, persons))
    vectors = X.clip(0) if recipe.rectified else X
    return Embeddings.create(name, vectors, subjects, persons=people, source="synthetic")
