"""Which of MOBIO's recordings the paper uses."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# Each site's group, and the numbers of its female and its male clients.
_SITES = {
    "but": ("eval", "401-413 415 433", "416-432"),
    "idiap": ("eval", "7 9 10 22 32", "1 2 4 8 11 12 15-17 19 21 23-26 28-31 33 34"),
    "lia": ("train", "502 507-510 515 528 529", "501 503-505 511 512 514 516-524 526 527"),
    "uman": ("dev", "118 122 123 125-131 133", "103 104 106-109 111 112 114-117 119 120"),
    "unis": ("train", "214 218 229 230 232", "202-205 207 208 211 212 215 217 220 222-228 233"),
    "uoulu": ("dev", "302 303 306 307 309 311 320", "301 304 305 308 310 313-315 317 319"),
}

# Every client has twelve mobile sessions, numbered 1 to 12 for all but these.
_SESSIONS = {
    client: sessions
    for sessions, clients in {
        "2-13": "f007 f405 m019 m215",
        "1 3-13": "m203 m225",
        "1 2 4-13": "m204",
        "1-4 6-13": "m222 m226",
        "1-5 7-13": "f232 m112",
        "1-6 8-13": "f126 m103 m106 m116",
        "1-10 12 13": "f022",
        "1-3 6-14": "f229",
        "1-3 9-17": "f218",
        "1-4 6-8 11-15": "m108",
        "1-3 5 6 10 11 13-17": "f118",
    }.items()
    for client in clients.split()
}

# The recordings by type: the first six sessions have 21, and the last six have 11.
_LONG_SESSION = {"f": "12-21", "l": "11", "p": "1-5", "r": "6-10"}
_SHORT_SESSION = {"f": "7-11", "l": "6", "p": "1-5"}


class Recording(NamedTuple):
    """A path without an extension, its client, its site's group, and its purpose."""

    path: str
    client: str
    group: str
    purpose: str


@cache
def recordings() -> list[Recording]:
    """The paper's 20,600 recordings, in the order of their names."""
    return [
        recording
        for site, (group, *by_gender) in _SITES.items()
        for gender, numbers in zip("fm", by_gender, strict=True)
        for number in _expand(numbers)
        for recording in _of_client(site, f"{gender}{number:03}", group)
    ]


def _of_client(site: str, client: str, group: str) -> Iterator[Recording]:
    for position, session in enumerate(_expand(_SESSIONS.get(client, "1-12"))):
        stem = f"{site}/{client}/{session:02}_mobile/{client}_{session:02}"
        for kind, numbers in (_LONG_SESSION if position < 6 else _SHORT_SESSION).items():
            if purpose := _purpose(group, position == 0, kind):
                for number in _expand(numbers):
                    yield Recording(f"{stem}_{kind}{number:02}_i0_0", client, group, purpose)


def _purpose(group: str, first_session: bool, kind: str) -> str | None:
    if group == "train":
        return "train"
    if first_session:
        return "enroll" if kind == "p" else None
    return "probe" if kind in "rf" else None


def _expand(ranges: str) -> Iterator[int]:
    for bounds in (part.split("-") for part in ranges.split()):
        yield from range(int(bounds[0]), int(bounds[-1]) + 1)
