"""Every distribution and function against JAGS's own value."""

import re

import numpy as np
import pytest
from scipy import special, stats

from harness.bugs.compiler.program import Program
from harness.bugs.compiler.tape import log_gamma
from harness.bugs.compiler.values import Monitor
from harness.bugs.graph.distributions import DISTRIBUTIONS
from harness.bugs.graph.functions import FUNCTIONS
from harness.bugs.parser import parse

# `a` is about 1, and unknown. Each scalar has a typical value and a truncation around it.
SCALARS = {
    "dnorm(a, 2 * a)": (0.3, -1, 2),
    "dt(a, 2 * a, 3)": (0.3, -1, 2),
    "ddexp(a, 2 * a)": (0.3, -1, 2),
    "dlogis(a, 2 * a)": (0.3, -1, 2),
    "dlnorm(a, 2 * a)": (1.5, 1, 4),
    "dbeta(2, 3)": (0.3, 0.1, 0.8),
    "dgamma(2 * a, 3 * a)": (0.7, 0.2, 2),
    "dchisqr(3 * a)": (1.5, 1, 4),
    "dexp(2 * a)": (0.7, 0.2, 2),
    "dweib(2 * a, 3 * a)": (0.7, 0.2, 2),
    "dgen.gamma(2 * a, 3 * a, 1.5 * a)": (0.7, 0.2, 2),
    "df(3, 5)": (0.7, 0.2, 2),
    "dpar(2 * a, a / 2)": (1.5, 1, 4),
    "dbin(a / 3, 9)": (4, 2, 6),
    "dpois(3 * a)": (4, 2, 6),
    "dnegbin(a / 3, 2.5)": (4, 2, 6),
}
OTHERS = {
    "dunif(-a, 3 * a)": 0.3,
    "dbern(a / 3)": 1,
    "dcat(a + v)": 2,
    "dinterval(1.5, c(1, 2, 3))": 1,
    "dmulti(a + v, 9)": [0, 4, 5],
    "ddirch(a + v)": [0.2, 0.3, 0.5],
    "dmnorm(a * v, a * M)": [1, 0, 2],
    "dmnorm.vcov(a * v, a * M)": [1, 0, 2],
    "dmt(a * v, a * M, 9 * a)": [1, 0, 2],
    "dwish(a * M, 5 * a)": [[2, 0.1, 0], [0.1, 1, 0.3], [0, 0.3, 3]],
}
DATA = {"v": [0.5, 2, 1], "M": [[2, 0.5, 0.1], [0.5, 1, -0.2], [0.1, -0.2, 3]], "W": [[1, 2, 3], [4, 5, 7]]}
CALLS = [
    *(f"{prefix}{f}(a / 3)" for f in ("cos", "sin", "sinh", "tan", "tanh") for prefix in ("", "a", "arc")),
    *(f"{f}(a / 3)" for f in ("abs", "cosh", "exp", "log", "logfact", "loggam")),
    *(f"{f}(a / 3)" for f in ("cloglog", "icloglog", "logit", "ilogit", "probit", "phi")),
    *(f"{f}(a * v)" for f in ["c", "mean", "order", "prod", "rank", "sd", "sort", "sqrt", "sum", "tan", "tanh"]),
    *(f"(a {op} v)" for op in ["+", "-", "*", "/", "^", ">", ">=", "<", "<=", "==", "!=", "&&", "||"]),
    *(f"{f}(a * (v - 1.3) * 3)" for f in ["round", "trunc", "step"]),
    *("acosh(1 + a)", "arccosh(1 + a)", "-a", "equals(a, a)", "ifelse(v > 1, a, -a)", "dinterval(a, sort(v + 0.4))"),
    *("pow(a, 2)", "pow(a, -2)", "pow(a, -1)", "pow(-a, 3)", "max(a, v)", "min(v, a, 3)", "sum(a, v, M)"),
    *(
        "inprod(v, a * v)",
        "inverse(a * M)",
        "logdet(a * M)",
        "t(a * W)",
        "t(a * v) %*% M",
        "c(a, W, v)",
        "dim(W)",
        "length(W)",
    ),
    *("W %*% (a * M)", "W %*% (a * v)", "(a * v) %*% M", "v %*% (a * v)", "rep(a * v, 2)", "rep(a * v, c(2, 0, 1))"),
    *(f"interp.lin({at} * a, sort(v), a * v)" for at in (0.1, 1.5, 4)),
]


def model(*lines):
    text = "model {\na ~ dunif(0.9, 1.1)\n" + "\n".join(lines) + "\n}"
    return text, {name: np.array(values, float) for name, values in DATA.items() if name in _words(text)}


