"""The parser, the constants and the lint rules, with JAGS itself as the judge."""

import random
import re

import numpy as np
import pyjags
import pytest
from pyjags.console import Console, JagsError

from harness.bugs.constants import value_of
from harness.bugs.lint import lint
from harness.bugs.parser import parse
from harness.bugs.printer import show
from harness.bugs.syntax import Call
from harness.errors import InputError

SAMPLE = (
    "var x [ N , 2 ] , s ; data { m <- dim ( y ) ; } model { for ( i in 1 : N ) { logit ( p [ i ] ) = - a * x [ i , ] "
    "%*% w ^ 2 } s ~ dt ( 0 , 1e-2 < 3 ) T ( 0 , ) ; z ~ d ( ) I ( , s && 1 ) }"
)
ODD = "! ** / + || == <= %% %/% length 1. .5 1e a.b_ . /* */ /**/ # &"
WORDS = [*sorted(set(SAMPLE.split())), *ODD.split(), "\n", "\f"]


def values_in_jags(text, data=None):
    model = pyjags.Model(code=text, data=data or {}, chains=1, adapt=0, progress_bar=False)
    return np.asarray(model.sample(1, vars=["x"])["x"]).ravel()


def mutated(rng):
    words = SAMPLE.split()
    for _ in range(rng.randint(1, 2)):
        start = rng.randrange(len(words))
        words[start : start + rng.randint(0, 2)] = rng.choices(WORDS, k=rng.randint(0, 2))
    return "".join(word + rng.choices([" ", "", "\n"], [200, 20, 1])[0] for word in words) + "\n"


def accepts(read, refusal):
    try:
        read()
    except refusal:
        return False
    return True


@pytest.mark.parametrize("cases", [1000, pytest.param(50_000, marks=pytest.mark.slow)])
def test_we_accept_what_jags_accepts(tmp_path, cases):
    rng, path, verdicts = random.Random(cases), tmp_path / "m.bug", []
    for text in (mutated(rng) for _ in range(cases)):
        path.unlink(missing_ok=True)  # some file systems flush on every overwrite
        path.write_text(text)
        ours = accepts(lambda text=text: parse(text), InputError)
        theirs = accepts(lambda: Console().checkModel(str(path)), JagsError)
        code = re.sub(r"#.*|/\*[\s\S]*?(\*/|\Z)", " ", text)
        fails_later = not code.strip() or re.search(r"\bin\s*\)", code)  # JAGS parses these, then cannot compile them
        assert ours == (theirs and not fails_later), text
        verdicts.append(ours)
    assert 0.05 < np.mean(verdicts) < 0.95


def fully_bracketed(tree):
    if not isinstance(tree, Call):
        return show(tree)
    parts = [fully_bracketed(argument) for argument in tree.arguments]
    return f"(-{parts[0]})" if tree.function == "neg" else f"({parts[0]} {tree.function} {parts[1]})"


def outcome(expression):
    try:
        return values_in_jags(f"model {{ x <- {expression} }}").tolist()
    except JagsError:
        return None


@pytest.mark.parametrize("cases", [300, pytest.param(10_000, marks=pytest.mark.slow)])
def test_operators_group_as_in_jags(cases):
    rng, compared = random.Random(cases), 0
    operators = ["+", "-", "*", "/", "^", "**", ":", "%*%", "<", ">=", "==", "&&", "||"]
    for _ in range(cases):
        terms = [rng.choice(["", "", "-"]) + rng.choice("0235") for _ in range(rng.randint(3, 4))]
        text = terms[0] + "".join(f" {rng.choice(operators)} {term}" for term in terms[1:])
        try:
            tree = parse(f"model {{ x <- {text} }}").body[0].value
        except InputError:
            assert outcome(text) is None, text
            continue
        if (expected := outcome(text)) is not None:
            compared += 1
            assert outcome(fully_bracketed(tree)) == pytest.approx(expected, rel=1e-12, nan_ok=True), text
            assert outcome(show(tree)) == pytest.approx(expected, rel=1e-12, nan_ok=True), text
    assert compared > cases / 4


@pytest.mark.parametrize(
    "text",
    [
        "pow(0.1, -2)",
        "-2^2",
        "(-2)^3",
        "0^0",
        "7/2",
        "abs(-3)",
        "sqrt(2)",
        "log(3) - exp(2)",
        "logit(0.2)",
        "ilogit(-3)",
    ],
)
def test_constants_have_the_values_that_jags_gives(text):
    assert [value_of(parse(f"model {{ x <- {text} }}").body[0].value)] == pytest.approx(outcome(text), rel=1e-14)


def test_a_counter_hides_an_array_and_an_inner_counter():
    assert values_in_jags("model { for (i in 1:2) { x[i] <- i[i] } i <- c(7, 8) }").tolist() == [1, 2]
    assert values_in_jags("model { for (i in 1:1) { for (i in 5:5) { x <- i } } }").tolist() == [1]


def test_jags_refuses_what_lint_calls_defined_twice():
    rng, flagged = random.Random(1), 0
    spans = ["1:N", "2:N", "1:(N-1)", "1:2", "3:N", "N:N", "(M+1):N", "1:M"]

    def statement():
        rows, columns = rng.choice(spans), rng.choice([*spans, "1:(i-1)", "(i+1):N", "1:i"])
        index = ", ".join(rng.choices(["i", "j", "1", "N", "i+1", "N+j"], [6, 6, 1, 1, 1, 1], k=2))
        return f"for (i in {rows}) {{ for (j in {columns}) {{ x[{index}] <- i + j }} }}"

    for _ in range(150):
        text = f"model {{ {statement()} {statement()} y <- N + M }}"
        if any(finding.code == "defined-twice" for finding in lint(parse(text))):
            flagged += 1
            with pytest.raises(JagsError, match="redefine"):
                values_in_jags(text, {"N": 9, "M": 4})
    assert 30 < flagged < 150
