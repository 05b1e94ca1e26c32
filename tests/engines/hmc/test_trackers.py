"""The published models on simulated polls, at sizes and in corners that the real polls do not reach."""

from pathlib import Path

import numpy as np
import pytest

from bench.trackers import A_SMALL_PARTY, EIGHT_PARTIES, tracker
from tests.engines.hmc.test_posteriors import assert_agree

MODELS = Path(__file__).parents[3] / "jags"
ZERO_SUM, ANCHORED = ((MODELS / f"{name}.bug").read_text() for name in ("zero_sum", "anchored"))
MONITORS = ["walk", "houseEffect"]
slow = pytest.mark.slow


@pytest.mark.parametrize("tightness", [1000, pytest.param(50_000, marks=slow)])
def test_both_engines_converge_on_a_short_anchored_walk(engines, tightness):
    data = tracker(days=12, polls=8, houses=2) | {"walk": np.full((12, 4), np.nan), "discontinuity": 3}
    data["walk"][6] = 0.42, 0.36, 0.12, 0.1
    job = engines.job(ANCHORED.replace("50000", str(tightness)), data, MONITORS, ess=400, chains=2)
    assert_agree(*(engines.converged(job, engine)[0].draws for engine in ("hmc", "jags")))


@slow
def test_the_engines_agree_on_a_party_that_one_pollster_puts_at_0(engines):
    data = tracker(days=12, polls=9, houses=3, shares=(0.45, 0.4, 0.1, 0.05)) | {"discontinuity": 3}
    data["primaryVotes"] //= 10
    data["primaryVotes"][data["house"] == 2, -1] = 0
    job = engines.job(ZERO_SUM.replace("50000", "1000"), data | {"n": data["primaryVotes"].sum(1)}, MONITORS, ess=400)
    assert_agree(*(engines.converged(job, engine)[0].draws for engine in ("hmc", "jags")))


@pytest.mark.parametrize(
    "size",
    [
        {"days": 60, "polls": 30, "shares": A_SMALL_PARTY, "zeros": 0.5},
        pytest.param({"shares": A_SMALL_PARTY, "zeros": 0.5}, marks=slow),
        pytest.param({"shares": EIGHT_PARTIES, "houses": 20}, marks=slow),
        pytest.param({"days": 8070, "polls": 1730}, marks=slow),
    ],
    ids=["zeros, short", "zeros", "8 parties and 20 pollsters", "ten times the days"],
)
def test_it_converges_on_the_polls_in_a_few_steps_a_draw(engines, size):
    data = tracker(**size)
    result, facts = engines.converged(engines.job(ZERO_SUM, data, MONITORS, ess=400))
    on_poll_days = result.draws["walk"].mean((0, 1))[data["pollDay"].astype(int) - 1]
    np.testing.assert_allclose(on_poll_days.mean(0), (data["primaryVotes"] / 1200).mean(0), atol=0.005)
    assert facts["steps"] < 20 * facts["transitions"]


@slow
@pytest.mark.parametrize(
    "prior",
    [
        "tightness <- exp(logTightness); logTightness ~ dnorm(0, 0.001)",
        "tightness ~ dunif(1000, 1000000)",
        "tightness ~ dgamma(0.001, 1.0E-7)",
    ],
)
def test_a_prior_on_tightness_recovers_the_value_that_made_the_polls(engines, prior):
    job = engines.job(ZERO_SUM.replace("tightness <- 50000", prior), tracker(), ["tightness"], ess=400)
    found = engines.converged(job)[0].draws["tightness"]
    assert abs(np.log(found / 50_000).mean()) < 4 * np.log(found).std() < 2


def test_the_density_check_allows_for_rounding_in_a_very_tight_walk(engines):
    job = engines.job(ZERO_SUM.replace("50000", "1.0E9"), tracker(days=60, polls=30), chains=2)
    assert engines.start(job).advance(1, 1)["walk"].shape == (2, 1, 70, 4)
