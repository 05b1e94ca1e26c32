"""Random vectors and matrices, for whole batches of parameters. Here the batch's axes come first."""

import numpy as np
from numpy.random import Generator

from harness.arrays import Array


def multinomial(rng: Generator, p: Array, n: Array) -> np.ndarray:
    return rng.multinomial(n.astype(int), p / p.sum(-1, keepdims=True))


def categorical(rng: Generator, p: Array) -> np.ndarray:
    return multinomial(rng, p, np.ones(p.shape[:-1])).argmax(-1) + 1


def dirichlet(rng: Generator, alpha: Array) -> Array:
    """In logarithms, because every gamma variate of a small shape may underflow."""
    logs = np.log(rng.gamma(alpha + 1)) - rng.exponential(size=alpha.shape) / alpha
    weights = np.exp(logs - logs.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def _covariance_root(precision: Array) -> Array:
    return np.linalg.inv(np.linalg.cholesky(precision)).mT


def multinormal(rng: Generator, mu: Array, precision: Array) -> Array:
    return mu + np.matvec(_covariance_root(precision), rng.standard_normal(mu.shape))


def student(rng: Generator, mu: Array, precision: Array, k: Array) -> Array:
    return mu + multinormal(rng, 0 * mu, precision) * np.sqrt(k / rng.chisquare(k))[..., None]


def wishart(rng: Generator, r: Array, k: Array) -> Array:
    """Bartlett's decomposition."""
    m = r.shape[-1]
    diagonal = np.sqrt(rng.chisquare(k[..., None] - np.arange(m)))
    root = _covariance_root(r) @ (np.tril(rng.standard_normal(r.shape), -1) + diagonal[..., None] * np.eye(m))
    return root @ root.mT
