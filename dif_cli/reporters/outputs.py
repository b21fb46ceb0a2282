"""What `-o PATH` writes."""

import os
import re
from collections.abc import Collection, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from dif_cli.model.errors import DifError
from dif_cli.model.report import Report
from dif_cli.reporters.files import write_files

# Named, not imported: each writer loads its own library. Each module has `render(report)`.
WRITERS = {".csv": "csv_file", ".json": "json_file", ".xlsx": "workbook", ".html": "page"}


def is_folder(path: str) -> bool:
    return path.endswith(("/", os.sep)) or Path(path).is_dir()


def check_outputs(paths: Sequence[str]) -> None:
    """Refuse a path that names no format, before any work is done."""
    for path in paths:
        if not is_folder(path) and Path(path).suffix.lower() not in WRITERS:
            raise DifError(
                f"-o {path}: unknown format.",
                f"End it in {', '.join(WRITERS)}, or in / for a folder.",
            )


def render(report: Report, ending: str) -> bytes:
    content: bytes = import_module(f"dif_cli.reporters.{WRITERS[ending]}").render(report)
    return content


def write_outputs(
    report: Report, paths: Sequence[str], figures: str, specs: Collection[Path]
) -> None:
    check_outputs(paths)
    contents: dict[Path, bytes] = {}
    earlier: list[Path] = []

    for path in paths:
        if is_folder(path):
            contents |= _folder(report, Path(path), figures)
            earlier += _written_before(Path(path), report.command)
        else:
            contents[Path(path)] = render(report, Path(path).suffix.lower())
    stale = set(earlier) - set(contents)
    # A folder's own spec.yaml can be run into that folder again, as nothing changes in it.
    for spec in specs:
        same = (path for path in contents if path.exists() and path.samefile(spec))
        if (twin := next(same, None)) and contents[twin] == spec.read_bytes():
            del contents[twin]
    inputs = [*specs, *map(Path, _paths_read(report))]
    write_files(contents, inputs)
    for old in stale:
        if not any(old.resolve() == read.resolve() for read in inputs):
            old.unlink(missing_ok=True)


def _paths_read(report: Report) -> set[str]:
    """A batch's failed files too."""
    data = {path for spec in report.specs for path in spec.get("data", ())}
    return data | {origin.path for origin in report.inputs}


def _written_before(folder: Path, command: str) -> list[Path]:
    """This command's last files in a folder. Left there, an old figure would pass for a new one."""
    listed = folder / f".{command}-files"
    names = listed.read_text("utf-8", "replace").split() if listed.is_file() else []
    return [folder / name for name in names if re.fullmatch(r"(figures/)?[\w-]+\.\w+", name)]


def _folder(report: Report, folder: Path, figures: str) -> dict[Path, bytes]:
    from dif_cli.model.yaml_text import yaml_text
    from dif_cli.reporters.csv_file import table_text
    from dif_cli.reporters.figures.catalog import figure_files

    files = {f"{name}.csv": table_text(table).encode() for name, table in report.tables.items()}
    read = _paths_read(report)
    specs = [
        {key: _relocated(v, read, folder) if key in _HOLD_PATHS else v for key, v in s.items()}
        for s in report.specs
    ]
    given = "" if report.command in ("simulate", "asymptotic") else "-c "
    files["spec.yaml"] = yaml_text(
        specs, f"Repeats the run: dif {report.command} {given}spec.yaml"
    ).encode()
    for name, spec in report.extra_specs.items():
        files[name] = yaml_text([spec], f"A power study of this test: dif simulate {name}").encode()
    files |= {f"figures/{name}": content for name, content in figure_files(report, figures)}
    files[f".{report.command}-files"] = "\n".join(files).encode()
    return {folder / name: content for name, content in files.items()}


_HOLD_PATHS = ("data", "key", "item_info", "items")


def _relocated(value: Any, paths: Collection[str], folder: Path) -> Any:
    """A spec's paths are relative to the spec, which is now in `folder`."""
    if isinstance(value, list):
        return [_relocated(entry, paths, folder) for entry in value]
    if isinstance(value, str) and value in paths and Path(value).is_file():
        return os.path.relpath(Path(value).resolve(), folder.resolve())
    return value
