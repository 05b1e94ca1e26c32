import numpy as np
import pytest

from harness.inputs.seats.priors import informative

SHARES = np.array([0.4, 0.33, 0.15, 0.11, 0.006, 0.004])


@pytest.mark.parametrize("weights", [[1.0], [0.52, 0.48], [0.2, 0.3, 0.5]])
@pytest.mark.parametrize("variance", [1e-6, 0.05, 2])
def test_the_mixture_of_risks_has_the_historical_mean_and_the_variance_asked_for(weights, variance):
    prior = informative(SHARES, np.array(weights), variance)
    nodes, mass = np.polynomial.hermite_e.hermegauss(40)
    grid = np.array(np.meshgrid(*[nodes] * len(weights))).reshape(len(weights), -1)
    mass = np.prod(np.meshgrid(*[mass / mass.sum()] * len(weights)), axis=0).ravel()
    for party in range(1, len(SHARES)):
        alpha, *betas = prior.mean[:, party, None] + prior.sd[:, party, None] * grid
        mixture = weights @ np.exp([alpha, *(alpha + beta for beta in betas)])
        mean = mass @ mixture
        assert mean == pytest.approx(SHARES[party] / SHARES[0], rel=1e-6)
        assert mass @ (mixture - mean) ** 2 == pytest.approx(variance, rel=1e-4)


def test_the_rule_that_picks_one_solution():
    prior = informative(SHARES, np.array([0.52, 0.48]), 0.05)
    assert not prior.mean[1].any()
    np.testing.assert_array_equal(prior.sd[0], prior.sd[1])
