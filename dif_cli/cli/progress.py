"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dif_cli.model.names import printable
from dif_cli.model.progress import watcher

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_PATIENCE = 0.5  # seconds


class _Bars:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._progress: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def show(self, task: str, done: float, total: float | None) -> None:
        if time.monotonic() - self._start < _PATIENCE:
            return
        progress = self._progress = self._progress or _start_progress()
        if task not in self._tasks:
            self._tasks[task] = progress.add_task(
                printable(task)[-40:], total=total, completed=int(done)
            )
        progress.update(self._tasks[task], completed=done)
        if total is not None and done >= total:
            progress.remove_task(self._tasks.pop(task))

    def close(self) -> None:
        if self._progress:
            self._progress.stop()


def _start_progress() -> "Progress":
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    bars = progress.Progress(*columns, console=Console(stderr=True), transient=True)
    bars.start()
    return bars


@contextmanager
def showing_progress(wanted: bool) -> Iterator[None]:
    bars = _Bars()
    token = watcher.set(bars.show if wanted and sys.stderr.isatty() else None)
    try:
        yield
    finally:
        watcher.reset(token)
        bars.close()
