"""One study, sampled."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from harness.arrays import Data, Draws
from harness.engines.jags.explain import explain
from harness.engines.jags.process import Refused
from harness.engines.run import Engine
from harness.errors import EngineError, InputError
from harness.fits.estimates import Estimate, estimate
from harness.fits.plan import Plan, plan, require_room
from harness.fits.sampling import Run, Sampled, sampled
from harness.inputs.subject import Subject
from harness.study import Replay, Study, load

if TYPE_CHECKING:
    import xarray as xr

log = logging.getLogger("harness")


@dataclass(frozen=True, repr=False)
class Fit:
    study: Study
    subject: Subject
    text: str
    data: Data
    run: Run
    draws: Draws
    diagnostics: pd.DataFrame  # every kept node
    burn_in: Draws = field(default_factory=dict)
    stored_estimates: dict[str, Estimate] | None = None  # a saved run's, which outlive its input files

    def __repr__(self) -> str:
        return f"<Fit {self.study.name}: {self.label}>"

    @property
    def converged(self) -> bool:
        return self.run.converged

    @property
    def label(self) -> str:
        state = "replay" if self.run.fit == "replay" else "converged" if self.converged else "not converged"
        return f"{self.run.engine}, {state}"

    @property
    def summary(self) -> pd.DataFrame:
        """The monitored nodes. An unconverged fit has only their ESS and R-hat."""
        frame = self.diagnostics.loc[self.diagnostics["variable"].isin(self.run.monitors), "mean":"rhat"]
        return frame[["ess", "rhat"]].reindex(columns=frame.columns) if self.run.problem else frame

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return self.stored_estimates or estimate(self.subject, self.draws, self.run.monitors, mixed=self.converged)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: found.table.frame for name, found in self.trusted().estimates.items()}

    def trusted(self) -> "Fit":
        if self.run.problem:
            raise EngineError(f"{self.study.name} has not converged: {self.run.problem}")
        return self

    def axes(self, name: str) -> list[pd.Index]:
        """The labels along each axis of a variable; where the subject has none that fit, BUGS's indices."""
        shape, dims, axes = self.draws[name].shape[2:], self.subject.dims.get(name, ()), []
        for axis, size in enumerate(shape):
            labels = self.subject.coords.get(dims[axis]) if len(dims) == len(shape) else None
            if labels is not None and len(labels) == size:
                axes.append(labels.rename(dims[axis]))
            else:
                axes.append(pd.RangeIndex(1, size + 1, name=f"{name}_dim_{axis}"))
        return axes

    @cached_property
    def posterior(self) -> "xr.DataTree":
        """The draws and the data in ArviZ's format."""
        import xarray as xr

        chains, draws = pd.RangeIndex(self.run.chains, name="chain"), pd.RangeIndex(self.run.draws, name="draw")
        variables = {}
        for name, values in self.draws.items():
            axes = [chains, draws, *self.axes(name)]
            labels = {axis.name: axis.to_numpy() for axis in axes}
            # netCDF has one namespace, and `chain` or `date` is a fair name for a BUGS variable.
            taken = name in ("chain", "draw", *self.subject.coords)
            variables[f"{name}:" if taken else name] = xr.DataArray(values, labels, list(labels))
        data = {name: ([f"{name}_dim_{i}" for i in range(v.ndim)], v) for name, v in self.data.items()}
        attrs = {"inference_library": self.run.engine, "fit": self.label}
        return xr.DataTree.from_dict(
            {"posterior": xr.Dataset(variables, attrs=attrs), "constant_data": xr.Dataset(data)}
        )


def fit(study: Study | str, *, engine: Engine = "auto", replay: bool = False, cache: bool = True) -> Fit:
    """Sample a study until it converges or, with `replay`, in JAGS for the fixed length that the study sets."""
    if replay and engine not in ("auto", "jags"):
        raise InputError(f"a replay runs in JAGS, not in {engine}")
    planned = plan(load(study))
    for note in planned.subject.notes:
        log.info(note)
    if not replay:
        return assemble(planned, sample(planned, engine, cache=cache))
    method, job = planned.study.replay or Replay(), planned.job
    job = replace(job, keep={name: job.keep[name] for name in job.reported})
    require_room(job.kept_nodes, method.chains * (method.burnt_draws + method.kept_draws), "Raise replay.thin")
    return assemble(planned, sample(replace(planned, job=job), method, cache=cache))


def sample(planned: Plan, method: Engine | Replay, *, cache: bool) -> Sampled:
    try:
        return sampled(planned.job, method, cache=cache)
    except Refused as error:
        raise InputError(explain(str(error), planned.job, planned.subject.source_of)) from None


def assemble(planned: Plan, result: Sampled) -> Fit:
    if result.run.problem:
        log.warning(f"{planned.study.name} has not converged: {result.run.problem}")
    job = planned.job
    moved = set(result.summary["variable"][result.summary["ess"].notna()])
    if still := [name for name in job.layout.unknowns if name in result.draws and name not in moved]:
        log.warning(f"{', '.join(still)} never moved in any chain: either the data fix it, or the sampler is stuck")
    if len(undefined := result.summary.index[result.summary["median"].isna()]):
        log.warning(f"{undefined[0]} is not a number in some draws, so has no summary ({len(undefined):,} such nodes)")
    return Fit(
        planned.study, planned.subject, job.text, job.data, result.run, result.draws, result.summary, result.burn_in
    )
