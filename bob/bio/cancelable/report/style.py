"""How figures look: one colour and marker for each scheme, and a grid of panels."""

import io
import math
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..results import family, scheme_order
from .view import printable, scheme_title

WIDTH = 7.2
"""In inches: the two columns of a journal page."""

_RC = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "grid.color": "#e3e3e3",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3. Each further face costs time to embed.
    "mathtext.default": "regular",
    "savefig.dpi": 200,
}

# Okabe and Ito's colours, then Tol's, both chosen for colour-blind readers.
_FAMILIES = {
    "unprotected": ("#000000", ""),
    "biohash": ("#0072B2", "o"),
    "mlp-hash": ("#E69F00", "s"),
    "bloom-filter": ("#009E73", "^"),
    "iom-grp": ("#D55E00", "D"),
    "iom-urp": ("#CC79A7", "v"),
    "rand-hash": ("#56B4E9", "P"),
    "key-only": ("#777777", "x"),
    "reversible": ("#777777", "+"),
}
_SPARE = (("#332288", "*"), ("#882255", "X"), ("#999933", "<"), ("#44AA99", ">"), ("#661100", "p"))
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
_FILLS = ("full", "none", "left", "right", "top", "bottom")
_MORE_MARKERS = "Hdh8"

Looks = dict[str, dict[str, Any]]


def looks(schemes: Iterable[str]) -> Looks:
    """Line properties for each scheme. Variants share a colour, and differ in their dashes."""
    found: Looks = {}
    families, spare = dict(_FAMILIES), cycle(_SPARE)
    for scheme in sorted(set(schemes), key=scheme_order):
        if family(scheme) not in families:
            families[family(scheme)] = next(spare)
        colour, marker = families[family(scheme)]
        variant = sum(family(other) == family(scheme) for other in found)
        turn, place = divmod(variant, len(_DASHES))
        found[scheme] = {
            "color": colour,
            "marker": _MORE_MARKERS[turn % len(_MORE_MARKERS)] if turn else marker,
            "linestyle": _DASHES[place],
            "fillstyle": _FILLS[place],
        }
    return found


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this, so that the user's matplotlibrc changes nothing."""
    with matplotlib.style.context(["default", _RC]):
        yield


def label(text: str, width: int = 100, lines: int = 2) -> str:
    """Text for a figure: wrapped, and only in characters that the font has."""
    plain = printable(text, lambda c: c.isprintable() and ord(c) in _glyphs())
    return textwrap.fill(plain, width, max_lines=lines, placeholder="...")


def scheme_handles(schemes: Iterable[str], look: Looks, **changes: Any) -> list[Line2D]:
    return [Line2D([], [], label=scheme_title(s), **(look[s] | changes)) for s in schemes]


@dataclass(frozen=True)
class Grid:
    """The size of a panel with its labels, and the room that those take, in inches."""

    columns: int
    height: float
    left: float = 0.55
    below: float = 0.45
    above: float = 0.25

    def draw(self, title: str, panels: int, legend: list[Any]) -> tuple[Figure, list[Axes]]:
        """A figure with a title above the panels and a legend below.

        The layout is fixed, because Matplotlib's automatic ones draw everything twice.
        """
        labels = [label(handle.get_label(), 110, 1) for handle in legend]
        across = min(4, 122 // (max(map(len, labels), default=0) + 9))
        foot = 0.17 * math.ceil(len(labels) / across) + 0.1
        height = 0.3 + math.ceil(panels / self.columns) * self.height + foot
        figure = Figure(figsize=(WIDTH, height))
        top = 1 - 0.08 / height
        figure.text(0.5, top, label(title, 90, 1), ha="center", va="top", size=10)
        figure.legend(legend, labels, loc="lower center", ncols=across, handlelength=2.6)
        return figure, [figure.add_axes(self._box(i, height)) for i in range(panels)]

    def _box(self, panel: int, height: float) -> tuple[float, float, float, float]:
        row, column = divmod(panel, self.columns)
        width = (WIDTH - 0.15) / self.columns
        bottom = height - 0.3 - (row + 1) * self.height + self.below
        return (
            (column * width + self.left) / WIDTH,
            bottom / height,
            (width - self.left) / WIDTH,
            (self.height - self.below - self.above) / height,
        )


def rendered(figure: Figure, kind: str) -> bytes:
    """The figure as a file of that kind, with no date in it."""
    file = io.BytesIO()
    metadata = {"CreationDate": None} if kind == "pdf" else None
    figure.savefig(file, format=kind, metadata=metadata)
    return file.getvalue()


@cache
def _glyphs() -> set[int]:
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    return set(font.get_charmap())
