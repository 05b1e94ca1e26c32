import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from harness.engines.hmc.banded import Matrix, find_structure
from harness.engines.hmc.kernel import State, transition
from harness.engines.hmc.metric import learn


@pytest.mark.parametrize("hubs", [0, 3])
def test_a_shuffled_band_and_border_are_found_and_factorised(hubs):
    rng, size = np.random.default_rng(0), 80
    root = np.tril(np.triu(rng.normal(size=(size, size)), -2)) + 4 * np.eye(size)
    root[size - hubs :] += np.tril(rng.normal(size=(size, size)))[size - hubs :]
    shuffle = rng.permutation(size)
    matrix = (root @ root.T)[np.ix_(shuffle, shuffle)]
    structure = find_structure(csr_array(matrix != 0), np.arange(size), np.ones(size))
    assert (structure.border, structure.width) in [(hubs, 2), (hubs, 3)]

    ordered = matrix[np.ix_(structure.order, structure.order)]
    filled = Matrix.from_products(structure, ordered.dot, rng.uniform(1, 2, size))
    factor, dense, x = filled.factor(np.zeros(size)), np.linalg.cholesky(ordered), rng.normal(size=size)
    np.testing.assert_allclose(factor.solve(x), np.linalg.solve(dense, x))
    np.testing.assert_allclose(factor.solve_transposed(x), np.linalg.solve(dense.T, x))
    np.testing.assert_allclose(factor.times_transposed(x), dense.T @ x)
    assert factor.log_determinant == pytest.approx(np.linalg.slogdet(matrix)[1] / 2)
    assert filled.factor(np.full(size, -100.0)) is None


class LogGamma:
    """Half the logarithm of an exponential variate: ever stiffer to the right, and with a wall at -1."""

    def state(self, z):
        return State(z, float((2 * z - np.exp(2 * z))[0]), 2 - 2 * np.exp(2 * z) + z, z, np.flatnonzero(z < -1))

    def normals(self, state):
        return np.ones((1, 1))


def test_transitions_keep_the_target_even_when_the_step_is_far_too_long():
    rng, space, exact = np.random.default_rng(0), LogGamma(), stats.expon(np.exp(-2))
    starts = np.log(exact.rvs(6000, random_state=rng)) / 2
    outcomes = [transition(space, space.state(np.array([z])), 1.3, 1, rng) for z in starts]
    ends = np.array([outcome.state.z[0] for outcome in outcomes])
    assert np.mean(ends != starts) > 0.3
    assert np.mean([outcome.acceptance == 0 for outcome in outcomes]) > 0.2  # refined
    assert np.mean([outcome.inside < 1 for outcome in outcomes]) > 0.05  # bounced
    assert stats.kstest(np.exp(2 * ends), exact.cdf).pvalue > 1e-4


@pytest.mark.parametrize("size", [5, 300])
def test_the_metric_finds_a_misjudged_direction(size):
    rng = np.random.default_rng(0)
    direction = np.ones(size) / np.sqrt(size)
    covariance = np.eye(size) + 15 * np.outer(direction, direction)
    draws = rng.multivariate_normal(np.full(size, 3), covariance, 400)
    metric = learn(draws, np.linalg.solve(covariance, 3 - draws.T).T)
    root = metric.white(np.eye(size)) - metric.centre
    ratios = np.linalg.eigvals(np.linalg.solve(root.T @ root, covariance)).real
    assert ratios.min() > 0.7 and ratios.max() < 1.5
    np.testing.assert_allclose(metric.centre, 3, atol=0.05)
