"""What every command does around its work: errors, progress, files, printing, exit status."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from typer import Exit

from dif_cli.cli.options import Delivery, Format
from dif_cli.cli.progress import showing_progress
from dif_cli.model.errors import DifError
from dif_cli.model.names import printable

if TYPE_CHECKING:
    from dif_cli.api import Result
    from dif_cli.model.report import Report

FLAGGED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def say(text: str | bytes, stream: TextIO) -> None:
    """Print, and carry on in silence if the reader, such as `head`, has gone."""
    try:
        stream.buffer.write(
            text if isinstance(text, bytes) else text.encode(stream.encoding, "replace")
        )
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _say_error(message: str) -> None:
    from shutil import get_terminal_size
    from textwrap import fill

    # A log gets each line whole, so that it can be searched.
    width = get_terminal_size().columns if sys.stderr.isatty() else sys.maxsize
    for place, line in enumerate(map(printable, message.split("\n"))):
        lead = "  " if place else "Error: "
        text = fill(
            line, width, initial_indent=lead, subsequent_indent="  ", break_on_hyphens=False
        )
        say(f"{text}\n", sys.stderr)


@contextmanager
def guarded(quiet: bool = False) -> Iterator[None]:
    """Show progress, and end bad input or Ctrl-C with a message rather than a traceback."""
    try:
        with showing_progress(not quiet):
            yield
    except DifError as error:
        _say_error(str(error))
        raise Exit(BAD_INPUT) from None
    except MemoryError:
        _say_error("Out of memory.\nSplit the input, or use a machine with more.")
        raise Exit(BAD_INPUT) from None
    except KeyboardInterrupt:
        say("Interrupted.\n", sys.stderr)
        raise Exit(INTERRUPTED) from None


def deliver(work: Callable[[], "Result"], to: Delivery) -> "Report":
    """Do the work, write its files, then print."""
    from dif_cli.reporters.outputs import check_outputs

    with guarded(to.quiet):
        check_outputs(to.outputs or [])
        result = work()
        if to.outputs:
            result.save(*to.outputs, figures="png" if to.figures == "png" else "svg")
    if to.printed or not to.quiet:
        _print(result.report, to)
    for failure in result.failures:
        _say_error(failure)
    if result.failures:
        raise Exit(BAD_INPUT)
    return result.report


def _print(report: "Report", to: Delivery) -> None:
    from dif_cli.reporters import terminal
    from dif_cli.reporters.outputs import render

    if to.printed in (Format.csv, Format.json):
        say(render(report, f".{to.printed}"), sys.stdout)
        notes = terminal.notes_blocks(report.notes, name_sources=True)
    else:
        say(terminal.draw(terminal.report_blocks(report), sys.stdout), sys.stdout)
        notes = terminal.cautions(report)
    if not to.quiet:
        text = terminal.draw(notes, sys.stderr) + "".join(
            f"Wrote {path}\n" for path in to.outputs or []
        )
        say(text and f"\n{text}", sys.stderr)
