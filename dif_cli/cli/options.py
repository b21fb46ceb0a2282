"""The options that commands share."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, TypeVar

from typer import Argument, Option

from dif_cli.specs.flags import FLAGS, Section

Command = TypeVar("Command", bound=Callable[..., None])
READING: tuple[Section, ...] = ("Groups", "Items and scoring", "File")
_OUTPUT = "Output"


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class FigureFormat(StrEnum):
    svg = "svg"
    png = "png"


class Severity(StrEnum):
    B = "B"
    C = "C"


DataFiles = Annotated[
    list[str] | None,
    Argument(
        metavar="DATA...",
        help="Response files, a row an examinee; - is standard input.",
        show_default=False,
    ),
]
SpecFiles = Annotated[
    list[str], Argument(metavar="SPEC...", help="Simulation specs (YAML).", show_default=False)
]
Config = Annotated[
    str | None, Option("--config", "-c", metavar="SPEC", help="A YAML spec. Flags override it.")
]
Outputs = Annotated[
    list[str] | None,
    Option(
        "--output",
        "-o",
        metavar="PATH",
        rich_help_panel=_OUTPUT,
        help="Write .csv, .json, .xlsx, .html, or FOLDER/. Repeatable.",
    ),
]
Printed = Annotated[
    Format | None,
    Option(
        "--format",
        metavar="FORMAT",
        rich_help_panel=_OUTPUT,
        help="Print a table (default), csv or json.",
    ),
]
Figures = Annotated[
    FigureFormat,
    Option(metavar="FORMAT", rich_help_panel=_OUTPUT, help="A folder's figures: svg or png."),
]
Quiet = Annotated[
    bool,
    Option(
        "--quiet",
        "-q",
        rich_help_panel=_OUTPUT,
        help="Print only errors, and what --format asks for.",
    ),
]


def with_flags(*sections: Section) -> Callable[[Command], Command]:
    """Give a command the flags of these sections, in place of its `**flags`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        added = [
            inspect.Parameter(
                flag.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=Option(
                    None,
                    f"--{flag.name.replace('_', '-')}",
                    metavar=flag.metavar,
                    help=flag.help,
                    rich_help_panel=section,
                ),
                annotation=list[str] | None if flag.repeat else str | None,
            )
            for section in sections
            for flag in FLAGS
            if flag.section == section
        ]
        command.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        return command

    return decorate
