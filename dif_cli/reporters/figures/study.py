"""A simulation's results against sample size."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from dif_cli.model.report import Table
from dif_cli.reporters.figures.canvas import SERIES, frame, short


def by_sample_size(series: Mapping[str, Table], column: str, title: str) -> Figure:
    """A line for each series that has values, with bars of two Monte Carlo standard errors.

    Sizes are in order of nR nF / n, which is what precision depends on.
    """
    styles = dict(zip(series, SERIES, strict=False))
    series = {name: rows for name, rows in series.items() if np.isfinite(rows[column]).any()}
    sizes = {
        size
        for rows in series.values()
        for size in zip(rows["n_reference"], rows["n_focal"], strict=True)
    }
    ordered = sorted(sizes, key=lambda size: size[0] * size[1] / sum(size))
    legend = 0.17 * len(series)
    figure, axes = frame(title, "", "", 3.2 + legend, bottom=0.85 + legend)
    for name, rows in series.items():
        color, marker, dash = styles[name]
        x = np.array(
            [ordered.index(size) for size in zip(rows["n_reference"], rows["n_focal"], strict=True)]
        )
        order, error = np.argsort(x), rows["mean_mcse" if column == "bias" else f"{column}_mcse"]
        axes.errorbar(
            x[order],
            rows[column][order],
            2 * np.nan_to_num(error[order]),
            color=color,
            marker=marker,
            linestyle=dash,
            markersize=4,
            linewidth=1.1,
            label=short(name, 66),
        )
    axes.set_xticks(
        range(len(ordered)), [f"{r}:{f}" for r, f in ordered], rotation=35, ha="right", size=8
    )
    if column.endswith("rate"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(bottom=0)
    axes.grid(axis="y", color="#E5E7EB")
    figure.legend(
        loc="lower left",
        title="Sizes are reference:focal. Bars are 2 Monte Carlo SE.",
        alignment="left",
        title_fontsize=8,
        labelspacing=0.35,
    )
    return figure
