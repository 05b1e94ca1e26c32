import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.bugs.canonical import canonical, same_model
from harness.bugs.constants import value_of
from harness.bugs.lint import lint
from harness.bugs.parser import MAX_DEPTH, MAX_MODEL_BYTES, parse, parse_file, read_model
from harness.bugs.printer import show
from harness.bugs.syntax import Call, Deterministic, Loop, Number, Stochastic, Variable, variable_names, walk
from harness.errors import InputError

FULL = """var x[N, 2], s;
data { m <- dim(y); }
model {
  for (i in 1:N) { logit(p[i]) = -a.b_1 * x[i, ] %*% w ^ 2 /* c */ ; y[i] ~ dbern(p[i]) }  # c
  s ~ dt(0, 1e-2, .5) T(0, ) z ~ dflat() I(, s >= 1 && s != 2 || length(y))
}
"""
WORDS = "model data var for in ( ) [ ] { } , ; <- = ~ + - * / ^ ** : < == && %*% ! x T I length 1 1e 2. /* */ \n"


def expression(text):
    return parse(f"model {{ x <- {text} }}").body[0].value


def test_statements_and_their_positions():
    model = parse("model {\n  for (i in 1:N) {\n    log(m[i, ]) <- 2\n  }\n  s ~ dt(0) T(, 1)\n}")
    inner = Deterministic(Variable("m", (Variable("i"), None)), Number(2), "log")
    assert model.body == (
        Loop("i", Call(":", (Number(1), Variable("N"))), (inner,)),
        Stochastic(Variable("s"), "dt", (Number(0),), None, Number(1), "T"),
    )
    assert [(s.line, s.column) for s in (model.body[0], *model.body[0].body, model.body[1])] == [(2, 3), (3, 5), (5, 3)]


def test_variable_names_leave_out_counters_only_inside_their_loops():
    assert variable_names(parse(FULL)) == {"x", "N", "s", "m", "y", "p", "a.b_1", "w", "z"}
    assert variable_names(parse("model { for (h in 1:h) { a[h] <- 1 } }")) == {"a", "h"}


@pytest.mark.parametrize(
    ("text", "bracketed"),
    [
        ("a+1:b", "a+(1:b)"),
        ("1:k-1", "(1:k)-1"),
        ("-a:b", "(-a):b"),
        ("a^b:c", "(a^b):c"),
        ("-a**b^c", "-(a^(b^c))"),
        ("a^-b*c", "(a^(-b))*c"),
        ("a/b%*%c:d", "a/(b%*%(c:d))"),
        ("a||b&&c<d+e", "a||(b&&(c<(d+e)))"),
        ("a-b-c/d/e", "(a-b)-((c/d)/e)"),
    ],
)
def test_precedence(text, bracketed):
    assert expression(text) == expression(bracketed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1:1: the text ends without a `model"),
        ("model {\n  for (i in 1:2) {\n x <- 1 }", "1:7: this `{` is never closed"),
        ("model { x <- 1 /* note }", "a `/*` has no `*/`"),
        (
            "model {\n x <- f(1, 2\n y <- 2 }",
            "3:2: unexpected `y`: expected `,` or the `)` that closes line 2, column 8",
        ),
        ("model { x <- 1 } }", "nothing may follow the model block"),
        ("x <- 1", "then `model { ... }`"),
        ("model { x <- 1 \N{MINUS SIGN} 2 }", "1:16: unexpected character U+2212 (minus sign): write `-`"),
        ("model { x <- !y }", "write `x == 0`"),
        ("model { if (a > 1) { x <- 1 } }", "use `ifelse("),
        ("model { if (a) { x <- 1 } }", "use `ifelse("),
        ("model { data[1] <- 1 }", "reserved word"),
        ("model { x ~ dnorm(0, sd = 1) }", "arguments go by position"),
        ("model { x <- length(a + b) }", "takes a variable"),
        ("model { x <- step(a<-1) }", "write `< -`"),
        ("model { for (i in 1:2) x[i] <- 1 }", "expected `{`"),
        ("model { for (i = 1:2) { x[i] <- 1 } }", "`for (i in 1:n)`"),
        ("model { log(x) ~ dnorm(0, 1) }", "the left of `~`"),
        ("model { x <- }", "expected a number"),
        ("model { }", "at least one statement"),
        ("model { x <- 1 // note\n }", "a comment starts with `#`"),
    ],
)
def test_errors_name_the_place_and_the_cause(text, message):
    with pytest.raises(InputError) as caught:
        parse(text, "m.bug")
    assert str(caught.value).startswith("m.bug:")
    assert message in str(caught.value)


def test_a_reserved_word_may_name_a_function():
    assert expression("var(y)") == Call("var", (Variable("y"),))


def test_limits():
    assert parse("model { x <- " + "exp(" * (MAX_DEPTH - 2) + "a" + ")" * (MAX_DEPTH - 2) + "}").body
    with pytest.raises(InputError, match="nested more than"):
        expression("-" * 5000 + "a")
    with pytest.raises(InputError, match="nested more than"):
        parse("model {" + "for (i in 1:2) {" * 2000 + "x <- 1" + "}" * 2001)
    with pytest.raises(InputError, match="larger than"):
        parse(" " * (MAX_MODEL_BYTES + 1))


@pytest.mark.parametrize("terms", [23, 24, 25, 47, 48, 49, 600, 1200])
def test_long_sums_keep_their_value_and_print_back(terms):
    signs = random.Random(terms).choices([1, -1], k=terms - 1)
    tree = expression("a" + "".join(f"{sign * (i + 2):+}" for i, sign in enumerate(signs)))
    assert value_of(tree, {"a": 1}) == 1 + sum(sign * (i + 2) for i, sign in enumerate(signs))
    assert sum(isinstance(node, Number) for node in walk(tree)) == terms - 1
    assert expression(show(tree)) == tree


def test_a_clean_file_is_read_unchanged(tmp_path):
    published = Path(__file__).parents[2] / "jags" / "anchored.bug"
    assert read_model(published).encode() == published.read_bytes()
    (tmp_path / "m.bug").write_bytes(b"model {\r\n x <- 1\r\n}")
    assert read_model(tmp_path / "m.bug") == "model {\r\n x <- 1\r\n}"


@pytest.mark.parametrize(
    "content",
    [
        FULL.encode("utf-8-sig"),
        FULL.encode("utf-16"),
        FULL.replace("# c", "# caf\xe9").encode("cp1252"),
        FULL.replace("\n", "\r").encode(),
        FULL.replace("\n", "\r\n").encode(),
        FULL.replace(" ", "\xa0").encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "m.bug").write_bytes(content)
    assert parse_file(tmp_path / "m.bug") == parse(FULL)


def test_a_last_comment_gets_the_newline_that_jags_needs(tmp_path):
    (tmp_path / "m.bug").write_text("model { x <- 1 } # end")
    assert read_model(tmp_path / "m.bug") == "model { x <- 1 } # end\n"


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(FULL)), st.integers(0, 6), st.sampled_from(WORDS.split(" ")) | st.text(max_size=2)
        ),
        max_size=3,
    )
)
def test_damaged_text_is_a_model_or_a_clean_error(edits):
    text = FULL
    for start, length, word in edits:
        text = text[:start] + word + text[start + length :]
    try:
        model = parse(text, "m.bug")
    except InputError as error:
        assert str(error).startswith("m.bug:")
    else:
        assert all(finding.line >= 1 for finding in lint(model, []))
        assert same_model(parse(canonical(model)), model)
