"""Simulation-based calibration: JAGS draws truths and data from the model, and the engine must find them again."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from harness.arrays import Data, Pooled, Shape, node_draws, node_name, pool
from harness.checks.ranks import rank, uniformity
from harness.engines.converge import LESSER_ESS
from harness.engines.diagnostics import indices, is_constant
from harness.engines.jags.forward import simulate
from harness.engines.jags.process import Process, Refused
from harness.engines.job import Job
from harness.engines.run import Engine
from harness.errors import Declined, EngineError, InputError
from harness.fits.many import in_parallel
from harness.fits.plan import plan
from harness.fits.sampling import sampled
from harness.progress import show_progress
from harness.study import Sampling, Study, load

MIN_FITS, MAX_FITS = 20, 10_000
_RANKED_DRAWS = 199  # well under the ESS, so nearly independent
_NODES = 8  # ranked of each variable
_ATTEMPTS = 1000  # for one prior draw that has a likelihood
_TIME_LIMIT = 60
_MOST_FAILED = 0.05


@dataclass(frozen=True)
class Calibration:
    study: Study
    engines: list[str]
    ranks: pd.DataFrame  # one row a fit, one column a quantity
    rejected: int  # prior draws with no likelihood
    failures: list[str]  # why, for each fit that gave no ranks

    @cached_property
    def tests(self) -> pd.DataFrame:
        return uniformity(self.ranks) if self.ranks.size else pd.DataFrame({"p": [], "fault": []})

    @property
    def verdict(self) -> str:
        if self.tests["fault"].any():
            return "miscalibrated"
        too_few = self.ranks.empty or len(self.failures) > _MOST_FAILED * (len(self.ranks) + len(self.failures))
        return "inconclusive" if too_few else "calibrated"

    @property
    def status(self) -> int:
        return {"calibrated": 0, "miscalibrated": 1, "inconclusive": 3}[self.verdict]


def calibrate(
    study: Study | str, fits: int = 100, *, engine: Engine = "auto", cache: bool = True, cluster: str | None = None
) -> Calibration:
    """Fit `fits` data sets simulated from the study's model, with the study's own design."""
    if not MIN_FITS <= fits <= MAX_FITS:
        raise InputError(f"calibration takes from {MIN_FITS} to {MAX_FITS:,} fits, not {fits}")
    study = load(study)
    quick: dict[str, float] = {"ess": min(study.sampling.ess, LESSER_ESS)}
    if study.sampling.time_limit == Sampling().time_limit:
        quick["time_limit"] = _TIME_LIMIT
    job = plan(study.with_settings(quick)).job
    simulations = list(_simulations(job, fits))
    if engine == "auto":  # the first fit's choice spares the rest their pilots
        with suppress(EngineError, Refused):
            engine = sampled(simulations[0][0], engine, cache=cache).run.engine
    nodes = _ranked_nodes(job, [truth for _, truth, _ in simulations])
    results = in_parallel([partial(_ranks, one, truth, nodes, engine, cache) for one, truth, _ in simulations], cluster)
    ranked = [result for result in results if not isinstance(result, str)]
    return Calibration(
        study,
        engines=sorted({engine for engine, _ in ranked}),
        ranks=pd.DataFrame([ranks for _, ranks in ranked]).dropna(axis=1),
        rejected=sum(rejected for *_, rejected in simulations),
        failures=[result for result in results if isinstance(result, str)],
    )


def _observed_cells(job: Job) -> dict[str, np.ndarray]:
    if not (job.layout.observed and job.layout.unknowns):
        raise InputError("calibration needs a model with both observations and unknowns")
    if made := [name for name in job.layout.observed if name not in job.data]:
        raise InputError(f"cannot simulate {', '.join(made)}, which the model's data block computes")
    return {name: cells.reshape(job.data[name].shape) for name, cells in job.layout.observed_cells.items()}


def _simulations(job: Job, count: int) -> Iterator[tuple[Job, Data, int]]:
    """Each job with its truth, and the number of prior draws rejected before it.

    A draw with no likelihood has no posterior mass for any data, so rejecting it leaves the posterior as it is.
    """
    observed, rng = _observed_cells(job), np.random.default_rng(job.seed)
    design = job.data | {name: np.where(mask, np.nan, job.data[name]) for name, mask in observed.items()}
    with Process(job.text, job.sampling.modules) as process:
        draw = partial(simulate, process, design, list(job.keep | observed), run_data_block=job.run_data_block)
        for number in range(count):
            show_progress("simulating from the prior", number / count)
            found, rejected = _with_likelihood(draw, observed, rng)
            data = {
                name: np.where(mask, found[name].reshape(mask.shape), job.data[name]) for name, mask in observed.items()
            }
            truth = {name: found[name][*map(slice, shape)].reshape(shape) for name, shape in job.keep.items()}
            yield replace(job, data=job.data | data, seed=int(rng.integers(2**31))), truth, rejected


def _with_likelihood(
    draw: partial[Data], observed: dict[str, np.ndarray], rng: np.random.Generator
) -> tuple[Data, int]:
    reason = "the simulated data are not finite"
    for rejected in range(_ATTEMPTS):
        try:
            found = draw(int(rng.integers(1, 2**31)))
        except Refused as error:
            reason = " ".join(str(error).split())
            continue
        if all(np.isfinite(found[name].reshape(mask.shape)[mask]).all() for name, mask in observed.items()):
            return found, rejected
    raise InputError(f"none of {_ATTEMPTS:,} prior draws gives the data a likelihood ({reason}); tighten the priors")


def _ranked_nodes(job: Job, truths: list[Data]) -> list[tuple[str, Shape]]:
    nodes = []
    for name in dict.fromkeys([*job.reported, *job.layout.unknowns]):
        values = np.array([truth[name].ravel() for truth in truths])
        with np.errstate(all="ignore"):
            varying = np.flatnonzero(np.isfinite(values).all(0) & ~is_constant(values.T))
        chosen = np.unique(varying[np.linspace(0, len(varying) - 1, min(len(varying), _NODES)).round().astype(int)])
        nodes += [(name, index) for index in indices(chosen, job.keep[name])]
    return nodes


def _ranks(
    job: Job, truth: Data, nodes: list[tuple[str, Shape]], engine: Engine, cache: bool
) -> tuple[str, pd.Series] | str:
    """The engine and the ranks, or why there are none."""
    try:
        result = sampled(job, engine, cache=cache)
    except (EngineError, Refused) as error:
        return " ".join(str(error).split())
    if result.run.problem:
        return result.run.problem
    picks = np.linspace(0, result.run.chains * result.run.draws - 1, _RANKED_DRAWS).astype(int)
    joined = {name: np.concatenate([truth[name][None], values[picks]]) for name, values in pool(result.draws).items()}
    series = pd.DataFrame({node_name(name, index): node_draws(joined[name], index) for name, index in nodes})
    with suppress(Declined):  # the only quantity here that would catch an engine that ignored the data
        series["log likelihood"] = _log_likelihood(job, joined)
    values = series.to_numpy()
    return result.run.engine, pd.Series(
        rank(values[0], values[1:], np.random.default_rng([job.seed, 1])), series.columns
    )


def _log_likelihood(job: Job, draws: Pooled) -> np.ndarray:
    from harness.bugs.compiler import pointwise

    return np.hstack(list(pointwise(job.model, job.layout, job.data, draws).values())).sum(1)
