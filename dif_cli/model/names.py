"""Matching the names that users type to the names in their files, and listing them back."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from dif_cli.model.errors import DifError

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


@lru_cache(maxsize=1 << 15)
def fold(text: str) -> str:
    """The spelling under which texts count as the same: case, spacing and `1.0` aside."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


@lru_cache(maxsize=1 << 15)
def words(name: str) -> tuple[str, ...]:
    """The words of a column name: `StudentID` and `student id` both give (student, id)."""
    return tuple(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


@lru_cache(maxsize=1 << 15)
def squeezed(name: str) -> str:
    """A column name without case or punctuation."""
    return "".join(words(name))


def to_number(text: str) -> float | None:
    """The number that a cell shows, with a decimal point or comma."""
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


def as_text(value: object) -> str:
    """A typed value as a text file would show it."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def quoted(text: str) -> str:
    """Users' text inside a message, cut to a readable length."""
    return printable(f'"{text}"' if len(text) <= 40 else f'"{text[:37]}..."')


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a sentence, cut off after `most`."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def counted(number: int, noun: str) -> str:
    """`1 item`, `2 items`."""
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The closest known name as a question, or the known names if none is close."""
    from difflib import get_close_matches

    spelled = {fold(candidate): candidate for candidate in known}
    close = get_close_matches(fold(name)[:200], spelled, n=1, cutoff=0.5)
    if close:
        return f"Did you mean {quoted(spelled[close[0]])}?"
    return f"Choose from: {listing(spelled.values(), 12)}."


class Names:
    """An ordered list of names that users refer to by name, glob or `first..last`."""

    def __init__(self, names: Sequence[str], noun: str, where: str) -> None:
        self.names, self._noun, self._where = names, noun, where
        self._places = {fold(name): place for place, name in enumerate(names)}

    def get(self, name: str) -> int | None:
        return self._places.get(fold(name))

    def find(self, name: str, setting: str) -> int:
        """The position of `name`, which the user gave under `setting`."""
        place = self.get(name)
        if place is None:
            raise DifError(
                f"{self._where}: no {self._noun} {quoted(name)} (named in {setting}).",
                suggestion(name, self.names),
            )
        return place

    def select(self, patterns: Iterable[str], setting: str) -> list[int]:
        """The positions that the patterns name, in the order given, each once."""
        places = (place for pattern in patterns for place in self._match(pattern, setting))
        return list(dict.fromkeys(places))

    def _match(self, pattern: str, setting: str) -> Sequence[int]:
        if self.get(pattern) is None:
            if "," in pattern:
                return self.select(filter(str.strip, pattern.split(",")), setting)
            if ".." in pattern:
                first, last = sorted(self.find(end, setting) for end in pattern.split("..", 1))
                return range(first, last + 1)
            glob = fold(pattern)
            if matches := [at for name, at in self._places.items() if fnmatchcase(name, glob)]:
                return matches
        return [self.find(pattern, setting)]


@lru_cache(maxsize=1 << 12)
def as_plain_text(text: str) -> str:
    """Users' text for a CSV cell. An apostrophe keeps a spreadsheet from running a formula."""
    text = printable(text)
    return f"'{text}" if text.startswith(tuple("=+-@")) and to_number(text) is None else text


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", " ", text)
