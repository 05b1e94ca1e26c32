"""JAGS's distributions as terms. Every density keeps its constants, so that JAGS can check it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf, pi
from math import log as ln
from typing import Any, Literal

import numpy as np

from harness.bugs.graph import variates
from harness.bugs.graph.functions import exp, inverse, lgamma, log, log1p, logdet, matmul, side, sqrt, total, where
from harness.bugs.graph.terms import Constant, Operand, Term, constant, each

type Bounds = tuple[Operand | None, Operand | None]
type Pair = tuple[Term, Term]

FAR = 1e6  # the distance to a wall that is not there


@dataclass(frozen=True)
class Distribution:
    """Each function takes the distribution's parameters, after the value where it needs one.

    A wall is an edge of the parameter space where the density stops without first falling to 0. `density` goes on
    smoothly past it, and `walls` says how far inside the parameters are, roughly in units of log density.
    """

    shapes: str  # of the value, then each parameter: s for a scalar, v for a vector, m for a square matrix
    density: Callable[..., Term]
    values: Literal["real", "whole", "simplex", "definite"] = "real"
    support: Callable[..., Bounds] = lambda *_: (None, None)
    spread: tuple[int, ...] = ()  # the parameters that set its width
    centred: bool = False  # whether its first parameter is a typical value, or that value's logarithm
    tails: Callable[..., Pair] | None = None  # the probabilities up to and above a value, each to full precision
    walls: Callable[..., list[Term]] = lambda *_: []
    scipy: Callable[..., tuple[Any, ...]] | None = None  # a name in scipy.stats, and its arguments
    draw: Callable[..., Any] | None = None  # for those that scipy.stats cannot draw in batches


def _times_log(count: Term, p: Term) -> Term:
    return count * log(where(count, p, 1))


def _empty(count: Term, expected: Term) -> list[Term]:
    """Nothing in the likelihood keeps an expected count above 0 if the count is 0."""
    return [] if isinstance(count, Constant) and count.value.all() else [where(count, FAR, expected)]


def _log_beta(a: Term, b: Term) -> Term:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def _normal(x: Term, mu: Term, tau: Term) -> Term:
    return 0.5 * log(tau / (2 * pi)) - 0.5 * tau * (x - mu) * (x - mu)


def _gamma(x: Term, r: Term, rate: Operand) -> Term:
    return r * log(rate) - lgamma(r) + (r - 1) * log(x) - rate * x


def _logistic(x: Term, mu: Term, tau: Term) -> Term:
    return log(tau) - tau * (x - mu) - 2 * each("logaddexp", 0, tau * (mu - x))


def _binomial(x: Term, p: Term, n: Term) -> Term:
    return lgamma(n + 1) - lgamma(x + 1) - lgamma(n - x + 1) + _times_log(x, p) + _times_log(n - x, 1 - p)


def _quadratic(x: Term, mu: Term, precision: Term) -> Term:
    return total((x - mu) * matmul(precision, x - mu))


def _multinormal(x: Term, mu: Term, precision: Term) -> Term:
    return 0.5 * (logdet(precision) - x.size * ln(2 * pi) - _quadratic(x, mu, precision))


def _student(x: Term, mu: Term, precision: Term, k: Term) -> Term:
    half = (k + x.size) / 2
    scale = logdet(precision) if x.shape else log(precision)
    distance = _quadratic(x, mu, precision) if x.shape else precision * (x - mu) * (x - mu)
    return lgamma(half) - lgamma(k / 2) + 0.5 * (scale - x.size * log(k * pi)) - half * log1p(distance / k)


def _wishart(x: Term, r: Term, k: Term) -> Term:
    m = side(x)
    multigamma = m * (m - 1) / 4 * ln(pi) + total(lgamma((k - constant(np.arange(m))) / 2))
    return 0.5 * ((k - m - 1) * logdet(x) + k * (logdet(r) - m * ln(2)) - total(r * x)) - multigamma


def _multinomial(x: Term, p: Term, n: Term) -> Term:
    ways = where(each("equal", total(x), n), lgamma(n + 1) - total(lgamma(x + 1)), -inf)
    return ways + total(_times_log(x, p)) - n * log(total(p))


def _chosen(x: Term, p: Term) -> Term:
    return each("equal", x, constant(np.arange(1, p.size + 1).squeeze()))


def _symmetric(cdf: str, z: Term) -> Pair:
    return each(cdf, z), each(cdf, -z)


def _from_one_side(z: Term, beyond: Term) -> Pair:
    return where(z < 0, beyond, 1 - beyond), where(z < 0, 1 - beyond, beyond)


def _from_hazard(hazard: Term) -> Pair:
    return -each("expm1", -hazard), exp(-hazard)


def _gamma_tails(shape: Term, x: Term) -> Pair:
    return each("gammainc", shape, x), each("gammaincc", shape, x)


def _beta_tails(a: Operand, b: Operand, x: Term) -> Pair:
    return each("betainc", a, b, x), each("betainc", b, a, 1 - x)


def _student_tails(x: Term, mu: Term, tau: Term, k: Term) -> Pair:
    z = where(x - mu, x - mu, 1)  # betainc has no derivative at the centre, where a half-t is cut
    return _from_one_side(z, where(x - mu, _beta_tails(k / 2, 0.5, k / (k + tau * z * z))[0], 1) / 2)


def _raised(x: Term, exponent: Term) -> Term:
    return exp(exponent * log(x))


_located = partial(Distribution, spread=(1,), centred=True)
_positive = partial(Distribution, support=lambda *_: (0, None))
_count = partial(_positive, values="whole")

DISTRIBUTIONS = {
    "dnorm": _located(
        "sss",
        _normal,
        tails=lambda x, mu, tau: _symmetric("ndtr", (x - mu) * sqrt(tau)),
        scipy=lambda mu, tau: ("norm", mu, tau**-0.5),
    ),
    "dt": _located("ssss", _student, tails=_student_tails, scipy=lambda mu, tau, k: ("t", k, mu, tau**-0.5)),
    "ddexp": _located(
        "sss",
        lambda x, mu, tau: log(tau / 2) - tau * each("abs", x - mu),
        spread=(),  # a kink has no curvature to whiten by
        tails=lambda x, mu, tau: _from_one_side(x - mu, exp(-tau * each("abs", x - mu)) / 2),
        scipy=lambda mu, tau: ("laplace", mu, 1 / tau),
    ),
    "dlogis": _located(
        "sss",
        _logistic,
        tails=lambda x, mu, tau: _symmetric("expit", tau * (x - mu)),
        scipy=lambda mu, tau: ("logistic", mu, 1 / tau),
    ),
    "dlnorm": _located(
        "sss",
        lambda x, mu, tau: _normal(log(x), mu, tau) - log(x),
        support=lambda *_: (0, None),
        tails=lambda x, mu, tau: _symmetric("ndtr", (log(x) - mu) * sqrt(tau)),
        scipy=lambda mu, tau: ("lognorm", tau**-0.5, 0, np.exp(mu)),
    ),
    "dunif": Distribution(
        "sss",
        lambda x, a, b: -log(b - a),
        support=lambda a, b: (a, b),
        scipy=lambda a, b: ("uniform", a, b - a),
    ),
    "dbeta": Distribution(
        "sss",
        lambda x, a, b: (a - 1) * log(x) + (b - 1) * log1p(-x) - _log_beta(a, b),
        support=lambda a, b: (0, 1),
        spread=(0, 1),
        tails=lambda x, a, b: _beta_tails(a, b, x),
        scipy=lambda a, b: ("beta", a, b),
    ),
    "dgamma": _positive(
        "sss",
        _gamma,
        spread=(0,),
        tails=lambda x, r, rate: _gamma_tails(r, rate * x),
        scipy=lambda r, rate: ("gamma", r, 0, 1 / rate),
    ),
    "dchisqr": _positive(
        "ss",
        lambda x, k: _gamma(x, k / 2, 0.5),
        spread=(0,),
        tails=lambda x, k: _gamma_tails(k / 2, x / 2),
        scipy=lambda k: ("chi2", k),
    ),
    "dexp": _positive(
        "ss",
        lambda x, rate: log(rate) - rate * x,
        tails=lambda x, rate: _from_hazard(rate * x),
        scipy=lambda rate: ("expon", 0, 1 / rate),
    ),
    "dweib": _positive(
        "sss",
        lambda x, v, rate: log(v) + log(rate) + (v - 1) * log(x) - rate * _raised(x, v),
        spread=(0,),
        tails=lambda x, v, rate: _from_hazard(rate * _raised(x, v)),
        scipy=lambda v, rate: ("weibull_min", v, 0, rate ** (-1 / v)),
    ),
    "dgen.gamma": _positive(
        "ssss",
        lambda x, r, rate, b: log(b) + b * r * log(rate * x) - log(x) - _raised(rate * x, b) - lgamma(r),
        spread=(0, 2),
        tails=lambda x, r, rate, b: _gamma_tails(r, _raised(rate * x, b)),
        scipy=lambda r, rate, b: ("gengamma", r, b, 0, 1 / rate),
    ),
    "df": _positive(
        "sss",
        lambda x, n, m: n / 2 * log(n * x / m) - log(x) - (n + m) / 2 * log1p(n * x / m) - _log_beta(n / 2, m / 2),
        spread=(0, 1),
        tails=lambda x, n, m: _beta_tails(n / 2, m / 2, n * x / (n * x + m)),
        scipy=lambda n, m: ("f", n, m),
    ),
    "dpar": Distribution(
        "sss",
        lambda x, alpha, c: log(alpha) + alpha * log(c) - (alpha + 1) * log(x),
        support=lambda alpha, c: (c, None),
        tails=lambda x, alpha, c: _from_hazard(alpha * log(x / c)),
        scipy=lambda alpha, c: ("pareto", alpha, 0, c),
    ),
    "dbern": _count(
        "ss",
        lambda x, p: log(where(x, p, 1 - p)),
        support=lambda p: (0, 1),
        walls=lambda x, p: [where(x, 1 - p, p)],
        scipy=lambda p: ("bernoulli", p),
    ),
    "dbin": _count(
        "sss",
        _binomial,
        support=lambda p, n: (0, n),
        tails=lambda x, p, n: _beta_tails(n - x, x + 1, 1 - p),
        walls=lambda x, p, n: _empty(x, n * p) + _empty(n - x, n * (1 - p)),
        scipy=lambda p, n: ("binom", n.astype(int), p),
    ),
    "dpois": _count(
        "ss",
        lambda x, rate: _times_log(x, rate) - rate - lgamma(x + 1),
        tails=lambda x, rate: _gamma_tails(x + 1, rate)[::-1],
        walls=_empty,
        scipy=lambda rate: ("poisson", rate),
    ),
    "dnegbin": _count(
        "sss",
        lambda x, p, r: lgamma(x + r) - lgamma(r) - lgamma(x + 1) + r * log(p) + _times_log(x, 1 - p),
        tails=lambda x, p, r: _beta_tails(r, x + 1, p),
        walls=lambda x, p, r: _empty(x, r * (1 - p)),
        scipy=lambda p, r: ("nbinom", r, p),
    ),
    "dcat": _count(
        "sv",
        lambda x, p: log(total(where(_chosen(x, p), p, 0)) / total(p)),
        support=lambda p: (1, p.size),
        walls=lambda x, p: [p],
        draw=variates.categorical,
    ),
    "dinterval": _count(
        "ssv",
        lambda x, t, cuts: where(each("equal", x, total(where(t > cuts, 1, 0))), 0, -inf),
        draw=lambda rng, t, cuts: (t[..., None] > cuts).sum(-1),
    ),
    "dmulti": Distribution(
        "vvs", _multinomial, "whole", walls=lambda x, p, n: _empty(x, n * p / total(p)), draw=variates.multinomial
    ),
    "ddirch": Distribution(
        "vv",
        lambda x, alpha: lgamma(total(alpha)) + total((alpha - 1) * log(x) - lgamma(alpha)),
        "simplex",
        spread=(0,),
        draw=variates.dirichlet,
    ),
    "dmnorm": _located("vvm", _multinormal, draw=variates.multinormal),
    "dmnorm.vcov": _located(
        "vvm",
        lambda x, mu, covariance: _multinormal(x, mu, inverse(covariance)),
        draw=lambda rng, mu, covariance: variates.multinormal(rng, mu, np.linalg.inv(covariance)),
    ),
    "dmt": _located("vvms", _student, draw=variates.student),
    "dwish": Distribution("mms", _wishart, "definite", spread=(1,), draw=variates.wishart),
}
_ALIASES = {
    **{"dbinom": "dbin", "dchisq": "dchisqr", "ddirich": "ddirch"},
    **{"dggamma": "dgen.gamma", "dnbinom": "dnegbin", "dweibull": "dweib"},
}
DISTRIBUTIONS |= {alias: DISTRIBUTIONS[name] for alias, name in _ALIASES.items()}
