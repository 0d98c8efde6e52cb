"""How the files beside this one were made: by running it here, under release 1.0.0.

They stand for what users have stored, so they are never made again. All data is synthetic.
"""

import shutil
from pathlib import Path

import numpy as np

from bob.bio.cancelable.embeddings import Embeddings
from bob.bio.cancelable.script.main import cancelable

SCHEMES = {
    "biohash": "biohash",
    "mlp-hash": "mlp-hash",
    "bloom-filter": "bloom-filter",
    "iom-grp": "iom-grp",
    "iom-urp": "iom-urp",
    "rand-hash": "rand-hash",
    "own": "my_scheme.py:length=32",
}
SCENARIOS = ("normal", "stolen", "per-sample")


def run(words):
    cancelable(words.split(), standalone_mode=False)


def save(name, subjects, each, seed):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0.3, 1, (len(subjects), 32)).repeat(each, axis=0)
    vectors = centres + rng.normal(0, 0.5, centres.shape)
    Embeddings.create(name, vectors, np.repeat(subjects, each), source="synthetic").save(name)


if __name__ == "__main__":
    # Numbers, spaces and accents, spelt as they are, select the keys.
    save("embeddings.npz", ["ann", "007", "2.0", "Zoe\u0301 B"], 2, seed=0)
    save("background.npz", [f"other{i}" for i in range(12)], 3, seed=1)
    run("keygen key.json")
    protect = "protect embeddings.npz -k key.json"
    for name, scheme in SCHEMES.items():
        for scenario in SCENARIOS:
            run(f"{protect} -s {scheme} --scenario {scenario} -o templates/{name}-{scenario}.npz")
    run(f"{protect} -s biohash:centre=true --background background.npz -o templates/centred.npz")
    run("compare templates/biohash-stolen.npz templates/biohash-stolen.npz -o scores.csv")
    run("benchmark background.npz -s biohash --scenario stolen --no-attacks -o results")
    # Only what `report` reads is kept, for its size.
    for folder in ("parts", "figures", "tables"):
        shutil.rmtree(f"results/{folder}")
    for file in ("report.html", ".report-files"):
        Path("results", file).unlink()
