"""Choosing an engine and running it to convergence."""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any, Literal

import numpy as np

from harness.arrays import Data, Draws
from harness.engines.converge import Sample, until_converged
from harness.engines.jags import chains as jags
from harness.engines.jags import pilot
from harness.engines.jags.process import Process, Refused
from harness.engines.job import Job, Progress, padded
from harness.errors import Declined, EngineError, HarnessError, InputError

type Engine = Literal["auto", "jags", "hmc"]
type Facts = dict[str, Any]

_NO_START = "JAGS cannot start this model from the values that it picks, and needs inits"

log = logging.getLogger("harness")


def sample(job: Job, engine: Engine, folder: Path | None, progress: Progress) -> tuple[Sample, Facts]:
    """The facts name the `engine` that made the draws and, where that needs saying, `why`."""
    if engine not in ("auto", "jags", "hmc"):
        raise InputError(f"no engine {engine!r}: the engines are auto, jags and hmc")
    deadline = time.monotonic() + job.sampling.time_limit
    if engine == "hmc":
        return _hmc(job, deadline, progress)
    if engine == "jags":
        return _jags(job, folder, deadline, progress)
    progress("JAGS pilot")
    if not pilot.can_be_soon(job):  # JAX is as slow to load as the pilot is to run
        Thread(target=import_module, args=["harness.engines.hmc"]).start()
    try:
        why = pilot.objection(job, deadline)
    except Refused as refusal:  # perhaps only of JAGS's own starting values, which hmc does not need
        with suppress(HarnessError):
            result, facts = _hmc(job, deadline, progress)
            log.info(f"took hmc: {_NO_START}")
            return result, facts | {"why": _NO_START}
        raise refusal from None
    if why is None:
        return _jags(job, folder, deadline, progress)
    log.info(f"trying hmc: {why}")
    try:
        result, facts = _hmc(job, deadline, progress)
    except (Declined, EngineError) as error:
        why = f"hmc cannot run this model: {error}"
        log.warning(f"{why}; JAGS goes on, up to the time limit of {job.sampling.time_limit:g} s")
        result, facts = _jags(job, folder, deadline, progress)
    return result, facts | {"why": why}


def _hmc(job: Job, deadline: float, progress: Progress) -> tuple[Sample, Facts]:
    from harness.engines import hmc

    if not job.keep.keys() <= job.layout.shapes.keys():
        raise Declined("only JAGS monitors deviance")
    if not job.run_data_block:
        job = replace(job, model=replace(job.model, data=()))
    chains = hmc.start(job, deadline, progress)
    return until_converged(chains, job, deadline, progress), {"engine": "hmc", **chains.facts()}


def _jags(job: Job, folder: Path | None, deadline: float, progress: Progress) -> tuple[Sample, Facts]:
    facts: Facts = {"engine": "jags"}
    if job.sampling.start_from == "posterior":
        job = replace(job, inits=_starts_from(_hmc(job, deadline, progress)[0].draws, job))
        facts["started_from_hmc"] = True
    standing = [""]

    def of_round(text: str, done: float | None = None) -> None:
        progress(text + standing[-1], done)

    with jags.running(job, job.sampling.chains, folder, deadline, of_round) as chains:
        chains.warm_up(job.sampling.adapt, job.sampling.burn_in, disperse=True)
        result = until_converged(chains, job, deadline, lambda text, _=None: standing.append(f", {text}; this round"))
        return result, facts | chains.facts()


def _starts_from(draws: Draws, job: Job) -> tuple[Data, ...]:
    with Process(job.text, job.sampling.modules) as process:  # JAGS takes starts for unobserved random nodes only
        process.compile(job.data, {}, 1, run_data_block=job.run_data_block)
        free = {name: values for name, values in process.ask("state").items() if name in job.layout.unknowns}
    return tuple(
        {
            name: np.where(np.isnan(free[name]), np.nan, padded(draws[name][chain, -1], free[name].shape))
            for name in free
        }
        for chain in range(job.sampling.chains)
    )
