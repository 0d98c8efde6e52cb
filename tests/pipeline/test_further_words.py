"""The Bob words of the schemes beyond the paper's six."""

from pathlib import Path

import numpy as np
import pytest

from bob.bio.base.score.load import split
from bob.bio.cancelable import Key
from bob.bio.cancelable.schemes.catalogue import one_variant
from bob.bio.cancelable.synthetic import population

DATA = population().take(slice(60))


def pipeline_scores(bob, words):
    DATA.save("few.npz")
    text = "from bob.bio.cancelable.database import EmbeddingDatabase\n"
    Path("db.py").write_text(f"{text}database = EmbeddingDatabase('few.npz')")
    bob(f"bio pipeline simple db.py {words}")
    return split("results/scores-dev.csv", sort=True)


def mated(matrix):
    return matrix[np.triu(DATA.subjects[:, None] == DATA.subjects, 1)]


@pytest.mark.parametrize("word", ["avet", "abh", "imm", "swg", "c-iom"])
def test_a_word_gives_the_schemes_scores(bob, word):
    scheme = one_variant(word).build(Key.from_seed(0))
    templates = scheme.transform(DATA.vectors)
    expected = np.sort(mated(scheme.compare(templates, templates)))
    assert pipeline_scores(bob, f"{word} stolen-token")[1] == pytest.approx(expected)


@pytest.mark.parametrize("scenario", ["", "stolen-token"])
def test_the_commitment_accepts_close_probes(bob, scenario):
    non_mated, scores = pipeline_scores(bob, f"fuzzy-commitment {scenario}")
    unit = DATA.vectors / np.linalg.norm(DATA.vectors, axis=1, keepdims=True)
    cosines = mated(unit @ unit.T)
    assert np.isin(scores, (0, 1)).all() and non_mated.mean() <= (0.1 if scenario else 0)
    assert 0 < (cosines > 0.55).sum() <= scores.sum() <= (cosines > 0.3).sum()
