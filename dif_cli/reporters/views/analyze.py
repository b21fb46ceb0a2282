"""One table for each comparison, flagged items first, and short notes under it."""

from collections.abc import Iterator

import numpy as np

from dif_cli.model.names import counted, listing
from dif_cli.model.report import Report, Row, Table, title_of
from dif_cli.reporters import blocks as b
from dif_cli.reporters.blocks import Block, Grid, Heading, Paragraph, Style
from dif_cli.reporters.views.common import Part, parts

_ROWS_SHOWN = 100
_TESTS = {
    "lr_total_p": ("L", "logistic"),
    "sibtest_p": ("S", "SIBTEST"),
    "sibtest_cross_p": ("X", "crossing SIBTEST"),
    "breslow_day_p": ("B", "Breslow-Day"),
    "exact_p": ("E", "exact"),
    "gmh_p": ("G", "generalized"),
    "omit_p": ("O", "omits"),
    "not_reached_p": ("N", "not reached"),
}
_METHOD_COLUMNS: list[tuple[str, str, Style]] = [
    ("lr_total_p", "LR p", b.p_value),
    ("lr_delta_r2", "LR R2", b.fraction(3)),
    ("sibtest_beta", "SIB", b.fraction(3, "+")),
    ("sibtest_p", "SIB p", b.p_value),
    ("breslow_day_p", "BD p", b.p_value),
    ("exact_p", "Exact p", b.p_value),
    ("gmh_p", "GMH p", b.p_value),
    ("bayes_d_dif", "Bayes D", b.signed),
    ("bayes_prob_a", "P(A)", b.fraction(2)),
    ("distractor", "Option", str),
    ("distractor_std", "Draws", b.fraction(3, "+")),
    ("omit_std", "Omits", b.fraction(3, "+")),
    ("not_reached_std", "Not reached", b.fraction(3, "+")),
]


def view(report: Report, source: str) -> Iterator[Block]:
    alpha = report.specs[0]["classes"]["alpha"]
    for part in parts(report, source):
        items, summary = part["items"], next(part["comparisons"].rows())
        yield Heading(title_of(part.labels))
        yield Paragraph(sizes(summary))
        yield Paragraph(class_summary(summary))
        shown = flagged_first(items)
        if report.main.size > _ROWS_SHOWN:
            shown = shown.take(_ever_flagged(shown))
        shown = shown.take(shown["ets_class"] != "")
        if shown.size:
            yield item_grid(shown, items, alpha)
        yield from notes_under(part, shown)


def sizes(summary: Row) -> str:
    return (
        f"{summary['n_focal']:,} and {summary['n_reference']:,} examinees; "
        f"{summary['n_unmatched']:,} unmatched; effective size {summary['effective_n']:,.0f}."
    )


def class_summary(summary: Row) -> str:
    names = {"n_c_minus": "C-", "n_b_minus": "B-", "n_a": "A", "n_b_plus": "B+", "n_c_plus": "C+"}
    names["n_not_estimable"] = "not estimable"
    return (
        f"Items: {', '.join(f'{summary[n]} {label}' for n, label in names.items() if summary[n])}."
    )


def purification_summary(summary: Row) -> str:
    if summary["purification"] in ("none", "anchor"):
        return "none" + (", as the anchor is fixed" if summary["purification"] == "anchor" else "")
    if not summary["removed"]:
        return "nothing was removed from the matching score"
    removed = listing(summary["removed"].split(", "), 20)
    return f"removed {removed} from the matching score ({counted(summary['passes'], 'pass')})"


def score_effect(summary: Row) -> str:
    return (
        f"together the flagged items move the mean score of {summary['focal']} by "
        f"{summary['flagged_score_effect']:+z.2f} points. Bias that all items share cannot be seen."
    )


def is_flagged(items: Table, column: str = "ets_class") -> np.ndarray:
    return np.array([label[:1] in ("B", "C") for label in items[column]], bool)


def _ever_flagged(items: Table) -> np.ndarray:
    return np.asarray(is_flagged(items) | is_flagged(items, "ets_class_unpurified"))


