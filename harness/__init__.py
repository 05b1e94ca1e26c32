"""Reproduce, regression-test and compare BUGS models, with JAGS as the reference."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.errors import HarnessError as HarnessError
    from harness.fits.fit import fit as fit
    from harness.fits.saved import open_run as open_run
    from harness.report.save import save as save
    from harness.study import load as load
    from harness.tasks.calibrate import calibrate as calibrate
    from harness.tasks.check import check as check
    from harness.tasks.compare import compare as compare
    from harness.tasks.lint import lint as lint
    from harness.tasks.reproduce import reproduce as reproduce
    from harness.tasks.sweep import sweep as sweep

# Each name loads on first use, so that `--help` and the pytest plugin cost nothing.
_HOMES = {
    "HarnessError": "errors",
    "load": "study",
    "fit": "fits.fit",
    "open_run": "fits.saved",
    "save": "report.save",
}
_HOMES |= {task: f"tasks.{task}" for task in ("reproduce", "check", "compare", "lint", "sweep", "calibrate")}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(import_module(f"harness.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
