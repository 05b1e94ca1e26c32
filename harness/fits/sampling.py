"""Draws for a job, from the cache or from an engine."""

import hashlib
import logging
import shutil
import time
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from harness import archive
from harness.arrays import Draws
from harness.engines import run as engines
from harness.engines.diagnostics import COLUMNS, labelled, summarise
from harness.engines.jags import chains as jags
from harness.engines.job import Job
from harness.fits import cache as store
from harness.progress import show_progress
from harness.study import Replay

log = logging.getLogger("harness")


class Run(BaseModel, frozen=True):
    """How a set of draws came about. This is the head of run.json."""

    format: Literal[1] = 1
    engine: Literal["jags", "hmc"]
    fit: Literal["converged", "replay"]
    converged: bool
    problem: str | None
    min_ess: float | None
    max_rhat: float | None
    seconds: float
    cached: bool = False
    seed: int
    chains: int
    draws: int
    thin: int
    monitors: tuple[str, ...]
    model_sha256: str
    data_sha256: str
    versions: dict[str, str]
    sampler: dict[str, Any]


@dataclass(frozen=True)
class Sampled:
    run: Run
    draws: Draws
    summary: pd.DataFrame
    burn_in: Draws  # a replay's discarded draws


def key_of(job: Job, method: engines.Engine | Replay) -> str:
    settings = job.sampling.model_dump(exclude={"time_limit", "inits"})  # more time only lets the same run go on
    inits = [archive.digest(None, inits) for inits in job.inits]
    sources = ["engines/jags"] if isinstance(method, Replay) else ["bugs", "engines"]
    code = [store.versions(), store.code_digest("fits", *sources)]
    return archive.digest([job.text, job.keep, job.reported, job.seed, settings, inits, repr(method), code], job.data)


def is_cached(job: Job, method: engines.Engine | Replay) -> bool:
    return (store.folder_of(key_of(job, method)) / "fit.npz").exists()


def sampled(job: Job, method: engines.Engine | Replay, *, cache: bool) -> Sampled:
    with store.held(key_of(job, method)) if cache else nullcontext() as folder:
        if folder and (found := _read(folder / "fit.npz")):
            return found
        try:
            result = _sample(job, method, folder and folder / "journal")
            if folder and result.run.problem is None:
                _write(folder, result)
        finally:
            if folder:
                store.trim()
        return result


def _sample(job: Job, method: engines.Engine | Replay, journal: Path | None) -> Sampled:
    began, burn_in, problem = time.monotonic(), {}, None
    if isinstance(method, Replay):
        whole, facts = jags.replay(job, method, journal, show_progress)
        burn_in = {name: values[:, : method.burnt_draws] for name, values in whole.items()}
        draws = {name: values[:, method.burnt_draws :] for name, values in whole.items()}
        summary, thin, facts = summarise(draws), method.thin, facts | {"engine": "jags"}
    else:
        sample, facts = engines.sample(job, method, journal, show_progress)
        draws, summary, thin, problem = sample.draws, sample.summary, sample.thin, sample.problem
    chains, length = draws[job.reported[0]].shape[:2]
    least, worst = summary["ess"][summary["variable"].isin(job.reported)].min(), summary["rhat"].max()
    run = Run(
        engine=facts.pop("engine"),
        fit="replay" if isinstance(method, Replay) else "converged",
        converged=problem is None and not isinstance(method, Replay),
        problem=problem,
        min_ess=None if pd.isna(least) else least,
        max_rhat=None if pd.isna(worst) else min(worst, 1e6),  # JSON has no infinity
        seconds=time.monotonic() - began,
        seed=job.seed,
        chains=chains,
        draws=length,
        thin=thin,
        monitors=job.reported,
        model_sha256=hashlib.sha256(job.text.encode()).hexdigest(),
        data_sha256=archive.digest(None, job.data),
        versions=store.versions(),
        sampler=facts,
    )
    return Sampled(run, draws, summary, burn_in)


def _write(folder: Path, result: Sampled) -> None:
    rows = result.summary[["position", *COLUMNS]]
    summary = {name: rows[result.summary["variable"] == name].to_numpy(float) for name in result.draws}
    try:
        arrays = archive.grouped(draws=result.draws, burn_in=result.burn_in, summary=summary)
        archive.write(folder / "fit.npz", result.run.model_dump(), arrays)
    except OSError as error:
        log.warning(f"the fit is not cached: {error}")
    else:
        shutil.rmtree(folder / "journal", ignore_errors=True)


def _read(path: Path) -> Sampled | None:
    if (entry := archive.read(path)) is None:
        return None
    header, arrays = entry
    draws = archive.group(arrays, "draws")
    summary = pd.concat(
        labelled(name, draws[name].shape[2:], rows[:, 0].astype(int), rows[:, 1:])
        for name, rows in archive.group(arrays, "summary").items()
    )
    return Sampled(Run.model_validate(header | {"cached": True}), draws, summary, archive.group(arrays, "burn_in"))
