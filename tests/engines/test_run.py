import numpy as np
import pytest

import harness

RIDGE = """model {
  for (i in 1:N) { y[i] ~ dnorm(a + b, 1e6) }
  a ~ dnorm(0, 1)
  b ~ dnorm(0, 1)
  %s
}"""
DATA = {"N": 20, "y": np.zeros(20)}


def test_auto_keeps_jags_where_it_mixes(mean_study):
    assert harness.fit(mean_study).label == "jags, converged"


def test_auto_takes_hmc_where_jags_crawls_and_says_why(write):
    big = {"N": 5000, "y": np.zeros(5000)}
    fit = harness.fit(harness.load(write("ridge.bug", RIDGE % ""), data=big))
    assert fit.label == "hmc, converged"
    assert "JAGS's pilot" in fit.run.sampler["why"]
    assert fit.summary.at["a", "sd"] == pytest.approx(0.5**0.5, rel=5 / 1000**0.5)


def test_jags_goes_on_to_the_time_limit_where_hmc_declines(write):
    model = write("ridge.bug", RIDGE % "k ~ dbern(0.5)\n  z ~ dnorm(k, 1)")
    fit = harness.fit(harness.load(model, data={"N": 5000, "y": np.zeros(5000), "z": 1}, time_limit=1, chains=2))
    assert fit.label == "jags, not converged"
    assert "ridge.bug:5" in fit.run.sampler["why"]
    assert fit.summary["mean"].isna().all()
    with pytest.raises(harness.HarnessError, match="has not converged"):
        _ = fit.tables


def test_a_models_own_deviance_passes_the_density_check(write):
    model = write("own.bug", "model { mu ~ dnorm(0, 1); y ~ dnorm(mu, 1); deviance <- pow(y - mu, 2) }")
    assert harness.fit(harness.load(model, data={"y": 1}, monitor="deviance", ess=100), engine="hmc").converged


def test_jags_can_start_from_posterior_draws(write):
    study = harness.load(write("ridge.bug", RIDGE % ""), data=DATA, start_from="posterior", ess=100)
    fit = harness.fit(harness.load(study, model=write("easy.bug", RIDGE.replace("1e6", "0.1") % "")), engine="jags")
    assert fit.converged
    assert fit.run.sampler["started_from_hmc"]


def test_a_node_that_is_sometimes_not_a_number_gets_no_summary(write, caplog):
    model = write("m.bug", "model { a ~ dnorm(0, 1); y ~ dnorm(a, 1); r <- log(a + 2) }")
    fit = harness.fit(harness.load(model, data={"y": 0}, monitor="a,r", ess=4000), engine="hmc")
    assert fit.summary.loc["r"].isna().all()
    assert fit.tables["posterior"].loc["r"].isna().all()
    assert "r is not a number in some draws" in caplog.text


def test_a_random_data_block_need_not_use_all_the_data(write):
    model = write("m.bug", "data { z ~ dnorm(0, 1) }\nmodel { mu ~ dnorm(0, 1); y ~ dnorm(mu, 1); z ~ dnorm(mu, 1) }")
    assert harness.fit(harness.load(model, data={"y": 1}, chains=2)).converged


def test_auto_takes_hmc_where_jags_finds_no_start(write):
    model = write("m.bug", "model { a ~ dnorm(0, 1); b ~ dnorm(0, 1); y ~ dnorm(a + b, 1); ratio <- a / b }")
    study = harness.load(model, data={"y": 1})
    with pytest.raises(harness.HarnessError, match="inits"):
        harness.fit(study, engine="jags")
    a = harness.fit(study).summary.loc["a"]
    assert a["mean"] == pytest.approx(1 / 3, abs=5 * a["mcse"])
