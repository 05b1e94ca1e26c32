"""JAGS cannot see a transform, so its support and Jacobian are tested here."""

import jax
import numpy as np
import pytest

import harness.bugs.compiler.density  # noqa: F401  (turns on double precision)
from harness.bugs.compiler import transforms
from harness.bugs.compiler.tape import record
from harness.bugs.graph.terms import Term, as_term

LOW, HIGH = as_term(-1), as_term(3)


def on_simplex(x):
    return (x > 0).all() and abs(x.sum() - 1) < 1e-14


def is_definite(x):
    return np.allclose(x, x.T) and np.linalg.eigvalsh(x).min() > 0


def played(transform, shape):
    u = Term(shape)
    tape, constants = record(list(transform(u)), [u])
    return jax.jit(lambda at: [out[..., 0, 0] for out in tape.play(at.reshape(*shape, 1, 1), *constants)])


@pytest.mark.parametrize(
    ("transform", "shape", "spread", "free", "in_support"),
    [
        (transforms.interval, (), 2, np.ravel, np.isfinite),
        (lambda u: transforms.interval(u, LOW, None), (), 2, np.ravel, lambda x: x > -1),
        (lambda u: transforms.interval(u, None, HIGH), (), 2, np.ravel, lambda x: x < 3),
        (lambda u: transforms.interval(u, LOW, HIGH), (), 2, np.ravel, lambda x: -1 < x < 3),
        (lambda u: transforms.eased(u, LOW, HIGH), (), 1, np.ravel, lambda x: -1 < x < 3),
        (lambda u: transforms.standardised(LOW, HIGH, u), (), 1, np.ravel, np.isfinite),
        *((transforms.log_ratios, (k,), 2, lambda x: x[:-1], on_simplex) for k in (1, 4)),
        *((transforms.square_roots, (k,), 0.06, lambda x: x[:-1], on_simplex) for k in (1, 4)),
        (transforms.definite, (6,), 1, lambda x: x[np.tril_indices(3)], is_definite),
    ],
)
def test_support_and_jacobian(transform, shape, spread, free, in_support):
    mapped = played(transform, shape)
    jacobian = jax.jit(jax.jacfwd(lambda u: mapped(u)[0]))
    for u in spread * np.random.default_rng(0).normal(size=(10, int(np.prod(shape)))):
        value, log_jacobian = map(np.asarray, mapped(u))
        assert in_support(value)
        matrix = free(np.asarray(jacobian(u))).reshape(len(u), len(u))
        assert log_jacobian == pytest.approx(np.linalg.slogdet(matrix)[1], abs=1e-9)


def test_square_roots_cover_the_simplex_once():
    """The Jacobian integrates to the simplex's area, where it is defined."""
    grid = np.stack(np.meshgrid(*[np.linspace(-1.5, 1.5, 601)] * 2), -1).reshape(-1, 2)
    log_jacobian = jax.vmap(played(transforms.square_roots, (2,)))(grid)[1]
    assert np.nansum(np.exp(log_jacobian)) * 0.005**2 == pytest.approx(1 / 2, rel=1e-3)
