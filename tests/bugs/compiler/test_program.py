import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import stats

from harness.bugs.compiler import pointwise
from harness.bugs.compiler.density import compile_density
from harness.bugs.compiler.program import Program
from harness.bugs.compiler.values import Monitor
from harness.bugs.layout import lay_out
from harness.bugs.parser import parse
from harness.errors import Declined, InputError

NA = np.nan
SERIES = np.sin(np.arange(20.0))


def program_of(body, **data):
    return Program(parse(f"model {{\n{body}\n}}", "m.bug"), {k: np.asarray(v, float) for k, v in data.items()})


@pytest.mark.parametrize(
    ("text", "data"),
    [
        pytest.param(
            """model { r ~ dunif(0, 1); s[1] ~ dnorm(0, 1); c[1] <- 2
            for (t in 1:20) { flow[t] <- r * sqrt(c[t]) * tanh(s[t]); y[t] ~ dnorm(flow[t] + c[t], 1) }
            for (t in 2:20) { s[t] <- s[t - 1] - flow[t - 1] + e[t]; e[t] ~ dnorm(0, 1); c[t] <- c[t - 1] + r^2 } }""",
            {"y": SERIES},
            id="mutual recursion",
        ),
        pytest.param(
            """model { x[1, 1:2] ~ dmnorm(c(0, 0), A); k ~ dbeta(2, 2)
            for (t in 2:20) { x[t, 1:2] <- k * A %*% x[t - 1, ]; y[t] ~ dnorm(x[t, 1], 1) } }""",
            {"y": SERIES, "A": [[1, 0.2], [0.2, 1]]},
            id="vector recursion",
        ),
        pytest.param(
            """model { left[1] <- 1; for (k in 1:3) { v[k] ~ dbeta(1, 2); p[k] <- v[k] * left[k]
            left[k + 1] <- 1 - sum(p[1:k]) }  p[4] <- left[4]; y ~ dcat(p) }""",
            {"y": 3},
            id="short recursion with ragged slices",
        ),
        pytest.param(
            """model { x[1] ~ dnorm(0, 1); for (k in 2:20) { x[k] ~ dnorm(0, 1) T(x[k - 1], ) }
            u ~ dunif(x[1], x[3]); y ~ dnorm(x[20] + u, 1) }""",
            {"y": 3},
            id="bounds that depend on unknowns",
        ),
        pytest.param(
            """var z[3]; data { for (i in 1:3) { z[i] <- log(y[i]) - qnorm(0.3, 0, 1) }  n <- length(z) }
            model { m ~ dnorm(0, 1); for (i in 1:n) { z[i] ~ dnorm(m, 1) } }""",
            {"y": [1, 2, 3]},
            id="data block",
        ),
        pytest.param(
            """model { w[1, 1:3] ~ ddirch(c(2, 3, 4)); for (t in 2:6) { w[t, 1:3] ~ ddirch(90 * w[t - 1, ]) }
            y ~ dmulti(w[4, ], 9); ahead <- w[6, 1] - w[4, 1]; again ~ dmulti(w[6, ], 9) }""",
            {"y": [0, 4, 5], "w": [[NA] * 3, [0.2, 0.3, 0.5], *[[NA] * 3] * 4]},
            id="a walk that is partly observed and runs past the data",
        ),
        pytest.param(
            """model { for (k in 1:3) { b[k] ~ dnorm(0, 1) }  for (i in 1:4) { g[i] ~ dcat(c(1, 1, 1))
            y[i] ~ dnorm(b[g[i]], 1) }  s <- sum(b[c(3, 1)]); z ~ dnorm(b[1 + step(s - 9)], 1) }""",
            {"g": [3, 1, NA, 3], "y": [1, 2, NA, 0], "z": 1},
            id="random indices",
        ),
        pytest.param(
            """model { for (i in 1:2) { for (j in 1:n[i]) { B[i, j, 1] ~ dexp(1); B[i, j, 2] <- 2 } }
            p ~ ddirch(c(1, 2)); w ~ dchisqr(3); y ~ dnorm(sum(B[2, , ] %*% p) + B[1, 1, 1], w) }""",
            {"n": [1, 3], "y": 1},
            id="ragged arrays",
        ),
        pytest.param(
            """model { m ~ dnorm(0, 1); for (i in 1:4) { t[i] ~ dlnorm(m, 1); k[i] ~ dinterval(t[i], c(1, 2)) } }""",
            {"t": [NA, NA, NA, 1.5], "k": [0, 1, 2, 1]},
            id="censoring",
        ),
    ],
)
def test_the_language(agrees, text, data):
    agrees(text, data)


