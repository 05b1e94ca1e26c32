"""Several fits beside each other."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.bugs.canonical import canonical
from harness.bugs.parser import parse
from harness.checks.loo import Loo, compare_loo
from harness.engines.run import Engine
from harness.errors import InputError
from harness.fits.fit import Fit
from harness.fits.many import fit_each
from harness.fits.plan import plan
from harness.fits.saved import open_run
from harness.study import Study, built_in, load

type Source = Study | Fit | str | Path


@dataclass(frozen=True)
class Comparison:
    """Differences are from the first fit."""

    fits: dict[str, Fit]

    @property
    def usable(self) -> dict[str, Fit]:
        return {name: fit for name, fit in self.fits.items() if not fit.run.problem}

    @property
    def status(self) -> int:
        return 0 if len(self.usable) == len(self.fits) else 3

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each headline table's cells, one column a fit; then each difference, and half its 95% interval."""
        headlines = [name for fit in self.usable.values() for name, e in fit.estimates.items() if e.table.headline]
        return {name: self._side_by_side(name) for name in dict.fromkeys(headlines)}

    def _side_by_side(self, table: str) -> pd.DataFrame:
        found = {name: fit.estimates[table] for name, fit in self.usable.items() if table in fit.estimates}
        values = pd.concat({name: e.table.frame[e.focus].stack() for name, e in found.items()}, axis=1)
        margins = pd.concat({name: e.margin[e.focus].stack() for name, e in found.items()}, axis=1)
        first, *others = found
        for name in others:
            values[f"{name} − {first}"] = values[name] - values[first]
            values[f"± {name}"] = np.hypot(margins[name], margins[first])
        return values.rename_axis([found[first].table.frame.index.name, "column"])

    @cached_property
    def loo(self) -> Loo:
        return compare_loo(self.fits)

    @property
    def diffs(self) -> dict[str, list[str]]:
        first, *others = self.fits
        lines = {name: canonical(parse(fit.text)).splitlines() for name, fit in self.fits.items()}
        return {name: model_diff(lines[first], lines[name]) for name in others}


def model_diff(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The statements that went and came."""
    return [f"{line[0]} {line[1:].strip()}" for line in list(difflib.unified_diff(old, new, n=0))[2:] if line[0] != "@"]


def is_saved_run(source: Source) -> bool:
    return isinstance(source, str | Path) and str(source) not in built_in() and Path(source).is_dir()


def is_model_file(source: Source) -> bool:
    return isinstance(source, str | Path) and Path(source).is_file() and Path(source).suffix.lower() != ".toml"


def compare(
    *sources: Source,
    study: Study | str | None = None,
    settings: Mapping[str, Any] | None = None,
    engine: Engine = "auto",
    cache: bool = True,
    cluster: str | None = None,
) -> Comparison:
    """A model file runs on the data of `study`, which defaults to the first study among the sources.

    `settings` change every study that is to be fitted.
    """
    if len(sources) < 2:
        raise InputError("compare needs two or more studies, model files or saved runs")
    opened = [open_run(str(source)) if is_saved_run(source) else source for source in sources]
    hosts = [_with_its_data(one) if isinstance(one, Fit) else one for one in opened if not is_model_file(one)]
    items = [_resolved(source, study or next(iter(hosts), None)) for source in opened]
    plans = [plan(load(item, **settings or {})) for item in items if isinstance(item, Study)]
    fitted = iter(fit_each(plans, _whole, engine=engine, cache=cache, cluster=cluster))
    fits: dict[str, Fit] = {}
    for number, (source, item) in enumerate(zip(sources, items, strict=True), 1):
        found = item if isinstance(item, Fit) else next(fitted)
        name = Path(str(source)).resolve().name if is_saved_run(source) else found.study.name
        fits[f"{name} ({number})" if name in fits else name] = found
    return Comparison(fits)


def _whole(fit: Fit) -> Fit:
    return fit


def _with_its_data(fit: Fit) -> Study:
    """A saved run of a plain model keeps its data beside its draws, not in its study."""
    return load(fit.study, data=fit.data) if fit.study.kind == "plain" and "data" not in fit.study.recipe else fit.study


def _resolved(source: Source, host: Study | str | Path | None) -> Study | Fit:
    if isinstance(source, Fit | Study):
        return source
    return load(host, model=source, name=Path(source).stem) if host and is_model_file(source) else load(source)
