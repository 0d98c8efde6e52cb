"""python tests/store/promise_on_real_data.py FILE...: the FMR that stores keep, for every scheme.

Half of the persons are the background. The others enrol their first samples, and each of their
samples claims to be every other subject.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from bob.bio.cancelable import Key, Store
from bob.bio.cancelable.protocol import halves, turns
from bob.bio.cancelable.readers import read_embeddings
from bob.bio.cancelable.schemes import BUILT_IN
from bob.bio.cancelable.store import DEFAULT_SCHEME


def rates(data, word, keys, seed, samples):
    half, key = halves(data.persons, seed) == 0, Key.from_seed(seed)
    users = data.take(~half)
    turn = turns(users.subjects)
    enrolled, probes = users.take(turn < samples), users.take(turn == samples)
    with tempfile.TemporaryDirectory() as folder:
        store = Store.create(Path(folder, "s.db"), key, data.take(half), word, 1e-3, keys)
        store.enrol(enrolled.vectors, enrolled.subjects, key)
        names = np.array(store.subjects())
        claims, rows = names.repeat(len(probes)), np.tile(np.arange(len(probes)), len(names))
        accepted = store.verify(probes.vectors[rows], claims, key).accepted
    mated = claims == probes.subjects[rows]
    return accepted[~mated].mean(), 1 - accepted[mated].mean(), store.calibration.fnmr()


if __name__ == "__main__":
    for path in sys.argv[1:]:
        data = read_embeddings(path)
        for word in (DEFAULT_SCHEME, *(cls.name for cls in BUILT_IN)):
            slow = word == "fuzzy-commitment"
            runs = [("shared", 2 if slow else 10, 1), ("subject", 1, 1), ("shared", 3, 3)]
            for keys, repeats, samples in runs:
                found = np.array([rates(data, word, keys, s, samples) for s in range(repeats)])
                fmr, fnmr, expected = found.mean(axis=0)
                print(
                    f"{data.name} {word}, {repeats} x --keys {keys}, {samples} sample(s): FMR "
                    f"{fmr:.1e} (worst {found[:, 0].max():.1e}), FNMR {fnmr:.1%} ({expected:.1%})",
                    flush=True,
                )
