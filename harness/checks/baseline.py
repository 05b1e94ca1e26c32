"""What `check` remembers of a fit: small, versioned JSON that is fit for git."""

import itertools
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from harness import archive
from harness.arrays import Data, pool
from harness.bugs.canonical import canonical
from harness.bugs.parser import parse
from harness.checks.profile import SIZES, TAILS, measure
from harness.engines.diagnostics import defined
from harness.errors import InputError
from harness.files import read_text, replacing
from harness.fits.fit import Fit
from harness.inputs.subject import Subject

_MASS_UNIT = 1e-4
_OFFSETS = ["lower", "upper", "mean"]  # stored less the centre, in fewer digits

type Row = Annotated[tuple[int, ...], Field(min_length=12, max_length=12)]


class Variable(BaseModel):
    axes: dict[str, list[str]]
    nodes: list[Row | None]  # row-major; the unit's power of ten, SIZES in that unit, then TAILS

    def profile(self) -> pd.DataFrame:
        """Indexed by flat position."""
        rows = {position: row for position, row in enumerate(self.nodes) if row}
        frame = pd.DataFrame(list(rows.values()), list(rows), ["unit", *SIZES, *TAILS], dtype=float)
        frame["unit"] = 10 ** frame["unit"]
        frame[_OFFSETS] = frame[_OFFSETS].add(frame["centre"], axis=0)
        frame[SIZES] = frame[SIZES].mul(frame["unit"], axis=0)
        frame[["below", "above"]] *= _MASS_UNIT
        return frame

    def labels(self) -> list[tuple[str, ...]]:
        return list(itertools.product(*self.axes.values()))


class Baseline(BaseModel):
    harness_baseline: Literal[1] = 1  # the format's version
    study: str
    engine: str
    seed: int
    model: list[str]  # the canonical text
    data: dict[str, str]  # a hash of each array
    variables: dict[str, Variable]


def data_hashes(data: Data, subject: Subject) -> dict[str, str]:
    """Of the data that the answer rests on, before padding, and rounded: another machine's last bit is no change."""
    hashes, data = {}, data | subject.projections
    for name in sorted(data):
        mantissa, exponent = np.frexp(subject.data.get(name, data[name]))
        hashes[name] = archive.digest(None, {name: np.atleast_1d(np.ldexp(mantissa.round(12), exponent))})[:16]
    return hashes


def differing(old: Mapping[str, str], new: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(name for name in {**old, **new} if old.get(name) != new.get(name))


def with_projections(fit: Fit) -> Fit:
    """As if the model monitored them."""
    shape = (fit.run.chains, fit.run.draws)
    more = {name: v.reshape(*shape, *v.shape[1:]) for name, v in fit.subject.project(pool(fit.draws)).items()}
    return replace(fit, draws=fit.draws | more, run=fit.run.model_copy(update={"monitors": (*fit.run.monitors, *more)}))


def axis_labels(fit: Fit, name: str) -> dict[str, list[str]]:
    return {str(axis.name): axis.astype(str).tolist() for axis in fit.axes(name)}


def baseline_of(fit: Fit) -> Baseline:
    variables = {}
    for name in fit.run.monitors:
        positions = defined(fit.draws[name])
        frame = measure(fit.draws[name], positions).set_axis(positions).dropna()
        frame[_OFFSETS] = frame[_OFFSETS].sub(frame["centre"], axis=0)
        frame[SIZES] = frame[SIZES].div(frame["unit"], axis=0)
        frame["unit"] = np.log10(frame["unit"])
        frame[["below", "above"]] /= _MASS_UNIT
        rows = {position: tuple(map(round, row)) for position, row in zip(frame.index, frame.to_numpy(), strict=True)}
        nodes = [rows.get(position) for position in range(fit.draws[name][0, 0].size)]
        variables[name] = Variable.model_validate({"axes": axis_labels(fit, name), "nodes": nodes})
    return Baseline(
        study=fit.study.name,
        engine=fit.run.engine,
        seed=fit.run.seed,
        model=canonical(parse(fit.text)).splitlines(),
        data=data_hashes(fit.data, fit.subject),
        variables=variables,
    )


def write_baseline(baseline: Baseline, path: Path) -> None:
    """The model's lines stand alone, so that git shows the edit; each variable's numbers share one line."""
    head = json.dumps(baseline.model_dump(exclude={"variables"}), indent=1).removesuffix("\n}")
    lines = [f"  {json.dumps(name)}: {variable.model_dump_json()}" for name, variable in baseline.variables.items()]
    with replacing(path) as scratch:
        scratch.write_text(head + ',\n "variables": {\n' + ",\n".join(lines) + "\n }\n}\n", encoding="utf-8")


def read_baseline(path: Path) -> Baseline:
    try:
        fields = json.loads(read_text(path))
        if fields["harness_baseline"] != 1:
            raise InputError(f"{path}: a baseline of format {fields['harness_baseline']}; upgrade jags-harness")
        baseline = Baseline.model_validate(fields)
    except (ValueError, ValidationError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: not a baseline, or a damaged one; move it away to store a new one") from None
    if any(np.prod([len(axis) for axis in v.axes.values()]) != len(v.nodes) for v in baseline.variables.values()):
        raise InputError(f"{path}: a damaged baseline; move it away to store a new one")
    return baseline
