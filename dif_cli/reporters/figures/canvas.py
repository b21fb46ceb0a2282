"""What all figures share: colors, markers, the frame, and saving."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from msgspec import Struct

from dif_cli.model.names import printable

# Okabe and Ito's palette. Shape or dash always repeats what color says.
BLUE, ORANGE, GREEN, AMBER, GRAY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#6B7280"
SERIES = list(
    zip(
        (BLUE, ORANGE, GREEN, "#000000", "#CC79A7", AMBER, "#56B4E9", GRAY),
        "os^DvPX*",
        ("-", "--", "-.", ":") * 2,
        strict=True,
    )
)
CLASS_STYLES = {"A": (GRAY, "o"), "B": (BLUE, "^"), "C": (ORANGE, "s")}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # an item named $x$ stays text
    "svg.fonttype": "none",
    "svg.hashsalt": "dif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GRAY,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares matplotlib a costly search for one
    "legend.frameon": False,
    "legend.fontsize": 8,
}
WIDTH = 4.6  # inches; legible at a phone's width


class Plot(Struct, frozen=True):
    """A figure yet to be drawn."""

    name: str
    description: str
    draw: Callable[[], Figure]

    def render(self, kind: str) -> bytes:
        content = io.BytesIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            # The viewer's fonts draw an SVG's text; they may well have a glyph that ours lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            undated = {"Date": None, "Creator": None, "Type": None} if kind == "svg" else None
            self.draw().savefig(content, format=kind, dpi=200, metadata=undated)
        return content.getvalue()


def short(text: str, most: int = 22) -> str:
    """Users' text, cut to fit."""
    text = printable(str(text))
    return text if len(text) <= most else f"{text[: most - 1]}\N{HORIZONTAL ELLIPSIS}"


def frame(
    title: str, x: str, y: str, height: float = 3.3, left: float = 0.62, bottom: float = 0.5
) -> tuple[Figure, Axes]:
    """One pair of axes, with margins in inches: automatic layout would double the drawing time."""
    figure = Figure((WIDTH, height))
    box = (left / WIDTH, bottom / height, 1 - (left + 0.15) / WIDTH, 1 - (bottom + 0.32) / height)
    axes = figure.add_axes(box)
    figure.text(0.02, 1 - 0.18 / height, short(title, 62), size=10, weight="bold")
    figure.text(box[0] + box[2] / 2, 0.08 / height, x, ha="center")
    figure.text(0.02, box[1] + box[3] / 2, y, va="center", rotation=90)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_label_coords(0, 0)  # unused, and otherwise placed by measuring every tick
    return figure, axes
