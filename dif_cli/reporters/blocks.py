"""A report's readable form, for the terminal and the page: headings, paragraphs and tables."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from dif_cli.model.report import Table

Style = Callable[[Any], str]


class Heading(Struct, frozen=True):
    text: str


class Paragraph(Struct, frozen=True):
    text: str
    label: str = ""


class Grid(Struct, frozen=True):
    headers: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    marks: list[str]
    """`B` or `C` for a flagged row, else empty."""


Block = Heading | Paragraph | Grid


def number(pattern: str) -> Style:
    """A format such as `+.2f`, with nothing for NaN and no sign on a rounded zero."""
    spec = f"+z{pattern[1:]}" if pattern.startswith("+") else f"z{pattern}"
    return lambda value: "" if math.isnan(value) else format(float(value), spec)


def p_value(value: float) -> str:
    return "<.001" if value < 0.001 else fraction(3)(value)


def fraction(digits: int, sign: str = "") -> Style:
    """Without the leading zero, as the field prints proportions and correlations."""
    plain = number(f"{sign}.{digits}f")
    return lambda value: plain(value).replace("0.", ".", 1) if abs(value) < 1 else plain(value)


signed, two_places, three_places, whole = (
    number("+.2f"),
    number(".2f"),
    number(".3f"),
    number(",.0f"),
)
percent, one_place = number(".1%"), number(".1f")


def grid(table: Table, columns: Sequence[tuple[str, str, Style]], marks: str = "") -> Grid:
    """The (column, header, style) triples that the table has and that are not wholly empty."""
    shown = [
        (header, style is not str, [style(value) for value in table[name].tolist()])
        for name, header, style in columns
        if name in table
    ]
    shown = [column for column in shown if any(column[2])]
    flags = [
        label[:1] if label[:1] in "BC" else ""
        for label in table.columns.get(marks, [""] * table.size)
    ]
    rows = [list(row) for row in zip(*(cells for *_, cells in shown), strict=True)]
    return Grid([c[0] for c in shown], [c[1] for c in shown], rows, flags)


AGREEMENT: list[tuple[str, str, Style]] = [
    ("sizes", "Sizes", str),
    ("criterion_x", "Criterion x", str),
    ("criterion_y", "Criterion y", str),
    ("correlation", "r", fraction(3)),
    ("same_class", "Same class", percent),
]
