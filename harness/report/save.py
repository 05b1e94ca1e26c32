"""From Python, any result's report and files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.fits.fit import Fit
from harness.report.calibrate import calibrate_page
from harness.report.check import check_page
from harness.report.compare import compare_page
from harness.report.folder import Folder
from harness.report.page import Page
from harness.report.reproduce import reproduce_page
from harness.report.run import run_page
from harness.report.sweep import sweep_page
from harness.report.write import write
from harness.tasks.calibrate import Calibration
from harness.tasks.check import Check
from harness.tasks.compare import Comparison
from harness.tasks.reproduce import Reproduction
from harness.tasks.sweep import Sweep

_PAGES: dict[type, Callable[[Any], Page]] = {
    Fit: run_page,
    Reproduction: reproduce_page,
    Comparison: compare_page,
    Check: check_page,
    Sweep: sweep_page,
    Calibration: calibrate_page,
}


def save(result: object, folder: str | Path, *, coda: bool = False) -> None:
    """Write what `--out` would for a fit, or for the result of any task. `harness.open_run` reads a fit back."""
    if type(result) not in _PAGES:
        raise InputError(f"cannot save a {type(result).__name__}")
    page = _PAGES[type(result)](result)
    write(page, Folder(Path(folder), page.command), coda=coda)
