"""The figures of Pomplun, Baron and McHale (1992)."""

import numpy as np
from matplotlib.figure import Figure

from dif_cli.model.report import Row, Table
from dif_cli.reporters.blocks import fraction
from dif_cli.reporters.figures.canvas import BLUE, GRAY, ORANGE, frame


def _sizes(row: Row) -> str:
    return f"{row['n_reference']:,}:{row['n_focal']:,} examinees"


def against(x: Table, y: Table, names: tuple[str, str], line: Row, classes: Table) -> Figure:
    """One set of D-DIF against another, with the equal-deviates line and the class table."""
    mean = "mean " if line["draws"] > 1 else ""
    title = f"{_sizes(line)}; {mean}r = {fraction(3)(line['correlation'])}"
    figure, axes = frame(title, f"D-DIF, {names[0]}", f"D-DIF, {names[1]}", 4.4)
    values = np.array([x["mh_d_dif"], y["mh_d_dif"]])
    edge = 1.1 * np.abs(values[np.isfinite(values)]).max(initial=1.5)
    same = x["ets_class"] == y["ets_class"]
    if np.isfinite(line["slope"]):
        axes.axline(
            (0, line["intercept"]),
            slope=line["slope"],
            color=GRAY,
            linewidth=1,
            label="equal deviates",
        )
    axes.plot(*values[:, same], "o", color=BLUE, markersize=4, fillstyle="none", label="same class")
    axes.plot(*values[:, ~same], "X", color=ORANGE, markersize=6, label="another class")
    axes.set(xlim=(-edge, edge), ylim=(-edge, edge))
    axes.legend(loc="upper left")
    if classes.size:
        _class_table(figure, classes)
    return figure


def _class_table(figure: Figure, classes: Table) -> None:
    """Classes under x across, and under y upwards, as the axes run."""
    names, counts = classes["class_y"][:5], classes["n_items"].reshape(5, 5)
    columns = [["y \\ x", *names[::-1]]]
    columns += [
        [name, *(f"{round(n, 1):g}" if n else "." for n in own[::-1])]
        for name, own in zip(names, counts, strict=True)
    ]
    for place, column in enumerate(columns):
        for row, cell in enumerate(column):
            figure.text(0.64 + 0.064 * place, 0.275 - 0.029 * row, cell, ha="right", size=7)


def by_difficulty(rows: Table) -> Figure:
    """Formula minus rights D-DIF, with difficulty upwards as in the report's Figures 1 to 4."""
    first = next(rows.rows())
    title = f"{_sizes(first)}; r = {fraction(2)(first['correlation'])}"
    difference = f"D-DIF, {first['criterion_formula']} minus {first['criterion_rights']}"
    figure, axes = frame(title, difference, "Difficulty (delta)", 4.4)
    axes.axvline(0, color=GRAY, linewidth=0.6)
    axes.plot(rows["difference"], rows["delta"], "o", color=BLUE, markersize=4, fillstyle="none")
    return figure
