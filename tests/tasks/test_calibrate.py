from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import harness
from harness.checks.ranks import rank, uniformity
from harness.engines import run as engines
from harness.engines.converge import Sample
from harness.engines.diagnostics import summarise
from harness.errors import InputError

pytestmark = pytest.mark.usefixtures("in_process")


def use_sampler(monkeypatch, distort):
    """The normal mean's exact posterior, then distorted."""

    def sample(job, *_):
        z = np.random.default_rng(job.seed).normal(size=(2, 200))
        draws = {"mu": distort(job.data["y"].sum() / 4.01, z / 4.01**0.5)}
        return Sample(draws, summarise(draws), None, 1), {"engine": "jags"}

    monkeypatch.setattr(engines, "sample", sample)


@pytest.mark.parametrize(
    ("distort", "quantity", "fault"),
    [
        (lambda mean, noise: mean + noise / 2, "mu", "draws too narrow"),
        (lambda mean, noise: mean + noise * 2, "mu", "draws too wide"),
        (lambda mean, noise: mean + noise + 0.4, "mu", "draws too high"),
        (lambda mean, noise: noise * 10 * 4.01**0.5, "log likelihood", "draws too low"),  # the prior
    ],
)
def test_a_sampler_broken_on_purpose_is_caught(mean_study, monkeypatch, distort, quantity, fault):
    use_sampler(monkeypatch, distort)
    result = harness.calibrate(mean_study, cache=False)
    assert (result.verdict, result.status) == ("miscalibrated", 1)
    assert result.tests.at[quantity, "fault"] in (fault, "draws too narrow" if quantity != "mu" else fault)


def test_the_exact_sampler_passes_and_is_charted(mean_study, monkeypatch, cli, tmp_path):
    use_sampler(monkeypatch, np.add)
    result = cli("calibrate", mean_study, "--no-cache", "--out", tmp_path / "out")
    assert (result.code, result.out.split(":")[0]) == (0, "calibrated")
    assert "<img" in (tmp_path / "out" / "report.html").read_text()


def test_prior_draws_with_no_likelihood_are_drawn_again(write):
    model = write("rate.bug", "model { rate ~ dnorm(1, 0.04); for (i in 1:3) { y[i] ~ dpois(rate) } }")
    result = harness.calibrate(harness.load(model, data={"y": [1, 2, 3]}, chains=2, ess=200), 20, engine="jags")
    assert result.rejected > 0
    assert result.verdict == "calibrated"


def test_failed_fits_make_it_inconclusive(mean_study, monkeypatch):
    use_sampler(monkeypatch, np.add)
    exact = engines.sample

    def unreliable(job, *rest):
        sample, facts = exact(job, *rest)
        return replace(sample, problem="stuck" if job.seed % 3 == 0 else None), facts

    monkeypatch.setattr(engines, "sample", unreliable)
    assert harness.calibrate(mean_study, 40, cache=False).verdict == "inconclusive"


def test_a_model_with_no_observations_is_refused(write):
    with pytest.raises(InputError, match="both observations and unknowns"):
        harness.calibrate(write("prior.bug", "model { x ~ dnorm(0, 1) }"))


def test_tied_values_rank_uniformly_and_false_alarms_are_rare():
    rng, runs = np.random.default_rng(0), 100

    def alarm():
        values = rng.poisson(0.5, (20, 50, 2))
        return uniformity(pd.DataFrame(rank(values[0], values[1:], rng)))["fault"].any()

    assert sum(alarm() for _ in range(runs)) <= binom.isf(0.001, runs, 0.01)
