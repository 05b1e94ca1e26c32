"""Maps from unbounded coordinates onto each kind of support, with the logarithm of their Jacobian determinant."""

from collections.abc import Callable
from math import isqrt, pi
from math import log as ln

import numpy as np

from harness.bugs.graph.functions import combine, exp, log, matmul, reshape, select, sqrt, total, transpose
from harness.bugs.graph.terms import Term, as_term, constant, each, fold

type Mapped = tuple[Term, Term]
type Transform = Callable[[Term], Mapped]


def interval(u: Term, lower: Term | None = None, upper: Term | None = None) -> Mapped:
    """Between two bounds, the normal distribution function makes a uniform prior exactly normal."""
    if lower and upper:
        return lower + (upper - lower) * each("ndtr", u), log((upper - lower) / (2 * pi) ** 0.5) - 0.5 * u * u
    if lower:
        return lower + exp(u), u
    return (upper - exp(-u), -u) if upper else (u, as_term(0))


def eased(u: Term, lower: Term, upper: Term) -> Mapped:
    """A polynomial ramp over (-3, 3), with no density beyond. It bends a ridge far less than `interval` does."""
    t = (u + 3) / 6
    return lower + (upper - lower) * t * t * t * (10 + t * (6 * t - 15)), log(5 * (upper - lower)) + 2 * log(
        t * (1 - t)
    )


def standardised(mean: Term, precision: Term, u: Term) -> Mapped:
    return mean + u / sqrt(precision), -0.5 * log(precision)


def _level(u: Term) -> Term:
    """The same lengths and angles, laid in the plane of vectors that are one longer and sum to 0."""
    root = (u.size + 1) ** 0.5
    return combine(u - total(u) / (root * (root - 1)), total(u) / root)


def log_ratios(u: Term) -> Mapped:
    """A simplex whose edges are infinitely far away, which suits shares that may be tiny."""
    logs = _level(u)
    logs = logs - fold("max", logs)
    logs = logs - log(total(exp(logs)))
    return exp(logs), total(logs) + 0.5 * ln(logs.size)


def square_roots(u: Term) -> Mapped:
    """A simplex on which a Dirichlet step is as wide at any share, so that one whitening fits a whole walk.

    The roots of the shares lie on a sphere, and `u` is its stereographic projection, centred on equal shares.
    """
    squared = total(u * u)
    shrink = 1 / (1 + squared)
    roots = ((1 - squared) / (u.size + 1) ** 0.5 + 2 * _level(u)) * shrink
    # Taking the logarithm of each root leaves no density where one is negative.
    return roots * roots, total(log(roots)) + u.size * log(4 * shrink)


def definite(u: Term) -> Mapped:
    """A positive definite matrix from its Cholesky factor: first the diagonal's logarithms, then what lies below."""
    m = isqrt(2 * u.size)
    logs = select(u, np.arange(m))
    source = np.full((m, m), m + u.size)
    source[np.diag_indices(m)] = np.arange(m)
    source[np.tril_indices(m, -1)] = np.arange(2 * m, m + u.size)
    factor = reshape(select(combine(exp(logs), u, as_term(0)), source.ravel()), (m, m))
    return matmul(factor, transpose(factor)), m * ln(2) + total(logs * constant(m + 1 - np.arange(m)))
