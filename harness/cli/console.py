"""One command's use of the terminal. Only its answer is on standard output, so that it can be piped."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text
from typer import Exit

from harness.blocks import Block
from harness.errors import InputError
from harness.printable import printable
from harness.progress import progress_log
from harness.report import terminal
from harness.report.folder import Folder
from harness.report.page import Page
from harness.report.write import as_json, write

_LOG_SECONDS = 20  # between progress lines, where there is no terminal to hold a bar


class Session(logging.Handler):
    """One command's use of the terminal and its output folder."""

    def __init__(self, folder: Folder | None, json: bool, markdown: bool) -> None:
        super().__init__()
        self.folder, self.json, self.markdown = folder, json, markdown
        self.errors = Console(stderr=True)
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
        self.bar = Progress(*columns, console=self.errors, transient=True, redirect_stdout=False)
        self._task, self._said, self._logged_at = (
            self.bar.add_task("starting", total=None),
            set[str](),
            time.monotonic(),
        )

    def emit(self, record: logging.LogRecord) -> None:
        message = printable(record.getMessage())
        if record.name == progress_log.name:
            self._progress(message, vars(record)["done"])
        elif message not in self._said:
            self._said.add(message)
            self.errors.print(Text("warning: " * (record.levelno >= logging.WARNING) + message), soft_wrap=True)

    def _progress(self, message: str, done: float | None) -> None:
        task = self.bar.tasks[0]
        if message != task.description or (done or 0) < task.completed:
            self.bar.remove_task(self._task)
            self._task = self.bar.add_task(message, total=None if done is None else 1)
        self.bar.update(self._task, completed=done)
        if self.errors.is_terminal:
            self.bar.start()
        elif time.monotonic() - self._logged_at > _LOG_SECONDS:
            self._logged_at, left = time.monotonic(), self.bar.tasks[0].time_remaining
            print(message + (f": {done:.0%}, {left:.0f} s left" if done and left else ""), file=sys.stderr)

    def clear(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

    def show(self, blocks: list[Block]) -> None:
        self.clear()
        if not self.json:
            terminal.show(blocks, Console())

    def finish(self, page: Page, *, coda: bool = False) -> None:
        self.show(page.answer)
        if self.json:
            print(as_json(page.record), flush=True)
        if self.folder:
            write(page, self.folder, markdown=self.markdown, coda=coda)
            self.clear()
            print(f"wrote {self.folder.path / ('README.md' if self.markdown else 'report.html')}", file=sys.stderr)
        raise Exit(page.status)


@contextmanager
def session(command: str, out: Path | None, json: bool, markdown: bool = False) -> Iterator[Session]:
    if markdown and not out:
        raise InputError("--markdown needs --out")
    current, log = (
        Session(Folder(out, command + " --markdown" * markdown) if out else None, json, markdown),
        logging.getLogger("harness"),
    )
    log.setLevel(logging.DEBUG)
    log.addHandler(current)
    try:
        yield current
    finally:
        log.removeHandler(current)
        current.clear()
