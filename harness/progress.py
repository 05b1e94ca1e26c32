"""Progress travels as log records, which cost nothing unless the command line listens."""

import logging

progress_log = logging.getLogger("harness.progress")


def show_progress(text: str, done: float | None = None, /) -> None:
    progress_log.debug(text, extra={"done": done})