@st.composite
def small_models(draw):
    """Arrays whose parameters are expressions of earlier ones, stated in any order, with gaps in the data."""
    length, lines, names = draw(st.integers(2, 4)), [], []

    def expression(depth=2):
        if not names or not draw(st.integers(0, 5)):
            return draw(st.sampled_from(["0.5", "i / 3", "x[i]"]))
        if not depth or draw(st.booleans()):
            form = draw(st.sampled_from(["{}[i]", "{}[g[i]]", "{}[N + 1 - i]", "{}[1]", "mean({})", "sum({}[1:i])"]))
            return form.format(draw(st.sampled_from(names)))
        form = draw(st.sampled_from(["({} + {})", "({} - {})", "({} * {})", "tanh({} / (1 + {}^2))"]))
        return form.format(expression(depth - 1), expression(depth - 1))

    forms = ["<- {}", "~ dnorm({}, {})", "~ dt({}, {}, 4)", "~ dlogis({}, {}) T(-2, )", "~ dgamma(2 + sin({}), {})"]
    for number in range(draw(st.integers(2, 4))):
        form = draw(st.sampled_from(forms[1:] if number == 0 else forms))
        lines.append(f"v{number}[i] " + form.format(expression(), f"exp(cos({expression()}))"))
        names.append(f"v{number}")
    lines.append(f"y[i] ~ dnorm(v0[g[i]] + x[i] * {expression()} / 9, 1)")
    loops = [f"for (i in 1:N) {{ {line} }}" for line in draw(st.permutations(lines))]

    def column(values):
        return draw(st.lists(values, min_size=length, max_size=length))

    y = [1, *column(st.sampled_from([NA, -1, 2]))[1:]]
    data = {"N": length, "x": column(st.floats(-2, 2)), "g": column(st.integers(1, length)), "y": y}
    return "model {\n" + "\n".join(loops) + "\n}", data


@pytest.mark.parametrize("examples", [12, pytest.param(150, marks=pytest.mark.slow)])
def test_generated_models(agrees, examples):
    @settings(max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
    @given(small_models())
    def check(case):
        agrees(*case)

    check()


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("m ~ dpois(3)", "m is a discrete unknown"),
        ("m ~ dnt(0, 1, 3)", "distribution dnt"),
        ("u ~ dunif(0, 1); m <- strange(u)", "function strange"),
        ("u ~ dunif(0, 1); m <- qgamma(u, 1, 1)", "quantile function"),
        ("k ~ dexp(1); m ~ dt(0, 1, k) T(1, )", "by its shape"),
        ("m ~ dnorm(0, 1); z ~ dinterval(2 * m, 0)", "dinterval"),
    ],
)
def test_declining_names_the_line(line, why):
    with pytest.raises(Declined, match=f"m.bug:3: .*{why}"):
        compile_density(program_of(f"y ~ dnorm(m, 1)\n{line}", y=1, z=1))


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("m ~ dnorm(0)", "takes 2 parameter"),
        ("m ~ dnorm(c(1, 2), 1)", "does not fit"),
        ("m <- k[1]; k[1] <- k[2]; k[2] <- k[1]", "k depends on itself"),
    ],
)
def test_invalid_models_are_input_errors(line, why):
    with pytest.raises(InputError, match=f"m.bug:3: .*{why}"):
        compile_density(program_of(f"y ~ dnorm(m, 1)\n{line}", y=1))


def test_what_no_data_depend_on_is_left_out():
    program = program_of(
        "x[1] ~ dnorm(0, 1); for (t in 2:9) { x[t] ~ dnorm(x[t - 1], 1) }\nk ~ dnt(0, 1, 3)\ny ~ dnorm(x[3], 1)", y=0
    )
    assert program.size == 3
    assert not Monitor(program, {"x": (3,)}).simulates
    x = Monitor(program, {"x": (7,)})(np.ones((4000, 3)), np.random.default_rng(0))["x"]
    assert stats.kstest(x[:, 6], stats.norm(1, 2).cdf).pvalue > 1e-4


def test_other_data_and_constants_reuse_the_compiled_code():
    first, second = (
        compile_density(program_of(f"m ~ dnorm(0, {tau}); for (i in 1:3) {{ y[i] ~ dnorm(m, 1) }}", y=y))
        for tau, y in ((0.1, [1, 2, 3]), (7, [0, 0, 9]))
    )
    assert first.function is second.function
    assert (first(np.ones(1)).gradient[0], second(np.ones(1)).gradient[0]) == pytest.approx((2.9, -1))


def test_pointwise_takes_discrete_unknowns_and_trimmed_arrays():
    text = """model { for (k in 1:5) { m[k] ~ dnorm(0, 1) }  z ~ dcat(c(1, 1)); y[3] ~ dpois(exp(m[1]))
        for (i in 1:2) { centre[i] <- 2 * m[z]; y[i] ~ dnorm(centre[i], 4) } }"""
    model, data = parse(text, "m.bug"), {"y": np.array([0.5, NA, 2])}
    m, z = np.random.default_rng(0).normal(size=(6, 2)), np.array([1.0, 2, 2, 1, 2, 1])
    found = pointwise(model, lay_out(model, data), data, {"m": m, "z": z})
    expected = [stats.norm.logpdf(0.5, 2 * np.where(z == 1, *m.T), 0.5), stats.poisson.logpmf(2, np.exp(m[:, 0]))]
    np.testing.assert_allclose(found["y"], np.transpose(expected))
