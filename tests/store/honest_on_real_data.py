"""python tests/store/honest_on_real_data.py RUNS FILE...: how often honest enrolments are refused.

In each run, half of the persons are the background of a default store, with a new key. The others
are enrolled in several ways. Their second samples are verified, and then added one at a time.
"""

import logging
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from bob.bio.cancelable import Key, Store
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.protocol import halves, turns
from bob.bio.cancelable.readers import read_embeddings


def count(data, seed, folder, found):
    rng, key = np.random.default_rng(seed), Key.from_seed(seed)
    half = halves(data.persons, seed) == 0
    users = data.take(rng.permutation(np.flatnonzero(~half)))
    turn, fmr = turns(users.subjects), 1e-3 if len(set(data.persons)) > 200 else 0.05
    Store.create(folder / "empty.db", key, data.take(half), fmr=fmr).close()

    def enrolled(way, batches):
        store = Store(shutil.copy(folder / "empty.db", folder / f"{way}.db"))
        for rows in batches:
            enrol(store, way, users.take(rows))
        return store

    def enrol(store, way, some):
        found[way, "tried"] += 1
        try:
            left_out = store.enrol(some, some.subjects, key)
        except InputError:
            found[way, "refused"] += 1
        else:
            found[way, "samples"] += len(some)
            found[way, "left out"] += len(left_out)

    first, names = np.flatnonzero(turn == 0), users.subjects[turn == 0]
    enrolled("all samples at once", [slice(None)]).close()
    enrolled("tens of first samples", np.array_split(first, len(first) // 10)).close()
    enrolled("one first sample", first[:, None]).close()
    enrolled("one user's samples", [users.subjects == name for name in names]).close()
    with enrolled("all first samples", [first]) as store:
        second = users.take((turn == 1) & np.isin(users.subjects, store.subjects()))
        found["verify", "tried"] += len(second)
        found["verify", "refused"] += (~store.verify(second, second.subjects, key).accepted).sum()
        for row in range(len(second)):
            enrol(store, "one second sample", second.take([row]))


if __name__ == "__main__":
    logging.disable()
    for path in sys.argv[2:]:
        data, found = read_embeddings(path), Counter()
        for seed in range(int(sys.argv[1])):
            with tempfile.TemporaryDirectory() as folder:
                count(data, seed, Path(folder), found)
        for way in dict.fromkeys(way for way, _ in found):
            left = found[way, "left out"] / max(found[way, "samples"], 1)
            print(
                f"{data.name}, {way}: {found[way, 'refused']} of {found[way, 'tried']:,} refused; "
                f"{left:.2%} of the other samples left out",
                flush=True,
            )
