import signal
import threading
from dataclasses import replace

import numpy as np
import pytest

from harness.engines.hmc import crew
from harness.errors import Declined, EngineError
from tests.engines.hmc.examples import EXAMPLES

MEAN = "model { m ~ dnorm(0, 1); y ~ dnorm(m, 1); twice <- 2 * m; again ~ dnorm(m, 1); later <- again + 1 }"


@pytest.fixture
def job(engines):
    return engines.job(MEAN, {"y": 1}, ["twice", "later"], chains=2)


def test_a_seed_gives_the_same_draws_on_any_number_of_cores(engines, job, monkeypatch):
    def draws(cores, seed):
        monkeypatch.setattr(crew, "_WORTH_THREADS", 0)
        monkeypatch.setattr(crew, "cpu_count", lambda: cores)
        return engines.start(replace(job, seed=seed)).advance(30, 2)["later"]

    one = draws(1, 1)
    np.testing.assert_array_equal(one, draws(2, 1))
    assert not np.isin(one, draws(1, 2)).any()
    assert not np.isin(one[0], one[1]).any()


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        ("dnorm(0, 1)", "dnorm(0, 1) T(-4.5, )", "log density"),  # only a constant differs, by 3e-6
        ("2 * m", "2.000001 * m", "twice is"),
        ("again + 1", "again + 2", "later is"),
        ("y ~ dnorm(m, 1)", "y ~ dnorm(m, -1)", "JAGS refuses"),
    ],
)
def test_no_draws_come_out_if_jags_reads_the_model_otherwise(engines, job, ours, theirs, message):
    chains = engines.start(replace(job, text=MEAN.replace(ours, theirs)))
    with pytest.raises(EngineError, match=f"density check failed.*{message}"):
        chains.advance(5, 1)


def test_draws_are_trimmed_and_undefined_cells_are_nan(engines):
    job = engines.job("model { x[2] ~ dnorm(0, 1); x[3] <- 7; x[4] ~ dnt(0, 1, 2); y ~ dnorm(x[2], 1) }", {"y": 1})
    chains = engines.start(replace(job, keep={"x": (3,)}))
    x = chains.advance(9, 1)["x"]
    assert x.shape == (4, 9, 3)
    assert np.isnan(x[..., 0]).all() and np.isfinite(x[..., 1]).all() and (x[..., 2] == 7).all()
    assert chains.facts()["density_check"]["points"] == 3


def test_the_time_limit(engines, job):
    with pytest.raises(EngineError, match="time limit"):
        engines.start(job, seconds=0)
    chains = engines.start(job)
    chains.crew.deadline = 0
    assert chains.advance(10**6, 1)["m"].shape == (2, 0)


def test_an_interrupt_stops_every_chain(engines, job):
    chains = engines.start(job)
    chains.advance(1, 1)
    before = set(threading.enumerate())
    timer = threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        chains.advance(10, 10**9)
    timer.join()
    assert set(threading.enumerate()) <= before


def test_a_cliff_that_paths_cannot_cross_is_declined(engines):
    with pytest.raises(Declined, match="may jump"):
        engines.start(engines.job("model { m ~ dnorm(0, 1); y ~ dnorm(30 * step(m), 1) }", {"y": 0}, chains=2))


def test_divergences_are_reported(engines):
    chains = engines.start(engines.job("model { m ~ dnorm(0, 1); y ~ dnorm(30 * step(m - 2), 1) }", {"y": 0}, chains=2))
    chains.advance(200, 1)
    assert "diverged" in chains.problem()


def test_chains_start_in_rival_modes_so_that_rhat_sees_them(engines):
    m = engines.start(engines.job("model { m ~ dnorm(0, 0.1); y ~ dnorm(m * m, 100) }", {"y": 4})).advance(5, 1)["m"]
    assert set(np.sign(m[:, 0])) == {-1, 1}


def test_inits_lead_to_a_start_that_no_search_would_find(engines):
    job = engines.job("model { m ~ dgamma(1, 1.0E-9); y ~ dpois(m - 1.0E6) }", {"y": 50}, chains=2)
    with pytest.raises(Declined, match=r"m\.bug:1: y has no density"):
        engines.start(job)
    m = engines.start(replace(job, inits=({"m": np.array(1e6 + 1)},))).advance(200, 1)["m"]
    assert m.mean() - 1e6 == pytest.approx(51, abs=3)


def test_a_mode_that_misleads_is_set_aside(engines, monkeypatch):
    monkeypatch.setattr("harness.engines.hmc.laplace.Laplace.search", lambda *_: None)
    job = engines.job(*EXAMPLES["linear"], ess=400)
    result, facts = engines.converged(job)
    seen = ~np.isnan(job.data["y"])
    slope, found = np.polyfit(job.data["x"][seen], job.data["y"][seen], 1)[0], result.summary.loc["b"]
    assert facts["whitening"] == "draws"
    assert found["mean"] == pytest.approx(slope, abs=4.5 * found["mcse"])
