"""How often the intervals hold the truth, on synthetic populations. Run it to print the table.

A subject is a Gaussian point, and a sample adds Gaussian noise, whose size is the same for all
subjects (alike) or log-normal (unlike). Non-mated cosines then have a known beta distribution.
"""

import sys
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.stats import beta

from bob.bio.cancelable.comparators import Cosine
from bob.bio.cancelable.metrics import estimate_rates
from bob.bio.cancelable.protocol import Pairs
from bob.bio.cancelable.scoring import tally

FEATURES, SAMPLES, NOISE = 32, 4, 0.85
SPREADS = {"alike": 0, "unlike": 0.3}


def draw(rng, subjects, spread, samples=SAMPLES):
    """Shape (subjects, samples, features)."""
    noise = NOISE * rng.lognormal(0, spread, (subjects, 1, 1))
    shape = subjects, samples, FEATURES
    return rng.normal(size=(subjects, 1, FEATURES)) + noise * rng.normal(size=shape)


def true_rates(spread, subjects=1_000_000):
    rng, mated = np.random.default_rng(0), []
    for _ in range(subjects // 50_000):
        X = draw(rng, 50_000, spread, 2)
        mated.append((X[:, 0] * X[:, 1]).sum(axis=1) / np.linalg.norm(X, axis=2).prod(axis=1))
    scores = (np.concatenate(mated) + 1) / 2
    non_mated = beta((FEATURES - 1) / 2, (FEATURES - 1) / 2)

    def fnmr(fmr):
        return np.mean(scores < non_mated.isf(fmr))

    eer = brentq(lambda fmr: fnmr(fmr) - fmr, 1e-6, 0.5)
    return {"eer": eer, "fnmr_at_fmr_1e-2": fnmr(1e-2), "fnmr_at_fmr_1e-3": fnmr(1e-3)}


def coverage(truth, subjects, spread, kind, runs):
    """For each figure that the pairs resolve, the share of intervals that hold the truth."""
    rng = np.random.default_rng([subjects, int(10 * spread), len(kind)])
    pairs, held = Pairs(np.repeat(np.arange(subjects), SAMPLES), kind=kind), {}
    for _ in range(runs):
        X = draw(rng, subjects, spread).reshape(-1, FEATURES)
        for metric, found in estimate_rates(tally(Cosine(), X, X, pairs)).items():
            if found.value is not None:
                held.setdefault(metric, []).append(found.low <= truth[metric] <= found.high)
    return {metric: np.mean(outcomes) for metric, outcomes in held.items()}


def main(runs=500):
    truths = {quality: true_rates(spread) for quality, spread in SPREADS.items()}
    print("true rates:", truths)
    for subjects, kind, quality in product((40, 150, 300), ("paper", "all"), SPREADS):
        shares = coverage(truths[quality], subjects, SPREADS[quality], kind, runs)
        cells = "  ".join(f"{metric} {share:.1%}" for metric, share in shares.items())
        print(f"{subjects:4} {kind:6} {quality:7} {cells}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
