"""A study's summary: for each condition, the flags, then the estimates."""

from collections.abc import Iterator

import numpy as np

from dif_cli.model.report import Report, Row, Table
from dif_cli.reporters import blocks as b
from dif_cli.reporters.blocks import Block, Heading, Paragraph, Style
from dif_cli.reporters.views.common import Part, condition_title, parts, with_sizes

_FLAGS: list[tuple[str, str, Style]] = [
    ("flags_per_test", "Flags", b.one_place),
    ("hit_rate", "Hits", b.percent),
    ("false_flag_rate", "False", b.percent),
]
_ESTIMATES: list[tuple[str, str, Style]] = [
    ("mean", "Mean", b.three_places),
    ("sd", "SD", b.three_places),
    ("bias", "Bias", b.number("+.3f")),
    ("rank_correlation", "Rank r", b.fraction(2)),
]
_ONLY_IN_FILES = ("mh_d_dif_se",)
_NOT_IN_A_GRID = ("mh_odds_ratio", "mh_p", "std_p_dif", "rmwsd", "rmwsd_corrected", "liu_agresti")


def view(report: Report, source: str) -> Iterator[Block]:
    own = report.main.take(report.main["study"] == source)
    brief = len(own.split([name for name in own.columns if "." in name or name in report.keys])) > 2
    if brief:
        yield Paragraph(
            "for a grid, classes, D-DIF and further methods; -o has every statistic", "Shown"
        )
    for part in parts(report, source):
        varied = [name for name in part["summary"].columns if name.startswith("analysis.")]
        for values, summary in part["summary"].split(varied).items():
            labels = part.labels | dict(zip(varied, values, strict=True))
            yield Heading(condition_title(labels))
            yield from _condition(summary.take(_shown(summary, brief)), labels, part["power"])
        yield from _agreement(part)


def _shown(summary: Table, brief: bool) -> list[int]:
    hidden = _ONLY_IN_FILES + _NOT_IN_A_GRID * brief
    return [row for row, name in enumerate(summary["statistic"]) if name not in hidden]


def _condition(summary: Table, labels: Row, power: Table) -> Iterator[Block]:
    first = next(summary.rows())
    yield Paragraph(
        f"{first['replications']:,} replications under {first['criterion']}; "
        f"{first['n_biased']} truly biased. Sizes are reference:focal."
    )
    rows = with_sizes(Table.stack([_class_c(summary), summary]))

    rows = Table.stack(_first_named(own) for own in rows.split(["statistic"]).values())
    yield b.grid(
        rows, [("statistic", "Statistic", str), ("sizes", "Sizes", str), *_FLAGS, *_ESTIMATES]
    )
    errors = summary["false_flag_rate_mcse"], summary["hit_rate_mcse"]
    if (worst := np.nan_to_num(errors).max()) > 0:
        yield Paragraph(
            f"the rates' Monte Carlo standard errors are at most {worst:.1%}", "Precision"
        )
    d_dif = summary.take(summary["statistic"] == "mh_d_dif")
    lost = d_dif["n_undefined"].sum(), d_dif["n_infinite"].sum()
    if any(lost) and d_dif.size:
        text = (
            f"{lost[0]:,} undefined and {lost[1]:,} infinite D-DIF estimates are not in the means"
        )
        yield Paragraph(text, "Undefined")
    yield from _power(power, labels)


def _class_c(summary: Table) -> Table:
    """The C rule as a statistic of its own."""
    classes = summary.take(summary["statistic"] == "ets_class")
    rates = {name: classes[f"c_{name}"] for name in ("hit_rate", "false_flag_rate")}
    return Table(
        {"statistic": "ets_class C", **{n: classes[n] for n in ("n_reference", "n_focal")}, **rates}
    )


def _first_named(rows: Table) -> Table:
    name = rows["statistic"][0]
    name += " B, C" if name.endswith("_class") else ""
    return Table(rows.columns | {"statistic": [name] + [""] * (rows.size - 1)})


def _power(power: Table, labels: Row) -> Iterator[Block]:
    for row in power.rows():
        if row["statistic"] == "ets_class" and all(
            row[k] == v for k, v in labels.items() if k in row
        ):
            sizes, rate = f"{row['n_reference']}:{row['n_focal']}", f"{row['hit_rate']:.0%}"
            verdict = (
                f"first at {sizes} ({rate})"
                if row["reached"]
                else f"at no size tried ({rate} at {sizes})"
            )
            yield Paragraph(
                f"class {row['flag_rule']} finds {row['target']:.0%} of biased items {verdict}",
                "Power",
            )


def _agreement(part: Part) -> Iterator[Block]:
    if part["agreement"].size:
        varied: list[tuple[str, str, Style]] = [
            (name, name.rsplit(".", 1)[-1], str)
            for name in part["agreement"].columns
            if name.startswith("analysis.")
        ]
        yield Heading(f"Agreement of D-DIF between criteria; {condition_title(part.labels)}")
        yield b.grid(
            with_sizes(part["agreement"]),
            [*varied, *b.AGREEMENT, ("se_ratio", "SE y/x", b.two_places)],
        )
