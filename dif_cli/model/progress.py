"""How long work tells whoever is watching how far it has come."""

from collections.abc import Callable
from contextvars import ContextVar

Watcher = Callable[[str, float, float | None], None]
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def advance(task: str, done: float, total: float | None) -> None:
    """Report `done` of `total`, which is None where it is unknown."""
    if show := watcher.get():
        show(task, done, total)
