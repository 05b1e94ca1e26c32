import tracemalloc

import numpy as np
import pytest

from harness.bugs.layout import lay_out
from harness.bugs.parser import parse
from harness.errors import InputError

NA = np.nan


def layout(text, **data):
    text = text if "model" in text else f"model {{\n{text}\n}}"
    return lay_out(parse(text, "m.bug"), {name: np.asarray(values, float) for name, values in data.items()})


@pytest.mark.parametrize(
    ("text", "data", "shape"),
    [
        ("x ~ dnorm(0, 1)", {}, ()),
        ("for (i in 1:1) { x[i] ~ dnorm(0, 1) }", {}, (1,)),
        ("for (i in k+1:N) { x[i] ~ dnorm(0, 1) }", {"k": 3, "N": 5}, (8,)),
        ("for (i in k+1:N) { x[i] ~ dnorm(0, 1) }", {"k": 3, "N": 5, "x": [NA, NA, NA, 1, NA]}, (8,)),
        ("M <- 2 * N; for (i in 1:M) { x[i, 2] ~ dnorm(0, 1) }", {"N": 2}, (4, 2)),
        ("for (i in 1:3) { for (j in 1:n[i]) { x[i, j] ~ dnorm(0, 1) } }", {"n": [1, 4, 0]}, (2, 4)),
        ("for (i in c(2, 7)) { x[i] ~ dnorm(0, 1) }", {}, (7,)),
        ("for (i in 1:length(x)) { x[i] ~ dnorm(0, 1) }", {"x": [1, NA, 3]}, (3,)),
        ("at[1] <- 2; for (i in 2:4) { at[i] <- 2 * at[i - 1] }\n x[at[4]] ~ dnorm(0, 1)", {}, (16,)),
        ("x <- t(A) %*% A", {"A": np.ones((5, 2))}, (2, 2)),
        ("x ~ ddirch(rep(1, K))", {"K": 6}, (6,)),
        ("data { D <- dim(A) } model { x[D[1], D[2]] <- 0 }", {"A": np.ones((1, 5))}, (1, 5)),
        ("x <- mexp(A)", {"A": np.eye(3)}, (3, 3)),
        ("x[1:2] <- strange(3); y ~ dstrange(x)", {}, (2,)),
        ("var x[N, 3]; model { for (i in 1:N) { x[i, ] ~ ddirch(a) } }", {"N": 2, "a": [1, 1, 1]}, (2, 3)),
        ("data { D <- dim(A) } model { for (i in 1:D[2]) { x[i] ~ dnorm(0, 1) } }", {"A": np.ones((2, 5))}, (5,)),
        ("for (h in 1:2) { x[h] ~ dnorm(0, 1) }\n y ~ dnorm(x[h[3]], 1)", {"h": [1, 1, 2]}, (2,)),
        ("for (i in 1:2) { for (i in 7:7) { x[i] ~ dnorm(0, 1) } }", {}, (2,)),
    ],
)
def test_shapes(text, data, shape):
    assert layout(text, **data).shapes["x"] == shape


def test_unknowns_are_what_the_data_depend_on():
    found = layout(
        """z ~ dcat(p); for (k in 1:2) { m[k] ~ dnorm(0, 1) }
        w[1] ~ dnorm(m[z], 1); w[2] ~ dnorm(w[1], 1); spare ~ dnorm(0, 1)
        y ~ dnorm(2 * w[1], 1); again ~ dnorm(y, 1)""",
        p=[1, 1],
        y=0,
    )
    assert (set(found.unknowns), found.observed, found.nodes) == ({"z", "m", "w"}, ("y",), 8)


def test_random_data_count_as_observed():
    found = layout("data { for (i in 1:3) { y[i] ~ dnorm(0, 1) } } model { m ~ dnorm(0, 1); y[2] ~ dnorm(m, 1) }")
    assert (found.unknowns, found.observed) == (("m",), ("y",))


@pytest.mark.parametrize(
    ("text", "data", "message"),
    [
        ("x ~ dnorm(m, 1)", {}, "m is neither defined"),
        ("for (i in 1:3) { x[i] ~ dnorm(m[i], 1) }", {"m": [1, 2]}, "index of m is 3 when i is 3, outside 1 to 2"),
        ("for (i in 1:3) { x[i] ~ dnorm(0, 1) }", {"x": [1, 2]}, "index of x is 3"),
        ("for (i in 1:2) { x[i] ~ dnorm(m[i], 1) }", {"m": [1, NA]}, r"m\[2\] is used"),
        ("for (i in 1:2-1) { x[i] ~ dnorm(0, 1) }", {}, "index of x is 0"),
        ("x ~ dnorm(m[1.5], 1)", {"m": [1, 2]}, "whole number, not 1.5"),
        ("x ~ dnorm(m[1, 1], 1)", {"m": [1, 2]}, "m has 1 dimension"),
        ("n ~ dpois(3); for (i in 1:n) { x[i] ~ dnorm(0, 1) }", {}, "fixed by the data, and n is not"),
        ("for (i in 1:2) { x ~ dnorm(0, 1) }", {}, "x is defined more than once"),
        ("x[1] ~ dnorm(0, 1); x[1:2] <- c(1, 2)", {}, r"x\[1\] is defined more than once"),
        ("x <- 1", {"x": 1}, "cannot be given as data"),
        ("x ~ ddirch(c(1, 1))", {"x": [0.5, NA]}, r"x\[2\] is missing"),
        ("x <- c(1, 2) + c(1, 2, 3)", {}, "different shapes"),
        ("x[1:2] <- 0", {}, "left side has shape"),
        ("x[1, ] ~ ddirch(c(1, 1))", {}, "leaves the size of x open"),
        ("x <- exp(1, 2)", {}, "exp cannot take 2"),
        ("x <- x + 1", {}, "depends on itself"),
    ],
)
def test_mistakes_name_their_line(text, data, message):
    with pytest.raises(InputError, match=f"m.bug:2: .*{message}"):
        layout(text, **data)


@pytest.mark.parametrize(
    "text",
    [
        "for (i in 1:1e12) { x[i] ~ dnorm(0, 1) }",
        "for (i in 1:1e5) { for (j in 1:1e5) { x[i, j] ~ dnorm(0, 1) } }",
        "x[1e10] ~ dnorm(0, 1)",
        "x <- rep(1, 1e11)",
        "x <- sum(1:1e10)",
    ],
)
def test_huge_models_are_refused_before_memory_is_taken(text):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="the limit is 20,000,000"):
            layout(text)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
