"""Stored templates stay valid only while these pass. Never regenerate vectors.json."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from reference import from_the_manual

from bob.bio.cancelable import Key
from bob.bio.cancelable.schemes.catalogue import one_variant

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text())
SECRET = bytes.fromhex(VECTORS["key"])
X = np.array([VECTORS["embedding"]])


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["scheme"])
def test_frozen_vectors(case):
    expected = list(bytes.fromhex(case["template"]))
    scheme = one_variant(case["scheme"]).cls(Key(SECRET), **case["settings"])
    for rows in (1, 5, 30, 200):
        labels = None if case["key_id"] is None else [case["key_id"]] * rows
        assert scheme.transform(X.repeat(rows, axis=0), labels).tolist() == [expected] * rows
    again = from_the_manual(case["scheme"], case["settings"], SECRET, case["key_id"], X)
    assert again.tolist() == [expected]


def test_defaults_are_frozen_too():
    for case in VECTORS["cases"][:6]:
        template = one_variant(case["scheme"]).build(Key(SECRET)).transform(X)
        assert template.tobytes().hex() == case["template"]


def test_a_seeded_key():
    assert Key.from_seed(7) == Key(hashlib.sha256(b"bob.bio.cancelable/seed/7").digest())


def test_on_a_generic_processor(tmp_path):
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    scoring = Path(__file__).parents[1] / "metrics" / "test_scoring.py"
    tests = [__file__, str(scoring), "-k", "frozen or equal_symbols or bloom_distance"]
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *tests], env=os.environ | settings, check=True
    )
