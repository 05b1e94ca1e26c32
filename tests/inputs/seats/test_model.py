"""The model text, run in JAGS."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import harness
from harness.arrays import pool
from harness.checks.verdicts import judge, status

Z = 4.5


def test_the_posterior_is_that_of_the_model_as_the_post_writes_it(small_study):
    fit = harness.fit(small_study(prior="informative", prior_variance=0.2), engine="jags")
    data, shares = fit.subject.data, pool(fit.draws)["share"]

    # In log ratios a Dirichlet's density is the multinomial likelihood, so the importance weight is the prior.
    rng = np.random.default_rng(0)
    counts = [data["respondents"][data["group"] == group].sum(axis=0) for group in (1, 2, 3)]
    proposed = np.stack([rng.dirichlet(row, 200_000) for row in counts], axis=1)
    effects = np.log(proposed / proposed[..., :1])
    effects[:, 1:] -= effects[:, :1]
    weights = stats.norm.pdf(effects, data["priorMean"], data["priorSd"])[..., 1:].prod(axis=(1, 2))
    reference_ess = weights.sum() ** 2 / (weights**2).sum()

    assert reference_ess > 100
    error = shares.std(axis=0) * np.sqrt(1 / 1000 + 1 / reference_ess)
    np.testing.assert_array_less(abs(shares.mean(axis=0) - np.average(proposed, axis=0, weights=weights)), Z * error)


def test_without_polls_both_copies_follow_the_prior(small_study):
    fit = harness.fit(small_study(use_polls=False, prior="informative"), engine="jags")
    prior = fit.subject.election.prior
    for name in ("share", "priorShare"):
        shares = pool(fit.draws)[name]
        effects = np.log(shares / shares[..., :1])
        effects[:, 1:] -= effects[:, :1]
        standard = ((effects - prior.mean) / prior.sd)[..., 1:].reshape(len(shares), -1)
        np.testing.assert_allclose(standard.mean(axis=0), 0, atol=Z / np.sqrt(len(shares)))
        np.testing.assert_allclose(np.cov(standard.T), np.eye(6), atol=Z * np.sqrt(2 / len(shares)))


def test_one_poll_with_no_split_by_group_is_enough(small_study):
    poll = {"pollster": "A", "date": "2030-01-01", "group": "All", "red": 6000, "blue": 3000, "gold": 1000}
    fit = harness.fit(small_study(polls=pd.DataFrame([poll])), engine="jags")
    assert fit.tables["seats"].seats.to_dict() == {"blue": 2, "red": 2, "gold": 0}  # Cedar and Damson fall


@pytest.mark.parametrize("name", ["uk-snap", "uk-face-value-vague", "uk-face-value-informative"])
def test_published_cells_match_or_hold_their_declared_gaps(name):
    fit = harness.fit(harness.load(name, seed=2017), engine="jags")
    verdicts = pd.concat(judge(table, fit.estimates, "converged") for table in fit.study.published)
    assert fit.run.converged
    assert status(verdicts.assign(study=name)) == 0, verdicts[verdicts.verdict != "matches"]
