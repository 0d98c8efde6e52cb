"""Made-up results whose right presentation is known."""

import numpy as np
from scipy.stats import norm

from bob.bio.cancelable.results import Curve, DatasetInfo, Figure, Results, SchemeInfo, family


def empty(name="faces", source="", digest="abc", non_mated=48_205):
    info = DatasetInfo(name, source, 1866, 128, 311, 4665, non_mated, digest)
    run = {"command": f"bob bio cancelable benchmark {name}", "seed": 0, "datasets": [name]}
    return Results(datasets=[info], runs=[run | {"versions": {"numpy": "1.26.4"}}])


def add(results, scheme, scenario, metric, value, floor=None, note="", width=0.004):
    interval = (None, None) if value is None else (max(value - width, 0), value + width)
    dataset = results.datasets[0].name
    results.figures.append(Figure(dataset, scheme, scenario, metric, value, *interval, floor, note))


def add_scheme(results, scheme, eer=0.03, d_sys=0.03, nats=80.0, cosine=None, linked=None, **given):
    """Gaussian scores with this stolen-token EER, and attack figures if a cosine is given."""
    dataset = results.datasets[0].name
    seconds = {"normal": 4e-5, "stolen": 2e-6, "per-sample": 2e-4}
    results.schemes.append(SchemeInfo(dataset, scheme, family(scheme), given, 128, seconds))
    for scenario, rate in (("normal", 0.0), ("stolen", eer)):
        add_recognition(results, scheme, scenario, rate)
        add(results, scheme, scenario, "mutual_information", nats if rate else 8.0, 7.0)
    add(results, scheme, "per-sample", "d_sys", d_sys, 0.025)
    add(results, scheme, "per-sample", "maximal_linkability", d_sys, 0.025)
    linkability = scores(0.1) | {"d": np.linspace(0, 0.2, 50).tolist()}
    results.curves.append(Curve(dataset, scheme, "per-sample", "scores", linkability))
    if cosine is not None:
        add(results, scheme, "stolen", "inversion_cosine", cosine, 0.1, "strongest: learned")
        add(results, scheme, "stolen", "inversion_cosine_learned", cosine, 0.1)
        add(results, scheme, "stolen", "inversion_success", float(cosine > 0.6), 0.001)
        add(results, scheme, "per-sample", "d_sys_known_keys", linked or 0.025, 0.025)


def add_recognition(results, scheme, scenario, eer):
    dataset = results.datasets[0].name
    add(results, scheme, scenario, "eer", eer)
    add(results, scheme, scenario, "fnmr_at_fmr_1e-2", min(2 * eer, 0.99))
    add(results, scheme, scenario, "fnmr_at_fmr_1e-3", None, note="too few pairs")
    gap = 2 * norm.isf(eer or 1e-12)
    thresholds = np.linspace(-4, gap + 4, 50)
    det = {"fmr": norm.sf(thresholds).tolist(), "fnmr": norm.cdf(thresholds - gap).tolist()}
    results.curves.append(Curve(dataset, scheme, scenario, "det", det))
    results.curves.append(Curve(dataset, scheme, scenario, "scores", scores(gap)))


def scores(gap):
    x = np.linspace(-4, gap + 4, 50)
    sides = {"non_mated": norm.pdf(x), "mated": norm.pdf(x - gap)}
    return {"score": x.tolist()} | {name: (p / p.sum()).tolist() for name, p in sides.items()}


def typical(name="faces", source=""):
    results = empty(name, source)
    add_recognition(results, "unprotected", "normal", 0.0123)
    add_scheme(results, "biohash", 0.029, nats=89.0, cosine=0.97, linked=0.96, length=128)
    add_scheme(results, "biohash:length=32", 0.08, nats=30.0, cosine=0.45, length=32)
    add_scheme(results, "iom-urp", 0.05, nats=12.0, cosine=0.99, linked=0.9)
    add_scheme(results, "key-only", 0.5, nats=7.1, cosine=0.1)
    add_scheme(results, "reversible", 0.0123, nats=300.0, cosine=1.0, linked=0.98)
    return results
