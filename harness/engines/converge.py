"""Sample in rounds until the draws can be trusted. Only the time limit depends on anything but the draws."""

import math
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.arrays import Draws
from harness.engines.diagnostics import MIN_DRAWS, Positions, defined, summarise
from harness.engines.job import MAX_DRAW_BYTES, Chains, Job, Progress
from harness.errors import EngineError

LESSER_ESS = 400  # asked of the tails of what is reported, and of the bulk of every other unknown
_WATCHED = 100  # nodes of each variable that are diagnosed between rounds
_STILL_DRIFTING = 1.05


@dataclass(frozen=True)
class Sample:
    draws: Draws
    summary: pd.DataFrame
    problem: str | None  # why the draws are not the answer
    thin: int


def rhat_limit(nodes: int) -> float:
    """The largest of many R-hats passes 1.01 by chance, so the limit rises to 1.02 at 10,000 nodes."""
    return 1.01 + 0.01 * min(1, math.log10(max(nodes, 1)) / 4)


def shortfalls(summary: pd.DataFrame, job: Job) -> pd.Series:
    """How many times longer the run must be for each node; at most 1 where it is long enough."""
    reported, lesser = summary["variable"].isin(job.reported), min(LESSER_ESS, job.sampling.ess)
    needs = [
        np.where(reported, job.sampling.ess, lesser) / summary["ess"],
        np.where(reported, lesser, 0) / summary["ess_tail"],
        (summary["rhat"] - 1) / (rhat_limit(job.kept_nodes) - 1),
    ]
    return pd.concat(needs, axis=1).max(axis=1).fillna(0)


def no_time_to_warm_up(job: Job) -> EngineError:
    return EngineError(f"the time limit of {job.sampling.time_limit:g} s came before warm-up ended; raise time_limit")


def until_converged(chains: Chains, job: Job, deadline: float, progress: Progress) -> Sample:
    affordable = MAX_DRAW_BYTES // (8 * job.kept_nodes)
    most = max(250, min(8 * job.sampling.ess, affordable) // job.sampling.chains)
    draws, thin = chains.advance(max(100, math.ceil(job.sampling.ess / job.sampling.chains)), 1), 1
    if _length(draws) < MIN_DRAWS:
        raise no_time_to_warm_up(job)
    watched = {name: _spread_out(defined(values)) for name, values in draws.items()}
    # The worst of all nodes is a little worse than the worst of those watched.
    margin = 1.15 if any(len(watched[name]) < len(defined(draws[name])) for name in draws) else 1
    while True:
        summary = summarise(draws, watched)
        short, out_of_time = margin * shortfalls(summary, job).max(), time.monotonic() >= deadline
        if short <= 1 or out_of_time:
            summary = summary if margin == 1 else summarise(draws)
            short = shortfalls(summary, job).max()
            if short <= 1:
                return Sample(draws, summary, chains.problem(), thin)
            if out_of_time:
                return Sample(draws, summary, _worst(summary, job), thin)
            worst = summary.loc[shortfalls(summary, job).nlargest(_WATCHED).index]
            watched = {
                name: np.union1d(at, worst["position"][worst["variable"] == name]) for name, at in watched.items()
            }
        progress(f"least ESS {summary['ess'].min():,.0f} of {job.sampling.ess:,}")
        wanted = math.ceil(_length(draws) * np.clip(1.05 * short, 1.15, 3))
        if summary["rhat"].max() > _STILL_DRIFTING and short > 3:  # the early draws may be burn-in
            wanted -= _length(draws) // 2
            draws = {name: values[:, values.shape[1] // 2 :] for name, values in draws.items()}
        while wanted > most:
            draws, thin, wanted = (
                {name: values[:, ::-2][:, ::-1] for name, values in draws.items()},
                2 * thin,
                wanted // 2,
            )
        more = chains.advance(max(wanted - _length(draws), MIN_DRAWS), thin)
        draws = {name: np.concatenate([draws.pop(name), more.pop(name)], 1) for name in list(draws)}


def _length(draws: Draws) -> int:
    return next(iter(draws.values())).shape[1]


def _spread_out(positions: Positions) -> Positions:
    if len(positions) <= 2 * _WATCHED:
        return positions
    ends = np.r_[positions[:8], positions[-8:]]  # the ends of a series often mix worst
    return np.union1d(ends, np.random.default_rng(0).choice(positions, _WATCHED, replace=False))


def _worst(summary: pd.DataFrame, job: Job) -> str:
    node = summary.iloc[shortfalls(summary, job).argmax()]
    return (
        f"at the time limit of {job.sampling.time_limit:g} s the worst node is {node.name}: "
        f"R-hat {node['rhat']:.4g}, bulk ESS {node['ess']:.0f}, tail ESS {node['ess_tail']:.0f}"
    )
