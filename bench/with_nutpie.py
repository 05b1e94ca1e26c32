"""The zero-sum model in PyMC, sampled by nutpie with its default adaptation: the usual way to make it faster.

python with_nutpie.py DATA.json RESULT.json CHAINS TUNE DRAWS
"""

import json
import sys
import time
from pathlib import Path

import arviz as az
import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt


def zero_sum(data: dict) -> pm.Model:
    """The walk is one array whose steps are one vectorised term. Rows past the last day are left out."""
    days, parties, houses = (int(data[name]) for name in ("PERIOD", "PARTIES", "HOUSECOUNT"))
    day, house, votes = (np.array(data[name], int) for name in ("pollDay", "house", "primaryVotes"))
    tightness = np.where(np.arange(2, days + 1) == data["discontinuity"], 50.0, 50_000.0)
    major = np.arange(parties) < 2
    with pm.Model() as model:
        alpha = pm.Uniform("alpha", np.where(major, 250, 10), np.where(major, 600, 250))
        average = np.tile(votes.sum(0) / votes.sum(), (days, 1))
        walk = pm.Dirichlet("walk", np.ones(parties), shape=(days, parties), initval=average)  # flat
        pm.Potential("first", pm.logp(pm.Dirichlet.dist(alpha), walk[0]))
        pm.Potential("steps", pm.logp(pm.Dirichlet.dist(walk[:-1] * tightness[:, None]), walk[1:]).sum())
        # In hundredths, so that nutpie's jittered starts leave every probability positive.
        free = 0.01 * pm.Normal("free", 0, 10, shape=(houses - 1, parties - 1))
        columns = pt.concatenate([-free.sum(0, keepdims=True), free])
        effect = pm.Deterministic("houseEffect", pt.concatenate([-columns.sum(1, keepdims=True), columns], 1))
        pm.Potential("polls", (votes * pt.log(walk[day - 1] + effect[house - 1])).sum())
    return model


def main() -> None:
    data, result = map(Path, sys.argv[1:3])
    chains, tune, draws = map(int, sys.argv[3:])
    model = zero_sum(json.loads(data.read_text()))
    compiled = nutpie.compile_pymc_model(model, jitter_rvs={model["alpha"], model["free"]})
    began = time.perf_counter()
    trace = nutpie.sample(compiled, chains=chains, tune=tune, draws=draws, seed=1, progress_bar=False, save_warmup=True)
    seconds, names = time.perf_counter() - began, ["walk", "houseEffect"]
    warm, kept = (float(trace[group]["n_steps"].sum()) for group in ("warmup_sample_stats", "sample_stats"))
    ess, rhat = az.ess(trace, var_names=names), az.rhat(trace, var_names=names)
    found = {
        "ess": min(float(ess[name].min()) for name in names),
        "rhat": max(float(rhat[name].max()) for name in names),
        "sampling_seconds": seconds * kept / (warm + kept),  # every leapfrog step costs the same
    }
    result.write_text(json.dumps(found))


if __name__ == "__main__":
    main()
