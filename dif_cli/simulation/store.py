"""Finished conditions, kept in the output folder so that an interrupted study can resume."""

import hashlib
import os
import zipfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from dif_cli.model.errors import DifError
from dif_cli.simulation.replicate import Condition, Sums


@cache
def code_version() -> str:
    """The program's own source and numpy's release, either of which may change the numbers."""
    digest = hashlib.sha256(np.__version__.encode())
    for path in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class Store:
    """A condition's file is named by a hash of all that decides its results, so none goes stale."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / ".conditions"

    def _path(self, condition: Condition) -> Path:
        description = msgspec.msgpack.encode(condition, enc_hook=lambda array: array.tolist())
        return (
            self._folder
            / f"{hashlib.sha256(code_version().encode() + description).hexdigest()}.npz"
        )

    def load(self, condition: Condition) -> Sums | None:
        try:
            with np.load(self._path(condition)) as stored:
                return dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def save(self, condition: Condition, sums: Sums) -> None:
        draft = self._folder / f"{os.getpid()}.part.npz"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            np.savez(draft, allow_pickle=False, **sums)
            draft.replace(self._path(condition))
        except OSError as error:
            raise DifError(f"{self._folder.parent}: cannot be written: {error.strerror}.") from None

    def keep_only(self, conditions: Iterable[Condition]) -> None:
        """Remove what earlier specs or versions left."""
        for path in set(self._folder.glob("*.npz")) - set(map(self._path, conditions)):
            path.unlink(missing_ok=True)
