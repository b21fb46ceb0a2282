"""A report for the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from typing import IO

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from dif_cli.model.names import printable
from dif_cli.model.report import Note, Report
from dif_cli.reporters.blocks import Block, Grid, Heading, Paragraph

_STYLES = {"B": "yellow", "C": "bold red", "": ""}
_WIDEST = 110


def results(report: Report, source: str = "") -> Iterable[Block]:
    """The command's own view of its tables, for one source or for all."""
    blocks: Iterable[Block] = import_module(f"dif_cli.reporters.views.{report.command}").view(
        report, source
    )
    return blocks


def note_blocks(notes: Sequence[Note]) -> Iterator[Paragraph]:
    """Notes of one kind share their label."""
    for kind in ("read", "assumed", "left out", "rule", "caution"):
        for place, text in enumerate(note.text for note in notes if note.kind == kind):
            yield Paragraph(text, kind.capitalize() if kind == "caution" or not place else " ")


def report_blocks(report: Report) -> Iterator[Block]:
    """Each source's audit trail and results. Cautions are left to `notes_text`."""
    for source in dict.fromkeys(note.source for note in report.notes):
        yield Heading(source)
        yield from note_blocks(
            [n for n in report.notes if n.source == source and n.kind != "caution"]
        )
        yield from results(report, source)


def notes_blocks(notes: Sequence[Note], name_sources: bool) -> Iterator[Block]:
    for source in dict.fromkeys(note.source for note in notes):
        yield from [Heading(source)] * name_sources
        yield from note_blocks([note for note in notes if note.source == source])


def cautions(report: Report) -> Iterator[Block]:
    several = len({note.source for note in report.notes}) > 1
    return notes_blocks([note for note in report.notes if note.kind == "caution"], several)


def as_text(report: Report) -> str:
    """The whole report, without color."""
    return draw([*report_blocks(report), *cautions(report)], None)


def draw(blocks: Iterable[Block], stream: IO[str] | None) -> str:
    """The blocks as text, as wide and as colored as suits the stream."""
    console = Console(file=stream, force_terminal=None if stream else False, force_jupyter=False)
    if not console.is_terminal and stream is None:
        console.width = 80
    console.width = min(console.width, _WIDEST)
    with console.capture() as captured:
        previous: Block | None = None
        for block in blocks:
            if previous and (isinstance(block, Heading | Grid) or isinstance(previous, Grid)):
                console.line()
            console.print(_renderable(block))
            previous = block
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def _text(text: str, style: str = "") -> Text:
    """Text objects are never read as markup, so `[red]x` stays as it is."""
    return Text(printable(text), style)


def _renderable(block: Block) -> RenderableType:
    if isinstance(block, Heading):
        return _text(block.text, "bold")
    if isinstance(block, Paragraph):
        if not block.label:
            return _text(block.text)
        table = Table.grid()
        table.add_column(width=10, style="yellow" if block.label == "Caution" else "dim")
        table.add_column(overflow="fold")
        table.add_row(block.label, _text(block.text))
        return table
    table = Table(box=None, pad_edge=False, header_style="underline")
    for header, numeric in zip(block.headers, block.numeric, strict=True):
        table.add_column(_text(header), justify="right" if numeric else "left", overflow="fold")
    for row, mark in zip(block.rows, block.marks, strict=True):
        table.add_row(*map(_text, row), style=_STYLES[mark])
    return table
