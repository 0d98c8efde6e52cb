"""How figures look: one colour and marker for each scheme, and a grid of panels."""

import io
import math
import textwrap
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.lines import Line2D

from ..measures import measure
from ..results import BASELINE, CONTROLS, PAPER_SCHEMES, Figure, family, scheme_order
from .view import View, printable

WIDTH = 3.5
"""In inches: one column of a journal page."""

_LINE = 76
"""About how many characters of a legend fit across it."""

MAKER = "bob.bio.cancelable"

# Matplotlib ships it, it matches a journal's Times, and it embeds in a third of DejaVu's time.
_FONT = "STIXGeneral"
_RC = {
    "font.family": _FONT,
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e3e3e3",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0,
    "text.parse_math": False,
    "mathtext.default": "regular",
    "pdf.fonttype": 42,  # Publishers refuse Type 3. Each further face costs time to embed.
    "savefig.dpi": 300,
}

# Okabe and Ito's colours, then Tol's, both chosen for colour-blind readers.
_OKABE_ITO = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
_TOL = ("#332288", "#882255", "#999933", "#44AA99", "#661100", "#AA4499", "#117733", "#CC6677")
_FAMILIES = {
    BASELINE: ("#000000", ""),
    **dict(zip(PAPER_SCHEMES, zip(_OKABE_ITO, "os^DvP", strict=True), strict=True)),
    **dict.fromkeys(CONTROLS, ("#777777", "x")),
}
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
_FILLS = ("full", "none", "left", "right", "top", "bottom")
_MORE_MARKERS = "Hdh8"

type Looks = dict[str, dict[str, Any]]


def looks(schemes: Iterable[str]) -> Looks:
    """Line properties for each scheme. Variants share a colour, and differ in their dashes."""
    found: Looks = {}
    families, spare = dict(_FAMILIES), zip(cycle(_TOL), cycle("X<>p*+1"))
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


def label(text: str, width: int = 60, lines: int = 2) -> str:
    """Text for a figure: wrapped, and only in characters that the font has."""
    plain = printable(text, lambda c: c.isprintable() and ord(c) in _glyphs())
    return textwrap.fill(plain, width, max_lines=lines, placeholder="...")


def scheme_handles(view: View, schemes: Iterable[str], look: Looks, **changes: Any) -> list[Line2D]:
    return [Line2D([], [], label=view.name(s), **(look[s] | changes)) for s in schemes]


def bars(figures: Iterable[Figure]) -> tuple[list[float], list[list[float]]]:
    """Values in their unit, and how far their intervals reach below and above them."""
    values, below, above = [], [], []
    for figure in figures:
        scale, value = measure(figure.metric).scale, figure.value or 0.0
        values.append(scale * value)
        below.append(0 if figure.low is None else scale * max(value - figure.low, 0))
        above.append(0 if figure.high is None else scale * max(figure.high - value, 0))
    return values, [below, above]


@dataclass(frozen=True)
class Grid:
    """The size of a panel with its labels, and the room that those take, in inches."""

    columns: int = 1
    height: float = 2.5
    left: float = 0.45
    below: float = 0.36
    above: float = 0.06

    def draw(self, panels: int, legend: list[Any]) -> tuple[Drawing, list[Axes]]:
        """A drawing with a legend below the panels. It has no title: a caption gives that.

        The layout is fixed, because Matplotlib's automatic ones draw everything twice.
        """
        labels = [label(handle.get_label(), 62, 1) for handle in legend]
        across = max(n for n in (1, 2, 3) if n == 1 or _legend_width(labels, n) <= _LINE)
        foot = 0.135 * math.ceil(len(labels) / across) + 0.08
        height = math.ceil(panels / self.columns) * self.height + foot
        drawing = Drawing(figsize=(WIDTH, height))
        drawing.legend(legend, labels, loc="lower center", ncols=across, handlelength=2.4)
        axes = [drawing.add_axes(self._box(i, height)) for i in range(panels)]
        for ax in axes:  # Placing a label by itself measures every tick again.
            box = ax.get_position()
            ax.xaxis.set_label_coords(0.5, -0.18 / (box.height * height))
            ax.yaxis.set_label_coords((0.15 - self.left) / (box.width * WIDTH), 0.5)
        return drawing, axes

    def _box(self, panel: int, height: float) -> tuple[float, float, float, float]:
        row, column = divmod(panel, self.columns)
        width = (WIDTH - 0.1) / self.columns
        bottom = height - (row + 1) * self.height + self.below
        return (
            (column * width + self.left) / WIDTH,
            bottom / height,
            (width - self.left) / WIDTH,
            (self.height - self.below - self.above) / height,
        )


def _legend_width(labels: list[str], across: int) -> int:
    """In characters, of which a line's sample takes about nine."""
    columns = np.array_split([len(text) for text in labels], across)
    return sum(column.max(initial=0) + 9 for column in columns)


def rendered(drawing: Drawing, kind: str) -> bytes:
    """The drawing as a file of that kind, which names its maker and has no date."""
    options: dict[str, dict[str, Any]] = {
        "pdf": {"metadata": {"Creator": MAKER, "CreationDate": None}},
        "svg": {"metadata": {"Creator": MAKER, "Date": None}},
        "png": {"metadata": {"Software": MAKER}, "pil_kwargs": {"compress_type": zlib.Z_RLE}},
    }
    file = io.BytesIO()
    drawing.savefig(file, format=kind, **options[kind])
    return file.getvalue()


@cache
def _glyphs() -> set[int]:
    font = font_manager.get_font(font_manager.findfont(_FONT))
    return set(font.get_charmap())
