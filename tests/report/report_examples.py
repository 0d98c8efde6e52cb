"""Made-up results whose right presentation is known."""

from dataclasses import replace

import numpy as np
from scipy.stats import norm

from bob.bio.cancelable.results import Curve, DatasetInfo, Figure, Results, SchemeInfo, family


def empty(name="faces", source="", digest="abc", non_mated=48_205):
    info = DatasetInfo(name, source, 1866, 128, 311, 4665, non_mated, digest)
    run = {"command": f"bob bio cancelable benchmark {name}", "seed": 0, "datasets": [name]}
    return Results(datasets=[info], runs=[run | {"versions": {"numpy": "1.26.4"}}])


def add(results, scheme, scenario, metric, value, floor=None, note="", width=0.004, group=""):
    interval = (None, None) if None in (value, width) else (value - width, value + width)
    if interval[0] is not None and "_minus_" not in metric:
        interval = max(interval[0], 0), interval[1]
    dataset = results.datasets[0].name
    figure = Figure(dataset, scheme, scenario, metric, value, *interval, floor, note, group)
    results.figures.append(figure)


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
        add(results, scheme, "stolen", "inversion_assessed", 1, note="learned", width=None)
        add(results, scheme, "per-sample", "linkage_assessed", 1, note="learned", width=None)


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


def change(results, scheme, metric, **changes):
    results.figures = [
        replace(f, **changes) if (f.scheme, f.metric) == (scheme, metric) else f
        for f in results.figures
    ]


def add_paired(results, width=0.004):
    """Each scheme's difference from the best and from the baseline, as the benchmark gives them."""
    eers = {
        f.scheme: f.value
        for f in results.figures
        if (f.scenario, f.metric) == ("stolen", "eer") and f.value is not None
        if f.scheme not in ("key-only", "reversible")
    }
    for scheme, eer in eers.items():
        add(results, scheme, "stolen", "eer_minus_best", eer - min(eers.values()), width=width)
        add(results, scheme, "stolen", "eer_minus_baseline", eer - 0.0123, width=width)


def add_deciding(results, secret, fnmr, fmr, guess, bound=False):
    scheme, dataset = f"fuzzy-commitment:secret_bits={secret}", results.datasets[0].name
    facts = {"title": "Fuzzy commitment", "decides": True, "secret_bits": secret}
    given, seconds = {"secret_bits": secret}, {"stolen": 1.2e-4}
    info = SchemeInfo(dataset, scheme, family(scheme), given, 1408, seconds, facts=facts)
    results.schemes.append(info)
    add(results, scheme, "stolen", "eer", None, note="it gives decisions")
    add(results, scheme, "stolen", "fnmr", fnmr)
    add(results, scheme, "stolen", "fmr", fmr, width=fmr / 2)
    note, width = ("at least: no guess opened half", None) if bound else ("", 0.8)
    add(results, scheme, "stolen", "guess_bits", guess, note=note, width=width)
    add(results, scheme, "stolen", "inversion_assessed", 0, note="no attack applies", width=None)


def add_protocols(results, scheme, scenario, eer, groups):
    """Trials, identification, a split and groups. The last group fares worst."""
    figures = {
        "min_dcf_1e-2": 5 * eer,
        "fold_accuracy": 1 - eer,
        "rank_1": 1 - 2 * eer,
        "fnir_at_fpir_1e-2": 6 * eer,
        "threshold_at_eer": 0.61,
        "fmr_at_dev_eer": 1.1 * eer,
        "fnmr_at_dev_eer": 0.9 * eer,
        "fmr_gap": 0.001 * (len(groups) - 1),
        "fnmr_gap": eer * (len(groups) - 1),
    }
    for metric, value in figures.items():
        add(results, scheme, scenario, metric, value)
    if scheme != "unprotected":
        add(results, scheme, scenario, "fmr_gap_minus_baseline", 0.0)
        add(
            results, scheme, scenario, "fnmr_gap_minus_baseline", (eer - 0.0123) * (len(groups) - 1)
        )
    for n, group in enumerate(groups, 1):
        add(results, scheme, scenario, "fmr", 0.001 * n, width=0.0005, group=group)
        add(results, scheme, scenario, "fnmr", eer * n, group=group)
    ranks, fpir = np.arange(1, 51), np.geomspace(1e-3, 1, 40)
    curves = {
        "cmc": {"rank": ranks.tolist(), "rate": (1 - 2 * eer / ranks).tolist()},
        "open_set": {"fpir": fpir.tolist(), "fnir": (2 * eer / fpir**0.24).tolist()},
    }
    dataset = results.datasets[0].name
    results.curves += [Curve(dataset, scheme, scenario, *curve) for curve in curves.items()]


def everything(name="faces", source="", groups=("female", "male")):
    """The typical results, with every option of the benchmark on."""
    results = typical(name, source)
    add_paired(results)
    for f in [f for f in results.figures if f.metric == "eer" and 0 < f.value < 0.5]:
        add_protocols(results, f.scheme, f.scenario, f.value, groups)
    add_deciding(results, 64, 0.028, 1.2e-4, 11.5)
    add_deciding(results, 96, 0.077, 1.3e-5, 16.0, bound=True)
    results.runs[0]["bits"] = 128
    return results
