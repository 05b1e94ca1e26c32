import re
from pathlib import Path

import pytest

from harness.bugs.lint import lint
from harness.bugs.parser import parse, parse_file

JAGS = Path(__file__).parents[2] / "jags"


def findings(body, data_names=None):
    return lint(parse(body if "model" in body else f"model {{ {body} }}"), data_names)


@pytest.mark.parametrize(("name", "line"), [("zero_sum", 26), ("anchored", 26), ("refactored", 20)])
def test_the_published_loop_overruns(name, line):
    (finding,) = lint(parse_file(JAGS / f"{name}.bug"))
    assert str(finding).startswith(f"{JAGS / name}.bug:{line}:16: range-precedence ")
    assert "write `(discontinuity + 1):PERIOD`" in finding.message


def test_the_corrected_model_is_clean():
    assert lint(parse_file(JAGS / "corrected.bug")) == []


@pytest.mark.parametrize(
    ("body", "code", "advice"),
    [
        ("for (i in 1:k-1) { x[i] <- 1 }", "range-precedence", "`1:(k - 1)`"),
        ("x <- sum(p[(1:k-1)])", "range-precedence", "`1:(k - 1)`"),
        ("x <- sum(p[a-1:2*b+1])", "range-precedence", "`(a - 1):(2 * b + 1)`"),
        ("for (house in 1:H) { x[house] <- e[house[1]] }", "hidden-name", "hides the array `house`"),
        ("for (i in 1:1) { for (i in 1:N) { x[i] <- 1 } }", "hidden-name", "outer counter"),
        ("a ~ dexp(1)\n a ~ dexp(2)", "defined-twice", "`a` on line 1"),
        ("a[2] <- 1 a <- b", "defined-twice", "already defines"),
        ("x[1] <- 0 for (t in 1:N) { x[t] ~ dexp(1) }", "defined-twice", "`x[1]`"),
        ("x[N] <- 0 for (t in 1:(N-1)) { x[t+1] ~ dexp(1) }", "defined-twice", "`x[N]`"),
        ("x[3, ] <- a x[2:4, 1] <- b", "defined-twice", "already defines"),
        ("for (i in 1:N) { m <- x[i] }", "defined-twice", "index it by `i`"),
        ("for (i in 1:N) { for (j in 1:M) { m[j] <- x[i, j] } }", "defined-twice", "index it by `i`"),
        ("z <- sqrt(y) z ~ dexp(1)", "defined-twice", "`data { ... }`"),
        ("y ~ dnorm(0, sigma) sigma ~ dunif(0, 9)", "sd-as-precision", "`pow(sigma, -2)`"),
        ("y ~ dnorm(0, obsSD[1]^2)", "sd-as-precision", "`pow(obsSD[1], -2)`"),
        ("y ~ dt(0, s, 3) tau <- 1 / (s * s)", "sd-as-precision", "power -2"),
        ("y ~ dnorm(0, sigma) sigma <- 1 / sqrt(tau)", "sd-as-precision", "`pow(sigma, -2)`"),
    ],
)
def test_mistakes(body, code, advice):
    (finding,) = findings(body)
    assert finding.code == code
    assert advice in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "for (i in a+(1:b)) { x[i] <- sum(p[(1:k)-1]) }",
        "x <- sum(p[(i-1)*K + 1:K]) y <- sum(p[2*1:K]) grid <- 1:n / n",
        "for (house in 1:H) { x[house] <- 1 } y <- x[house[1]]",
        "x[1] <- 0 for (t in 2:N) { x[t] ~ dexp(x[t-1]) }",
        "for (i in 1:K) { A[i,i] <- 1 for (j in 1:(i-1)) { A[i,j] ~ dexp(1) A[j,i] <- A[i,j] } }",
        "for (i in 1:N) { for (j in first[i]:last[i]) { y[j] ~ dexp(r[i]) } }",
        "for (i in 1:N) { for (j in 1:M) { y[(i-1)*M + j] ~ dexp(1) } }",
        "for (i in 1:n) { y[seen[i]] ~ dexp(1) } for (i in 1:m) { y[unseen[i]] <- 0 }",
        "for (k in 1:useA) { x ~ dexp(1) } for (k in 1:useB) { x <- 0 }",
        "data { z <- sqrt(y) } model { z ~ dexp(1) }",
        "y ~ dnorm(0, 1 / sigma^2) z ~ dnorm(0, pow(sigma, -2)) sigma ~ dunif(0, 9)",
        "y ~ dnorm(0, sigma) sigma <- pow(tau, -2) tau ~ dunif(0, 9)",
        "y ~ dnorm(0, sigma) sigma ~ dgamma(0.001, 0.001)",
        "y ~ dnorm(0, sigma) sigma ~ dunif(0, 9) spread <- 1 / sqrt(sigma)",
        "y ~ dnorm(0, prec.sigma) z ~ dnorm(0, signal)",
    ],
)
def test_sound_models(body):
    assert findings(body) == []


def test_undefined_names_need_the_data():
    text = "var unused[K]; model { for (i in 1:N) { y[i] ~ dnorm(mu, Tau) } z <- i + Tau tau <- 1 mu <- 0 }"
    assert findings(text) == []
    messages = [finding.message for finding in findings(text, ["N"])]
    assert [message.split("`")[1] for message in messages] == ["K", "Tau", "i"]
    assert "did you mean `tau`?" in messages[1]


def test_each_example_in_the_manual_shows_its_rule():
    page = (JAGS.parent / "docs" / "lint.md").read_text()
    examples = re.findall(r"## ([a-z-]+)\n[^#]*?```bugs\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 5
    for code, body in examples:
        names = [] if code == "undefined-name" else None
        assert [finding.code for finding in findings(body, names)] == [code]
