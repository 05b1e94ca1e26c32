"""Progress travels as log records, which cost nothing unless the command line listens."""

import logging
from collections.abc import Callable
from contextvars import ContextVar

progress_log = logging.getLogger("harness.progress")
# A thread that is one of several sets this, so that their progress can be shown as one.
listener = ContextVar[Callable[[str, float | None], None] | None]("listener", default=None)


def show_progress(text: str, done: float | None = None, /) -> None:
    if listen := listener.get():
        listen(text, done)
    else:
        progress_log.debug(text, extra={"done": done})
