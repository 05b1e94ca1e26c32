"""A short seeded run that says whether JAGS will converge soon."""

import time

import numpy as np

from harness.engines.diagnostics import MIN_DRAWS, summarise
from harness.engines.jags.chain import Chain
from harness.engines.job import Job

# "Soon" is counted in node updates, so that the machine's speed decides only for models whose sweeps are very slow.
_SOON = 1e8  # about ten seconds of one core
_PILOT = 2e6
_SLOW_SECONDS = 60  # catches the models whose nodes are dear to update
_WATCHED = 200


def can_be_soon(job: Job) -> bool:
    return _sweeps(job, 1) * job.layout.nodes <= _SOON


def objection(job: Job, deadline: float) -> str | None:
    """Why JAGS should give way, or None."""
    half = int(np.clip(_PILOT / job.layout.nodes / 2, 50, 1000))
    patience = _SLOW_SECONDS / 10 if can_be_soon(job) else 1.5  # a model too large to pass is only tried for errors
    with Chain(job, 0, None, min(deadline, time.monotonic() + patience)) as chain:
        chain.warm_up(half, 0, disperse=False)
        began, swept = chain.cpu_seconds, chain.sweeps
        draws = {name: values[None] for name, values in chain.take(half, 1, MIN_DRAWS).items()}
        drawn = max(MIN_DRAWS, chain.sweeps - swept)
        seconds_a_sweep = (chain.cpu_seconds - began) / drawn
    if drawn < half and not can_be_soon(job):
        return f"JAGS's pilot was slow, and {_cost(job, _sweeps(job, 1))}"
    sizes = {name: values[0, 0].size for name, values in draws.items()}
    ess = summarise(draws, {name: np.arange(0, size, 1 + size // _WATCHED) for name, size in sizes.items()})["ess"]
    if ess.isna().all():
        return "no node moved in JAGS's pilot" if job.layout.unknowns else None
    sweeps = _sweeps(job, drawn / ess.min())
    if sweeps * job.layout.nodes <= _SOON and sweeps * seconds_a_sweep <= _SLOW_SECONDS:
        return None
    return f"in JAGS's pilot, {drawn} sweeps gave {ess.idxmin()} an ESS of {ess.min():.1f}, so {_cost(job, sweeps)}"


def _cost(job: Job, sweeps: float) -> str:
    return f"converging would take at least {float(f'{sweeps:.2g}'):,.0f} sweeps of {job.layout.nodes:,} nodes"


def _sweeps(job: Job, sweeps_an_effective_draw: float) -> float:
    sampling = job.sampling
    return sampling.chains * (sampling.adapt + sampling.burn_in) + sampling.ess * sweeps_an_effective_draw
