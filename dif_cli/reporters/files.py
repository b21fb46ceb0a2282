"""Writing files so that none is ever half-written, and no input is overwritten."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from dif_cli.model.errors import DifError


def refuse_inputs(paths: Iterable[Path], inputs: Collection[Path]) -> None:
    for path in paths:
        if path.exists() and any(read.exists() and path.samefile(read) for read in inputs):
            raise DifError(f"{path} is an input of this run.", "Choose another output path.")


def write_files(contents: Mapping[Path, bytes], inputs: Collection[Path]) -> None:
    """Write every file under a temporary name, and only then give each its own."""
    refuse_inputs(contents, inputs)
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = path.resolve()  # through a link, not over it
            if target.is_dir():
                raise DifError(f"{path} is a folder.", "Choose another output path.")
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = target.with_name(f".{os.getpid()}-{len(drafts)}.part")
            drafts[target].write_bytes(content)
            if target.exists():
                drafts[target].chmod(target.stat().st_mode)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise DifError(f"{path}: cannot be written: {error.strerror}.") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