def _words(text):
    return "".join(c if c.isalnum() else " " for c in text).split()


def simulated(text, data, draws):
    program = Program(parse(text, "m.bug"), data)
    return Monitor(program, {"x": program.shapes["x"]})(np.zeros((draws, 0)), np.random.default_rng(0))["x"]


def test_nothing_goes_untested():
    tested = {id(DISTRIBUTIONS[call.split("(")[0]]) for call in SCALARS | OTHERS}
    assert tested == set(map(id, DISTRIBUTIONS.values()))
    text = " ".join(CALLS)
    operators = {name for name in FUNCTIONS if not name[0].isalpha() and name in text}
    called = operators | set(re.findall(r"([\w.]+)\(", text))
    assert FUNCTIONS.keys() - called == {"neg"}


@pytest.mark.parametrize("calls", [CALLS[:40], CALLS[40:]])
def test_functions(agrees, calls):
    text, data = model(
        *(f"f{i} <- {call}; y[{i + 1}] ~ dnorm(sum(f{i} * f{i}) / 100, 1)" for i, call in enumerate(calls))
    )
    agrees(text, data | {"y": np.zeros(len(calls))})


def test_densities(agrees):
    values = {call: value for call, (value, *_) in SCALARS.items()} | OTHERS
    values |= {"dbeta(2 * a, 3 * a)": 0.3, "df(3 * a, 5 * a)": 0.7, "dt(0, 1, 3 * a)": 2, "dnegbin(0.4, 2 * a)": 0}
    text, data = model(*(f"y{i} ~ {call}" for i, call in enumerate(values)))
    agrees(text, data | {f"y{i}": value for i, value in enumerate(values.values())})


@pytest.mark.slow
def test_every_truncated_density(agrees):
    text, data = model(*(f"y{i} ~ {call} T({low}, {high})" for i, (call, (_, low, high)) in enumerate(SCALARS.items())))
    agrees(text, data | {f"y{i}": value for i, (value, *_) in enumerate(SCALARS.values())})


def test_truncation_in_far_tails_and_at_edges(agrees):
    values = {"dnorm(-9 * a, 1) T(0, )": 0.1, "dnorm(9 * a, 1) T(, 0)": -0.1, "dnorm(-9 * a, 1) T(0, 1)": 0.1}
    values |= {"dt(0, a, 1) T(0, )": 2, "dgamma(a, 1) T(0, 3)": 2, "dpois(a) T(1, )": 2, "dbeta(2, 3) T(a / 9, )": 0.3}
    text, data = model(*(f"y{i} ~ {call}" for i, call in enumerate(values)))
    agrees(text, data | {f"y{i}": value for i, value in enumerate(values.values())})


@pytest.mark.parametrize("call", SCALARS)
def test_distribution_functions(jags, call):
    name, parameters = call[1:].split("(")
    value, low, high = SCALARS[call]
    calls = [f"{kind}{name}({at}, {parameters}" for kind in ("d", "p", "logdensity.") for at in (value, high)]
    calls += [f"p{name}({low}, {parameters}", f"q{name}(0.3, {parameters}", f"p{name}(0, {parameters}"]
    text, data = model(f"x <- c({', '.join(calls)})")
    data["a"] = np.array(1.05)
    np.testing.assert_allclose(simulated(text, data, 1)[0], jags(text).evaluate(data, ["x"])[1]["x"], rtol=1e-9)


@pytest.mark.parametrize(
    "call", [*SCALARS, *OTHERS, *(f"{c} T({SCALARS[c][1]}, {SCALARS[c][2]})" for c in SCALARS), "dnorm(-9, a) T(0, )"]
)
def test_simulation_matches_jags(jags, call):
    text, data = model(f"x ~ {call}")
    data["a"] = np.array(1.05)
    oracle = jags(text)
    oracle.compile(data, {}, seed=1)
    theirs = oracle.ask("draw", shapes={"x": None}, draws=4000, thin=1)["x"].reshape(4000, -1)
    ours = simulated(text, data, 4000).reshape(4000, -1)
    assert stats.ks_2samp(ours, theirs, method="asymp").pvalue.min() > 1e-5


def test_log_gamma_is_exact_to_rounding():
    x = np.r_[np.logspace(-300, 300, 101), np.linspace(0.01, 30, 300)]
    np.testing.assert_allclose(log_gamma(x), special.gammaln(x), rtol=1e-14, atol=2e-14)
    assert np.isnan(log_gamma(np.array([-0.5, 0]))).all()
