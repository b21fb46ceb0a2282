"""A column that holds one character for each item, as a column for each item."""

from collections.abc import Sequence

import numpy as np

from dif_cli.loaders.sheet import Column, Sheet
from dif_cli.model import limits

_CHARACTERS = [chr(code) for code in range(256)]


def split_response_string(sheet: Sheet, name: str, items: Sequence[str] = ()) -> Sheet:
    """Name the new columns `items`, or i01, i02, ... if those are not one for each position."""
    column = sheet.column(name, "response_string")
    strings = column.raw_labels()
    length = _common_length(sheet, column, strings)
    limits.check_size(len(sheet.rows), length, sheet.name)
    # A character outside Latin-1 becomes "?", which scoring then refuses.
    text = b"".join(s[:length].ljust(length).encode("latin-1", "replace") for s in strings)
    positions = np.frombuffer(text, np.uint8).reshape(len(strings), length)[column.codes].T.copy()
    if len(items) != length:
        items = [f"i{place:0{max(len(str(length)), 2)}}" for place in range(1, length + 1)]
    split = [Column.using(*pair, _CHARACTERS.copy) for pair in zip(items, positions, strict=True)]
    return sheet.replaced([*(c for c in sheet.columns if c is not column), *split], sheet.rows)


def _common_length(sheet: Sheet, column: Column, strings: Sequence[str]) -> int:
    """The test's length. A shorter string is whole only where blanks are written as spaces."""
    lengths = np.array([len(string.rstrip()) for string in strings])[column.codes]
    spaced = any(" " in string.rstrip() for string in strings)
    tally = np.bincount(lengths, minlength=2)[1:]
    # With trailing blanks trimmed, the full length is the longest that is not a rarity.
    length = 1 + int(np.flatnonzero(tally >= tally.max() / 20)[-1] if spaced else tally.argmax())
    padded = np.array([len(string) >= length for string in strings])[column.codes]
    wrong = (lengths > length) | ~(padded | spaced | (lengths == 0))
    sheet.refuse(
        column,
        wrong,
        f"expected {length} characters as in the other rows",
        "Mend or remove the row. A spreadsheet drops leading zeros unless the cells are text.",
    )
    return length
