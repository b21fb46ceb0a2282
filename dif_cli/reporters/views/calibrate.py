"""Each group's ability, and both groups' parameters with the tests of their difference."""

from collections.abc import Iterator

import numpy as np

from dif_cli.model.report import Report, Table, title_of
from dif_cli.reporters import blocks as b
from dif_cli.reporters.blocks import Block, Heading, Paragraph, Style
from dif_cli.reporters.views.common import parts

_GROUPS: list[tuple[str, str, Style]] = [
    ("group", "Group", str),
    ("n", "Examinees", b.whole),
    ("mean", "Mean", b.signed),
    ("sd", "SD", b.two_places),
    ("log_likelihood", "Log-likelihood", b.number(",.2f")),
]
_DIFFERENCES: list[tuple[str, str, Style]] = [
    ("lord_p", "Lord p", b.p_value),
    ("raju_signed", "Area", b.signed),
    ("std_p_dif", "STD", b.fraction(3, "+")),
]


def view(report: Report, source: str) -> Iterator[Block]:
    free = {"1pl": "b", "2pl": "ab", "3pl": "abc"}[report.specs[0]["calibration"]["model"]]
    for part in parts(report, source):
        linked = part["differences"].size > 0
        yield Heading(title_of(part.labels) if linked else "Everyone")
        yield b.grid(part["groups"], _GROUPS)
        endings = {"_reference": " ref", "_focal": " foc"} if linked else {"": "", "_se": " SE"}
        columns: list[tuple[str, str, Style]] = [
            (name + ending, name + title, b.fraction(2) if name == "c" else b.two_places)
            for name in free
            for ending, title in endings.items()
        ]
        table = Table(
            part["parameters"].columns | part["differences" if linked else "estimates"].columns
        )
        table = Table(table.columns | {"mark": np.where(table["note"] != "", "*", "")})
        yield b.grid(table, [("item", "Item", str), *columns, *_DIFFERENCES, ("mark", "", str)])
        if linked:
            yield Paragraph(
                "focal parameters are on the reference scale; "
                "a positive area and a negative STD are against the focal group",
                "Key",
            )
        if any(table["note"]):
            yield Paragraph("* see the cautions", " " if linked else "Key")
    if report.extra_specs:
        yield Paragraph("-o study/ writes a power study: dif simulate study/simulate.yaml", "Next")
