"""How the files beside this one were made: by running it here, under release 2.0.0 on Python 3.11.

They stand for what users have stored, so they are never made again. All data is synthetic.
"""

import shutil
from pathlib import Path

import numpy as np

from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.schemes import BUILT_IN
from bob.bio.cancelable.script.main import cancelable

SCHEMES = {cls.name: cls.name for cls in BUILT_IN} | {"trained": "my_trained.py"}
STORES = {
    "subject": "-s biohash:length=256",
    "shared": "-s biohash:length=256 --keys shared",
    "centred": "-s iom-grp:centre=true",
    "commitment": "-s fuzzy-commitment",
}


def run(words):
    cancelable(words.split(), standalone_mode=False)


def people(subjects, each, seed):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0.1, 1, (len(subjects), 32)).repeat(each, axis=0)
    vectors = centres + rng.normal(0, 0.3, centres.shape)
    return Embeddings.create("", vectors, np.repeat(subjects, each), source="synthetic")


if __name__ == "__main__":
    users = people(["ann", "007", "2.0", "1.10", "gone"], 2, seed=0)
    users.take(slice(0, None, 2)).save("users.npz")
    probes = users.vectors[[1, 3, 5, 7, 9, 3, 5, 7, 9, 1]]  # Each as themselves, then as another.
    Embeddings.create("", probes, np.tile(users.spelt[::2], 2)).save("claims.npz")
    people([f"other{i}" for i in range(64)], 2, seed=1).save("background.npz")
    run("keygen key.json")
    for name, scheme in SCHEMES.items():
        more = "--background background.npz" * (name == "trained")
        run(f"protect users.npz -k key.json -s {scheme} {more} -o templates/{name}.npz")
        more = "-s my_trained.py" * (name == "trained")
        run(f"compare templates/{name}.npz claims.npz -k key.json {more} -o scores/{name}.csv")
    for name, options in STORES.items():
        store = f"stores/{name}.db"
        run(f"enrol {store} users.npz -k key.json --background background.npz --fmr 0.01 {options}")
        run(f"revoke {store} gone")
        run(f"verify {store} claims.npz -k key.json -o stores/{name}.csv")
    run("token stores/subject.db ann -k key.json -o token.json")
    run("benchmark background.npz -s biohash --scenario stolen --no-attacks -o results")
    # Only what `report` reads is kept, for its size.
    for folder in ("parts", "figures", "tables"):
        shutil.rmtree(f"results/{folder}")
    for file in ("report.html", ".report-files"):
        Path("results", file).unlink()