def flagged_first(items: Table) -> Table:
    """C items, then B items, the largest first; then the rest in test order."""
    size = np.fmax(np.abs(items["mh_d_dif"]), np.abs(items.columns.get("smd_effect", 0)))
    rank = [{"C": 0, "B": 1}.get(label[:1], 2) for label in items["ets_class"]]
    return items.take(np.lexsort((-np.where(is_flagged(items), size, 0), np.array(rank))))


def decided(items: Table, name: str) -> np.ndarray:
    """A p-value as decisions use it: adjusted, where an adjustment was asked for."""
    return items.columns.get(f"{name}_adjusted", items[name])


def _has(items: Table, name: str) -> bool:
    return name in items and any(value == value and value != "" for value in items[name].tolist())


def _is_crowded(items: Table) -> bool:
    return sum(_has(items, name) for name, *_ in _METHOD_COLUMNS) > 3


def item_grid(shown: Table, items: Table, alpha: float) -> Grid:
    """With many methods, letters for the significant ones stand in for their columns."""
    columns = {name: decided(shown, name) for name in shown.columns}
    polytomous = np.array([len(label.rstrip("+-")) == 2 for label in shown["ets_class"]])
    if polytomous.any():
        columns["mh_p"] = np.where(polytomous, columns["mantel_p"], columns["mh_p"])
        columns["std_p_dif"] = shown["smd"]
    columns["smd_effect"] = np.where(polytomous, columns.get("smd_effect", np.nan), np.nan)
    changed = shown["ets_class_unpurified"] != shown["ets_class"]
    columns["ets_class_unpurified"] = np.where(changed, shown["ets_class_unpurified"], "")
    last: list[tuple[str, str, Style]] = [c for c in _METHOD_COLUMNS if _has(items, c[0])]
    if _is_crowded(items):
        marks = [
            np.where(columns[n] < alpha, letter, ".")
            for n, (letter, _) in _TESTS.items()
            if _has(items, n)
        ]
        columns["tests"] = np.array(
            ["".join(row) for row in zip(*marks, strict=True)] or [""] * shown.size
        )
        last = [("tests", "Tests", str)]
    mean = b.two_places if polytomous.any() else b.fraction(2)
    first: list[tuple[str, str, Style]] = [
        ("item", "Item", str),
        ("ets_class", "Class", str),
        ("ets_class_unpurified", "Was", str),
        ("favors", "Favors", str),
        ("mh_d_dif", "D-DIF", b.signed),
        ("mh_d_dif_se", "SE", b.two_places),
        ("smd_effect", "Effect", b.signed),
        ("mh_p", "Adj. p" if "mh_p_adjusted" in shown else "p", b.p_value),
        ("std_p_dif", "SMD" if polytomous.any() else "STD", b.fraction(3, "+")),
    ]
    last = last or [("p_reference", "Ref", mean), ("p_focal", "Focal", mean)]
    return b.grid(Table(columns), first + last, "ets_class")


def notes_under(part: Part, shown: Table) -> Iterator[Block]:
    items, summary = part["items"], next(part["comparisons"].rows())
    hidden = int((items["ets_class"] != "").sum() - (shown["ets_class"] != "").sum())
    if hidden and shown.size:
        yield Paragraph(
            f"{counted(hidden, 'item')} of class A (see -o or --format csv)", "Not shown"
        )
    key = ["Was: the class before purification"] * bool(
        (shown["ets_class_unpurified"] != shown["ets_class"]).any()
    )
    if shown.size and _is_crowded(items):
        letters = (" ".join(test) for name, test in _TESTS.items() if _has(items, name))
        key.append(f"Tests, if significant: {', '.join(letters)}")
    if key:
        yield Paragraph(". ".join(key), "Key")
    yield Paragraph(purification_summary(summary), "Purified")
    if (is_flagged(items) & ~items["pretest"]).any():
        yield Paragraph(score_effect(summary), "Effect")
    for (note,), rows in items.split(["note"]).items():
        if note:
            yield Paragraph(f"{listing(rows['item'])}: {note}", "Note")
    for row in part["bundles"].rows():
        result = f"beta {b.fraction(3, '+')(row['sibtest_beta'])}, p {b.p_value(row['sibtest_p'])}"
        result = (
            "no stratum is large enough"
            if np.isnan(row["sibtest_beta"])
            else f"{result} (positive favors {row['reference']})"
        )
        yield Paragraph(f"{row['bundle']}: SIBTEST {result}", "Bundle")
