"""The figures that the paper prints for its four data sets. None of them is measured here."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

PAPER = "Otroshi Shahreza et al., Benchmarking of Cancelable Biometrics for Deep Templates"

#: What the paper calls its schemes.
TITLES = {
    "biohash": "BioHash",
    "mlp-hash": "MLP-Hash",
    "bloom-filter": "Bloom filters",
    "iom-grp": "IoM-GRP",
    "iom-urp": "IoM-URP",
    "rand-hash": "Rand-Hash",
}

#: Table I: subjects, mated pairs, non-mated pairs and EER in percent.
DATASETS = {
    "cancelable-mobio-face": ("150", "1,516,300", "22,952", "0.02"),
    "cancelable-mobio-voice": ("150", "1,516,300", "22,952", "6.64"),
    "sdumla": ("318", "9,540", "100,806", "0.32"),
    "casia-thousand": ("457", "13,710", "207,956", "2.05"),
}


class Size(NamedTuple):
    """The size of an experiment; pairs are unordered."""

    subjects: int
    samples: int
    mated: int
    non_mated: int


#: What the paper's protocol gives on a complete copy of each data set.
SIZES = {
    "cancelable-mobio-face": Size(150, 20_600, 1_516_300, 11_175),
    "cancelable-mobio-voice": Size(150, 20_600, 1_516_300, 11_175),
    "sdumla": Size(318, 1_908, 4_770, 50_403),
    "casia-thousand": Size(457, 2_742, 6_855, 103_978),
}

_MOBIO = "The published non-mated count is 152 x 151, which 150 subjects cannot give."
_ORDERED = "The paper counts each pair in both orders, and this table once."
COUNT_NOTES = {
    "cancelable-mobio-face": _MOBIO,
    "cancelable-mobio-voice": _MOBIO,
    "sdumla": _ORDERED,
    "casia-thousand": f"{_ORDERED} Its selection of 457 eyes cannot be recovered.",
}

_CAVEATS = {
    ("cancelable-mobio-face", "bloom-filter", "stolen", "fnmr_at_fmr_1e-3"): (
        "The published row is impossible: its FNMR falls as the FMR tightens."
    ),
    ("cancelable-mobio-face", "mlp-hash", "stolen", "fnmr_at_fmr_1e-2"): (
        "The published row is impossible: its FNMR at FMR 1% exceeds an EER that is below 1%."
    ),
    ("cancelable-mobio-voice", "unprotected", "normal", "eer"): (
        "The paper gives this EER as 6.64 in its Table I and as 6.4 in its Table II."
    ),
}


def printed(source: str, scheme: str, scenario: str, metric: str) -> str:
    """A figure of Tables II to IV as it is printed, rates in percent; empty if there is none."""
    return _rows().get((source, scheme), {}).get(f"{scenario} {metric}", "")


def caveat(source: str, scheme: str, scenario: str, metric: str) -> str:
    """What is wrong with a published figure, if anything is known to be."""
    return _CAVEATS.get((source, scheme, scenario, metric), "")


@cache
def _rows() -> dict[tuple[str, str], dict[str, str]]:
    lines = (files(__package__) / "published.csv").read_text("utf-8").splitlines()
    return {(row["source"], row["scheme"]): row for row in csv.DictReader(lines)}
