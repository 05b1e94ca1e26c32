"""How an answer depends on settings: one fit for each point of a grid."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from harness.engines.run import Engine
from harness.errors import InputError
from harness.fits.answers import Answer, answer_of, recall, remember, study_key
from harness.fits.many import fit_each
from harness.fits.plan import plan
from harness.inputs import prepare
from harness.study import Study, as_list, load

MAX_FITS = 1000
_COLUMNS = ["engine", "table", "row", "column", "value", "error"]


@dataclass(frozen=True)
class Point(Answer):
    settings: dict[str, str]  # as shown

    @property
    def label(self) -> str:
        return ", ".join(self.settings.values())


@dataclass(frozen=True)
class Sweep:
    study: Study
    points: list[Point]

    @property
    def axes(self) -> list[str]:
        return list(self.points[0].settings)

    @property
    def status(self) -> int:
        return 0 if all(point.run.converged for point in self.points) else 3

    @cached_property
    def cells(self) -> pd.DataFrame:
        """One row for each point and headline cell. `error` is half the 95% Monte Carlo interval."""
        rows = [
            [*point.settings.values(), point.run.engine, name, row, column, value, margin]
            for point in self.points
            for name, found in point.estimates.items()
            if found.table.headline
            for column, margins in found.margin[found.focus].items()
            for row, value, margin in zip(margins.index, found.table.frame[column], margins, strict=True)
        ]
        return pd.DataFrame(rows, columns=[*self.axes, *_COLUMNS])

    @cached_property
    def influence(self) -> pd.DataFrame:
        """For each cell and setting, the most that the cell moves when only that setting changes."""
        cells, keys, moves = self.cells, ["table", "row", "column"], {}
        for axis in self.axes:
            values = cells.groupby([*keys, *(other for other in self.axes if other != axis)], sort=False)["value"]
            moves[axis] = (values.max() - values.min()).where(values.size() > 1).groupby(keys, sort=False).max()
        return pd.DataFrame(moves | {"noise": math.sqrt(2) * cells.groupby(keys, sort=False)["error"].max()})


def sweep(
    study: Study | str,
    over: Mapping[str, Sequence[Any] | str] | None = None,
    *,
    engine: Engine = "auto",
    cache: bool = True,
    cluster: str | None = None,
) -> Sweep:
    """Fit every combination of the values in `over`, which defaults to the study's open `choices`.

    `{"exclude": "each"}` leaves out each pollster in turn. `cluster` is the address of a Dask scheduler.
    """
    study = load(study)
    axes = {key: _values(study, key, values) for key, values in (over or study.choices).items()}
    if not axes:
        raise InputError(f"nothing to sweep: give --over KEY=V1,V2, or list [choices] in {study.source.name}")
    if (size := math.prod(map(len, axes.values()))) > MAX_FITS:
        raise InputError(f"this grid has {size:,} fits; the limit is {MAX_FITS:,}")
    grid = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    studies = [load(study, **settings) if over else study.with_settings(settings) for settings in grid]
    answers = _answers(studies, engine, cache, cluster)
    names = {key: f"{key} (set)" if key in (*_COLUMNS, "noise") else key for key in axes}
    shown = [{names[key]: _shown(value) for key, value in settings.items()} for settings in grid]
    return Sweep(study, [Point(one.run, one.estimates, settings) for one, settings in zip(answers, shown, strict=True)])


def _answers(studies: list[Study], engine: Engine, cache: bool, cluster: str | None) -> list[Answer]:
    keys = [study_key(study, engine) if cache else None for study in studies]
    answers = {number: found for number, key in enumerate(keys) if key and (found := recall(key))}
    plans = {number: plan(study) for number, study in enumerate(studies) if number not in answers}
    fitted = fit_each(list(plans.values()), answer_of, engine=engine, cache=cache, cluster=cluster)
    for number, answer in zip(plans, fitted, strict=True):
        answers[number] = answer
        if (key := keys[number]) and answer.run.converged:
            remember(key, answer)
    return [answers[number] for number in range(len(studies))]


def _values(study: Study, key: str, values: Sequence[Any] | str) -> list[Any]:
    values = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if values == ["each"]:
        key = key.removeprefix("recipe.")
        if not (each := prepare(study).each(key)):
            raise InputError(f"{key}=each: {study.name} has no list of values for {key}")
        already = as_list(study.recipe.get(key, ()))
        return [list(already), *([*already, value] for value in each if value not in already)]
    if not values:
        raise InputError(f"{key}: no values to sweep")
    return list({_shown(value): value for value in values}.values())


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{key} {_shown(part)}" for key, part in value.items()) or "none"
    if isinstance(value, list | tuple):
        return "+".join(map(_shown, value)) or "none"
    return str(value).lower() if isinstance(value, bool) else str(value)
