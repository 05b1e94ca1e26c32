from pathlib import Path

import pytest

from harness.bugs.canonical import canonical, same_model
from harness.bugs.parser import parse, parse_file

JAGS = Path(__file__).parents[2] / "jags"


def model(body):
    return parse(body if "model" in body else f"model {{ {body} }}")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a <- 1 # note\n b ~ dexp(a)", "b~dexp((a)); a = 1.0"),
        ("x ~ dnorm(0, pow(0.1, -2))", "x ~ dnorm(0, 100)"),
        ("t <- 1 / 0.1^2  x ~ dnorm(-0, t)", "t <- 1e2  x ~ dnorm(0, t)"),
        ("x <- y ** (1 / 3)", "x <- y ^ 0.333333333333"),
        ("x[1 + 1] <- 1 - 3", "x[2] <- -2"),
        ("for (i in 1:N) { a[i] <- 1 b[i] <- 2 }", "for (i in 1:N) { b[i] <- 2 } for (i in 1:N) { a[i] <- 1 }"),
        ("var a, b[2]; model { a <- 1 }", "var b[2], a model { a <- 1 }"),
    ],
)
def test_cosmetic_edits(first, second):
    assert canonical(model(first)) == canonical(model(second))
    assert same_model(model(first), model(second))


def test_counters_may_be_renamed_but_are_shown_as_written():
    first = model("for (i in 1:i) { for (j in 1:i) { x[i, j] <- j } }")
    assert same_model(first, model("for (j in 1:i) { for (row in 1:j) { x[j, row] <- row } }"))
    assert canonical(first) == "model {\n  for (i in 1:i) { for (j in 1:i) { x[i, j] <- j } }\n}\n"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("b ~ dunif(250, 600)", "b ~ dunif(10, 360)"),
        ("x <- 1.0000000001", "x <- 1.0000000002"),
        ("x ~ dunif(0, 1 - 1e-14)", "x ~ dunif(0, 1)"),
        ("data { a ~ dexp(1) } model { b <- a }", "model { a ~ dexp(1) b <- a }"),
        ("x ~ dexp(1) T(1, )", "x ~ dexp(1) T(, 1)"),
        ("x ~ dexp(1) T(1, )", "x ~ dexp(1) I(1, )"),
        ("log(x) <- a", "x <- a"),
        ("x <- a - (b - c)", "x <- a - b - c"),
        ("x <- (0 - 2)^a", "x <- -2^a"),
        ("x <- neg(a)", "x <- -a"),
        ("x <- 1", "x <- 1 x <- 1"),
        ("x <- a[]", "x <- a"),
        ("x <- trunc(pow(0.1, -2))", "x <- trunc(100)"),
        ("t <- pow(0.1, -2) u <- t x <- step(u - 100)", "t <- 100 u <- t x <- step(u - 100)"),
        ("x <- 1:2^2", "x <- 1:4"),
        ("n <- 10 / 2 x ~ dbin(p, n)", "n <- 5 x ~ dbin(p, n)"),
        ("for (i in a+1:b) { x[i] <- 1 }", "for (i in (a+1):b) { x[i] <- 1 }"),
        ("for (i in 1:N) { x[i] <- j }", "for (j in 1:N) { x[j] <- j }"),
        ("for (i in 1:N) { x[i] <- length(i) }", "for (j in 1:N) { x[j] <- length(j) }"),
        ("for (i in 1:1) { i <- 1 }", "for (j in 1:1) { j <- 1 }"),
        ("for (i in 1:1) { for (i in 2:2) { x <- i } }", "for (i in 1:1) { for (j in 2:2) { x <- j } }"),
        ("for (i in 1:N) { for (j in 1:N) { x[i, j] <- i } }", "for (i in 1:N) { for (j in 1:N) { x[i, j] <- j } }"),
    ],
)
def test_real_edits(first, second):
    assert canonical(model(first)) != canonical(model(second))
    assert not same_model(model(first), model(second))


@pytest.mark.parametrize("path", sorted(JAGS.glob("*.bug")), ids=lambda path: path.stem)
def test_the_normal_form_is_its_own_normal_form(path):
    text = canonical(parse_file(path))
    assert canonical(parse(text)) == text


def test_corrected_differs_from_refactored_only_in_its_two_mends():
    mended = (
        canonical(parse_file(JAGS / "refactored.bug"))
        .replace("discontinuity + (1:PERIOD)", "(discontinuity + 1):PERIOD")
        .replace("3:PARTIES) { beta[party] ~ dunif(250, 600)", "3:PARTIES) { beta[party] ~ dunif(10, 250)")
    )
    assert same_model(parse(mended), parse_file(JAGS / "corrected.bug"))
