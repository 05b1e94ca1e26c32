"""The draws against exact answers and against JAGS's. Every bound is a multiple of the Monte Carlo error."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from harness.engines.diagnostics import ess
from tests.engines.hmc.examples import EXAMPLES, INITS

LIMIT = 4.5  # standard errors
QUICK = ("linear", "funnel", "multivariate", "ordered")


def share_below(draws, point):
    """The share of draws below the point, and their effective number."""
    below = (draws < point).astype(float)
    return below.mean(), min(ess(below[None])[0], below.size)


def assert_follows(draws, quantile):
    for probability in (0.05, 0.3, 0.7, 0.95):
        share, size = share_below(draws, quantile(probability))
        assert abs(share - probability) < LIMIT * np.sqrt(probability * (1 - probability) / size)


def assert_agree(ours, theirs):
    for name in ours:
        for index in np.ndindex(ours[name].shape[2:]):
            both = [draws[name][:, :, *index] for draws in (ours, theirs)]
            if np.ptp(both[0]) > 1e-12:
                for probability in (0.1, 0.5, 0.9):
                    point = np.quantile(np.concatenate(both, axis=None), probability)
                    (a, m), (b, n) = (share_below(draws, point) for draws in both)
                    error = np.sqrt(probability * (1 - probability) * (1 / m + 1 / n))
                    assert abs(a - b) < LIMIT * error, (name, index, probability)


def on_grid(grid, log_density):
    """The quantile function."""
    weights = np.exp(log_density - log_density.max())
    return lambda probability: np.interp(probability, np.cumsum(weights) / weights.sum(), grid)


def test_conjugate_models(engines):
    text = """model {
        m ~ dnorm(1, 0.5); a ~ dnorm(m, 2)
        p ~ dbeta(0.5, 0.5); b ~ dbin(p, 12)
        rate ~ dgamma(0.3, 1); c ~ dpois(4 * rate)
        shares ~ ddirch(c(0.5, 1, 2)); d ~ dmulti(shares, 9)
        Omega ~ dwish(R, 3); e ~ dmnorm(c(0, 0), Omega)
        again ~ dnorm(m, 2)
    }"""
    data = {"a": 3, "b": 0, "c": 1, "d": [0, 2, 7], "e": [1, 2], "R": np.eye(2)}
    draws = engines.converged(engines.job(text, data, ["m", "p", "rate", "shares", "Omega", "again"], ess=2000))[
        0
    ].draws
    assert_follows(draws["m"], stats.norm(6.5 / 2.5, 2.5**-0.5).ppf)
    assert_follows(draws["again"], stats.norm(6.5 / 2.5, 0.9**0.5).ppf)
    assert_follows(draws["p"], stats.beta(0.5, 12.5).ppf)
    assert_follows(draws["rate"], stats.gamma(1.3, scale=1 / 5).ppf)
    assert_follows(draws["shares"][..., 0], stats.beta(0.5, 12).ppf)
    assert_follows(draws["Omega"][..., 0, 0], stats.chi2(4, scale=5 / 6).ppf)


def test_posteriors_that_press_on_walls(engines):
    text = """model {
        for (i in 1:6) { rate[i] ~ dnorm(0, 1); none[i] ~ dpois(3 * rate[i]) }
        top ~ dpar(1, 0.5); for (i in 1:3) { y[i] ~ dunif(0, top) }
    }"""
    draws = engines.converged(engines.job(text, {"none": np.zeros(6), "y": [1, 2, 0.1]}, ess=500))[0].draws
    assert_follows(draws["rate"][..., 0], stats.truncnorm(3, np.inf, -3).ppf)
    assert_follows(draws["top"], stats.pareto(4, scale=2).ppf)


def test_the_neck_of_a_funnel(engines):
    text, data = EXAMPLES["funnel"]
    result, facts = engines.converged(engines.job(text, data, ["s"]))
    s = np.linspace(0.001, 80, 40_000)
    weights = 1 / (s[:, None] ** 2 + data["se"] ** 2)
    precision, pull = weights.sum(1) + 0.04, weights @ data["y"]
    twice = np.log(weights).sum(1) - np.log(precision) - weights @ data["y"] ** 2 + pull**2 / precision
    assert_follows(result.draws["s"], on_grid(s, twice / 2 + stats.cauchy.logpdf(s, scale=5)))
    assert facts["hyperparameters"] == 1


def test_a_funnel_that_is_not_normal(engines):
    text = "model { k ~ dexp(0.1); for (j in 1:8) { p[j] ~ dbeta(k + 1, k + 1); y[j] ~ dbin(p[j], 20) } }"
    y, k = np.array([3, 9, 10, 12, 8, 15, 11, 7]), np.linspace(0.001, 150, 30_000)[:, None]
    marginal = (special.betaln(k + 1 + y, k + 21 - y) - special.betaln(k + 1, k + 1)).sum(1) - 0.1 * k[:, 0]
    draws = engines.converged(engines.job(text, {"y": y}, ["k"], ess=500))[0].draws
    assert_follows(draws["k"], on_grid(k[:, 0], marginal))


def test_a_dirichlet_walk_against_its_own_prior(engines):
    """The last step's data say nothing, so the first step keeps its prior, in square-root coordinates."""
    text = """model { w[1, 1:3] ~ ddirch(c(4, 8, 20)); w[2, 1:3] ~ ddirch(500 * w[1, ]); y ~ dnorm(0 * w[2, 1], 1) }"""
    draws = engines.converged(engines.job(text, {"y": 0}))[0].draws
    assert_follows(draws["w"][:, :, 0, 0], stats.beta(4, 28).ppf)


def test_a_model_without_data_is_simulated(engines):
    text = "model { v ~ dnorm(0, 1 / 9); x ~ dnorm(0, exp(-v)); z <- x * exp(-v / 2) }"
    assert_follows(engines.converged(engines.job(text, {}, ["z"]))[0].draws["z"], stats.norm.ppf)


@pytest.mark.parametrize("name", [n if n in QUICK else pytest.param(n, marks=pytest.mark.slow) for n in EXAMPLES])
def test_the_engines_agree(engines, name):
    job = engines.job(*EXAMPLES[name], ess=600, chains=2 if name in QUICK else 4)
    if name in INITS:
        job = replace(job, inits=(INITS[name],) * 4)
    assert_agree(*(engines.converged(job, engine)[0].draws for engine in ("hmc", "jags")))
