"""A table as CSV, unrounded."""

import csv
import io

import numpy as np

from dif_cli.model.arrays import Array
from dif_cli.model.names import as_plain_text
from dif_cli.model.report import Report, Table


def render(report: Report) -> bytes:
    return table_text(report.main).encode()


def table_text(table: Table) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(as_plain_text, table.columns))
    writer.writerows(zip(*map(_cells, table.columns.values()), strict=True))
    return text.getvalue()


def _cells(column: Array) -> list[object]:
    if column.dtype == object:
        return [as_plain_text(cell) if isinstance(cell, str) else cell for cell in column]
    cells: list[object] = column.tolist()
    for row in np.flatnonzero(column != column):
        cells[row] = ""
    return cells
