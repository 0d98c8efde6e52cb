"""How often the paired interval holds zero for one scheme under unrelated keys.

python tests/metrics/paired_simulation.py FILE...
"""

import sys
from itertools import product

import numpy as np

from bob.bio.cancelable import Key
from bob.bio.cancelable.metrics import difference, measure_rates
from bob.bio.cancelable.metrics.paired import FEWEST_KEYS
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.readers import read_embeddings
from bob.bio.cancelable.schemes import PAPER_SCHEMES
from bob.bio.cancelable.scoring import tally


def runs_of(schemes, data, kind="paper"):
    pairs = Pairs(data.subjects, data.persons, kind)
    templates = ((scheme.comparator, scheme.transform(data.vectors)) for scheme in schemes)
    return [measure_rates(tally(comparator, T, T, pairs)) for comparator, T in templates]


def coverage(runs, metric, repeats=1, draws=1000):
    rng, keys = np.random.default_rng(0), max(repeats, FEWEST_KEYS)
    drawn = ([runs[i] for i in rng.permutation(len(runs))[: 2 * keys]] for _ in range(draws))
    found = (difference(metric, own[:keys], own[keys:], repeats) for own in drawn)
    return np.mean([each.low <= 0 <= each.high for each in found])


def main(paths):
    datasets = [read_embeddings(path) for path in paths]
    for cls in PAPER_SCHEMES:
        shares = {1: [], 5: []}
        for data, kind in product(datasets, ("paper", "all")):
            runs = runs_of((cls(Key.from_seed(1000 + i)) for i in range(60)), data, kind)
            for repeats, own in shares.items():
                own += [100 * coverage(runs, metric, repeats) for metric in runs[0].replicates]
        cells = (f"repeats {r}: {np.mean(s):.1f} ({min(s):.1f})" for r, s in shares.items())
        print(cls.name, *cells, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
